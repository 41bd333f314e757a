"""Cuts from a page the large parts that hold nothing to read, to save parsing them.

Each is found by a mark with an angle bracket and `"`, of which HTML escapes one in authors' words.
"""

import re

_SETTINGS = b'<input type="hidden" id="init-data" class="json-data" value="'
_PROFILE, _MOST_PROFILE_BYTES = b"&quot;profile_user&quot;:", 32_000
# Where each begins, and what follows it.
_TOP_BAR = b'<div class="topbar js-topbar"', b'<div id="page-outer"'
_DIALOGS = b'<div class="gallery-overlay"', b'<div class="PermalinkOverlay'
_BUTTON = b'<button class="ProfileTweet-actionButton'
_MENU = re.compile(rb'\s*<div class="dropdown-menu[^>]*>(?:\s*</?div[^>]*>){0,8}\s*<ul\b[^>]*>')
_COUNTS = b'<div class="ProfileTweet-actionCountList'
_STATE = b'>window.__INITIAL_STATE__={"'
_SWITCHES, _SESSION = b',"featureSwitch":{', b',"session":{'


def trimmed(body: bytes) -> bytes:
    lighter = _without_settings(body)
    if lighter is body and (state := body.find(_STATE)) >= 0:
        return _without_switches(body, state)
    return _without_buttons(_without(_DIALOGS, _without(_TOP_BAR, lighter)))


def _without_switches(body: bytes, state: int) -> bytes:
    """Cuts the settings for scripts out of the state of a page since 2020."""
    start = body.find(_SWITCHES, state)
    end = body.rfind(_SESSION, start, body.find(b"</script", state)) if start >= 0 else -1
    return body[:start] + body[end:] if end >= 0 else body


def _without_settings(body: bytes) -> bytes:
    """Empties the attribute with the settings for scripts, except for the profile among them."""
    mark = body.find(_SETTINGS)
    start = mark + len(_SETTINGS)
    if mark < 0 or (end := body.find(b'"', start)) < 0:
        return body
    profile = body.find(_PROFILE, start, end)
    kept = body[profile : min(end, profile + _MOST_PROFILE_BYTES)] if profile >= 0 else b""
    return b"".join((body[:start], kept, body[end:]))


def _without(part: tuple[bytes, bytes], body: bytes) -> bytes:
    start = body.find(part[0])
    if start < 0 or (end := body.find(part[1], start)) < 0:
        return body
    # A browser saves a dialog with the tweet that was open in it.
    return body if b"data-tweet-id" in body[start:end] else body[:start] + body[end:]


def _without_buttons(body: bytes) -> bytes:
    """Drops the buttons that are half of each tweet, unless only they have its counts."""
    if _COUNTS not in body:
        return body
    start, *others = body.split(_BUTTON)
    return b"".join([start, *(_without_menu(each.partition(b"</button>")[2]) for each in others)])


def _without_menu(after_button: bytes) -> bytes:
    """Drops the items of the menu that a tweet's first button opens."""
    menu = _MENU.match(after_button)
    end = after_button.find(b"</ul>", menu.end()) if menu else -1
    return after_button[: menu.end()] + after_button[end:] if menu and end >= 0 else after_button
