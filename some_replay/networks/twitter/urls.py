"""The URLs of tweets and profiles: one form written, every form read."""

import re
from urllib.parse import parse_qs, unquote, urlencode

from some_replay.model import (
    PROVISIONAL,
    AccountRef,
    ApiKind,
    FileKind,
    PostRef,
    Ref,
    SearchRef,
    Tab,
)
from some_replay.networks.twitter.values import NETWORK, identifier

SITE = "https://twitter.com/"
DOMAINS: tuple[str, ...] = ("twitter.com", "x.com")

_ANY_CASE = re.IGNORECASE | re.ASCII  # or a dotless i in a stranger's host would pass for an i
_TABS: dict[str | None, Tab] = {"with_replies": "replies", "media": "media"}
_ON_SITE = re.compile(
    r"(?:https?:/+)?(?:(?:www\d*|mobile|m)\.)?(?:twitter|x)\.com\.?(?::(?:80|443))?"
    r"(?=[/?#]|$)/*(?:(?:\?[^#]*)?#!/*)?(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?",
    _ANY_CASE,
)
# Crawlers take the quotation mark or bracket after a link for a part of it.
_POST = re.compile(r"(?s)(?:i/web/|[^/]*/)?status(?:es)?/(\d+)(?:\W.*)?", _ANY_CASE)
_PROFILE = re.compile(
    r"""(?s)@?(\w{1,50})(?:/(with_replies|media))?(?:/?["'<>)\],;\s].*)?""", re.ASCII
)
# Under /i/ are also the API, redirects, and cards and players, whose content is other sites'.
_NO_PAGE = re.compile(
    r"i/(?!(?:web/)?status|user/|profiles/show|search|timeline|moments|lists|events|[^/]+/conversation)",
    _ANY_CASE,
)
_EMBED = re.compile(
    r"https?://(?:(?P<json>cdn\.syndication\.twimg\.com|syndication\.(?:twitter|x)\.com)(?::\d+)?"
    r"/(?:tweet|timeline|srv/timeline|widgets/)|(?:publish|api)\.(?:twitter|x)\.com(?::\d+)?"
    r"/(?:[\d.]+/statuses/)?oembed)",
    _ANY_CASE,
)
_MIRRORED = re.compile(r"/(?!pic/|video/)\w{1,50}(?:[/?#]|$)", re.ASCII)
_API = re.compile(
    r"https?://(?:(?:api|stream|userstream)\.(?:twitter|x)\.com|(?:www\.|mobile\.)?(?:twitter|x)\.com"
    r"(?::443)?/i/api)(?::(?:80|443))?/(?P<path>[^?#]*)",
    _ANY_CASE,
)
_STREAMS = re.compile(
    r"1(?:\.1)?/(?:statuses/(?:filter|sample|firehose)|user)\.json|2/tweets/\w+/stream"
)
# Named one by one, since direct messages and settings come from the same hosts.
_ANSWERS = re.compile(
    r"1(?:\.1)?/(?:statuses|search|tweets|users|favorites|followers|friends|lists)/.*\.json"
    r"|2/(?:tweets|users|lists|timeline|search)(?:/.*)?|graphql/[^/]+/\w+"
)
_PRIVATE = re.compile(
    r"(?:[\d.]+/)?(?:dm|direct_message|account|oauth|onboarding|notifications|badge_count|blocks"
    r"|mutes|saved_searches|timeline/bookmark|users/(?:me|email|phone|\d+/(?:bookmarks|blocking|muting)))"
    r"|graphql/[^/]+/(?:Dm|DM|XChat|Viewer|Bookmark|Notification|Fetch(?:Draft|Scheduled)|Blocked|Muted)"
)
_PRIVATE_PAGE = re.compile(
    r"(?i)(?:messages|direct_messages|inbox|settings|notifications|account|compose"
    r"|i/(?:bookmarks|chat|notifications))(?:/|$)"
)
_OWN_HOST = re.compile(
    r"(?i)https?:/+(?:[^/?#]*[.@])?(?:(?:twitter|x)\.com|syndication\.twimg\.com)\.?(?::\d+)?(?:[/?#]|$)"
)
RESERVED: tuple[re.Pattern[str], ...] = (_OWN_HOST,)
_MEDIA = re.compile(
    r"(?i)(?:https?://)?[\w.-]*twimg\.com(?::\d+)?/+(?:sticky/(?P<stock>)|media/(?P<photo>[\w-]+)"
    r"|tweet_video(?:_thumb)?/(?P<gif>[\w-]+)|(?:ext_tw|amplify)_video(?:_thumb)?/(?P<video>\d+)"
    r"|profile_images/(?P<avatar>\d+)/|profile_banners/(?P<banner>\d+/\d+))"
)
_POST_LINK = re.compile(rb"/(\w{1,50})\\?/status(?:es)?\\?/(\d{1,19})")
_is_handle = re.compile(r"\w{1,50}", re.ASCII).fullmatch


def post_url(post_id: str, handle: str | None) -> str:
    return f"{SITE}{handle if handle and _is_handle(handle) else 'i/web'}/status/{post_id}"


def account_url(account_id: str | None, handle: str | None) -> str:
    return SITE + (handle if handle and _is_handle(handle) else f"i/user/{account_id}")


def search_url(query: str) -> str:
    return f"{SITE}search?{urlencode({'q': query})}"


def url_key(url: str) -> str:
    return "com,twitter)/" + url.removeprefix(SITE).lower()


def is_handle(text: str) -> bool:
    return bool(_is_handle(text))


def full_avatar(url: str) -> str:
    return re.sub(r"_normal(\.\w+)?$", r"\1", url)


def is_on_site(url: str) -> bool:
    return bool(_ON_SITE.match(url))


def shows_posts(url: str) -> bool:
    if page := _ON_SITE.match(url):
        return not (_NO_PAGE.match(page["path"]) or is_private(url))
    return bool(_EMBED.match(url))


def gives_tweet_json(url: str) -> bool:
    """Tells whether JSON from a page's URL may be a tweet's own, and not only wrap HTML."""
    embed = _EMBED.match(url)
    return bool(embed["json"]) if embed else isinstance(locate(url), PostRef)


def mirrored(path: str) -> str | None:
    """Nitter has the site's paths, and two of its own for media."""
    return SITE + path[1:] if _MIRRORED.match(path) else None


def api_kind(url: str) -> ApiKind | None:
    found = _API.match(url)
    if found is None or is_private(url):
        return None
    path = found["path"]
    return "stream" if _STREAMS.fullmatch(path) else "answer" if _ANSWERS.fullmatch(path) else None


def is_private(url: str) -> bool:
    if api := _API.match(url):
        return bool(_PRIVATE.match(api["path"]))
    page = _ON_SITE.match(url)
    return bool(page and _PRIVATE_PAGE.match(page["path"]))


def may_hold_posts(url: str) -> bool:
    return bool(_OWN_HOST.match(url))


def media_key(url: str) -> str | None:
    found = _MEDIA.match(url)
    if not (found and found.lastgroup):
        return None
    return (
        "" if found.lastgroup == "stock" else f"{found.lastgroup} {found[found.lastgroup]}".lower()
    )


def kind_of_file(url: str) -> FileKind | None:
    found = _MEDIA.match(url)
    kinds: dict[str | None, FileKind] = {"avatar": "avatar", "stock": "avatar", "banner": "banner"}
    is_video = url.partition("?")[0].endswith(".mp4")
    return kinds.get(found.lastgroup, "video" if is_video else "photo") if found else None


def handle_in(url: str) -> str | None:
    found = _ON_SITE.match(unquote(url))
    first = found["path"].partition("/")[0].removeprefix("@") if found else ""
    return first if _is_handle(first) else None


def post_urls_in(text: bytes) -> set[str]:
    return {post_url(number.decode(), name.decode()) for name, number in _POST_LINK.findall(text)}


def is_short_link(url: str) -> bool:
    return url.startswith(("https://t.co/", "http://t.co/"))


def is_front_page(url: str) -> bool:
    found = _ON_SITE.match(url)
    return found is not None and not found["path"]


def locate(url: str) -> Ref | None:
    # Only what comes before the query is decoded here: `%23` and `%26` in a query are text.
    before, mark, after = url.strip().partition("?")
    found = _ON_SITE.match(unquote(before) + mark + after)
    if not found:
        return None
    path = found["path"].rstrip("/")
    if post := _POST.fullmatch(path):
        post_id = identifier(post[1])
        return PostRef(NETWORK, post_id) if post_id else None
    query = {name: values[0] for name, values in parse_qs(found["query"] or "").items()}
    section, _, rest = path.partition("/")
    if section == "hashtag" and rest:
        return SearchRef(f"#{rest}")
    if section in ("search", "search-advanced"):
        return SearchRef(query.get("q", rest))
    if path.startswith("i/user/"):
        return _account(None, path.removeprefix("i/user/"))
    if path == "intent/user":
        return _account(query.get("screen_name"), query.get("user_id"))
    profile = _PROFILE.fullmatch(path)
    return AccountRef(NETWORK, profile[1], tab=_TABS.get(profile[2], "posts")) if profile else None


def _account(handle: str | None, raw_id: str | None) -> AccountRef | None:
    if account_id := identifier(raw_id):
        return AccountRef(NETWORK, id=account_id)
    if raw_id and raw_id.startswith(PROVISIONAL) and _is_handle(raw_id.removeprefix(PROVISIONAL)):
        return AccountRef(NETWORK, id=raw_id.lower())
    return AccountRef(NETWORK, handle=handle) if handle else None
