"""Takes the viewer's own details out of a page that was captured while logged in."""

import re
from functools import partial

from some_replay.util import webpages

# What the site's eras show only to someone who is logged in.
_LOGGED_IN = re.compile(
    rb"""oggedIn(?:\\*"|&quot;) ?: ?true|class=["'](?:[\w -]{0,200} )?logged-in[ "']"""
    rb"""|content="y" name="session-loggedin"|SideNav_AccountSwitcher|DashButton_ProfileIcon"""
    rb"""|action="[^"]{0,200}/(?:logout|sessions?/destroy)["?]"""
)
_PRIVATE_PARTS = (
    # The menus and boxes that name the account,
    "meta[name^=session-user], #user-dropdown, .js-mini-current-user, .DashboardProfileCard, "
    "[data-global-action=profile], [data-testid^=SideNav_AccountSwitcher], "
    "[data-testid=DashButton_ProfileIcon_Link], [data-testid=AppTabBar_Profile_Link], "
    "#share-via-email-dialog, "
    # and those with its saved searches, messages and notifications.
    "#saved_searches, "
    "#dm_dialog, .DMDialog, .DMInbox, .dm-thread, #spoonbill-outer, [data-testid=DMDrawer], "
    "[data-testid^=chat-drawer], [data-testid=GrokDrawer]"
)
_SECRET = r"[\w-]{0,40}(?:token|csrf|email|phone|guest_?id|message_id)[\w-]{0,40}"
_QUOTE = r"""(?:\\*"|&quot;|')"""  # a script's settings may be inside a JSON string or an attribute
_ACCOUNT = r"(?<=&quot;)(?:screenName|fullName|userId|routes&quot;:\{&quot;profile)"
_NAME = rf"""(?<![\w-]){_SECRET}|(?<=["';])(?:{_SECRET}|{_ACCOUNT}){_QUOTE}"""
_SETTING = re.compile(rf"(?i)((?:{_NAME}) ?[:=] ?({_QUOTE}))[^<>\n]{{0,4000}}?(?=\2)")
_SAVED_SEARCHES = re.compile(
    rf"(savedSearches{_QUOTE}:\{{[^{{}}]{{0,200}}items{_QUOTE}:\[)\{{.*?\}}(?=\][,}}])"
)
_PARAMETER = re.compile(r"([?&;]\w{0,40}token=)[\w%+/=-]+")
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@(?!\dx\.)(?:[a-zA-Z0-9-]+\.)+[a-zA-Z]{2,}")
_is_secret = re.compile(_SECRET, re.IGNORECASE).fullmatch


def without_viewer(body: bytes, content_type: str, public: bytes) -> bytes | None:
    if not _LOGGED_IN.search(body):
        return None
    return webpages.within_limits(partial(_cleaned, body, content_type, public), body)


def _cleaned(body: bytes, content_type: str, public: bytes) -> bytes:
    is_json = body[:64].lstrip().startswith(b"{")
    text = body.decode(errors="replace") if is_json else _without_parts(body, content_type)
    for private in (_SAVED_SEARCHES, _SETTING, _PARAMETER):
        text = private.sub(r"\1", text)
    return _ADDRESS.sub(lambda found: found[0] * (found[0].encode() in public), text).encode()


def _without_parts(body: bytes, content_type: str) -> str:
    tree = webpages.parse(body, content_type)[0]
    # The innermost first, as removing an element frees all that is in it.
    for element in reversed(webpages.select(tree.document, _PRIVATE_PARTS)):
        element.parent.remove_child(element)
    for element in webpages.select(tree.document, "input[name], meta[name]"):
        if _is_secret(element.getattr("name")):
            element.setattr("value" if element.tag == "input" else "content", "")
    return str(tree)
