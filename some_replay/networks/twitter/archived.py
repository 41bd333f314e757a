"""Where web archives have tweets and profiles. A stem is a tweet's URL without the id."""

from some_replay.model import AccountRef
from some_replay.networks.twitter.urls import DOMAINS, handle_in, locate

SITES = [f"https://{mobile}{domain}/" for domain in DOMAINS for mobile in ("", "mobile.")]
FIRST_TWEET_AT = 1_142_974_214

# The site took all of these in the place of the author's handle. The first is by far the commonest.
STEMS_WITHOUT_HANDLE = [
    *(f"{site}{path}/" for path in ("i/web/status", "i/status") for site in SITES[:3]),
    f"{SITES[0]}statuses/",
    f"{SITES[0]}user/status/",
]
NO_HANDLES = ("i", "statuses", "user")


def stems(handle: str) -> list[str]:
    return [*(f"{site}{handle}/status/" for site in SITES), f"{SITES[0]}{handle}/statuses/"]


def owner(url: str) -> str | None:
    """Returns the handle that a tweet's or profile's URL is under, even if junk follows it."""
    ref = locate(url)
    return ref.handle if isinstance(ref, AccountRef) else handle_in(url)
