"""Reads the site since 2020 as a browser has drawn it: tweets' pages, profiles and searches."""

from collections.abc import Iterator

from some_replay.networks.decoding import Json
from some_replay.networks.twitter.pages import addresses, articles, schema_org, shown
from some_replay.networks.twitter.pages.elements import (
    Element,
    attribute,
    has,
    known,
    select,
    words,
)
from some_replay.networks.twitter.pages.page import Page
from some_replay.networks.twitter.pages.shown import Shown
from some_replay.networks.twitter.pages.stream_tweets import KIND

_CELL = '[data-testid=cellInnerDiv], [style*="translateY"]'
_TWEET = "[data-testid=tweet]"  # the article, or until 2021 an element in it
_DETAILS = "[data-testid=UserProfileHeader_Items]"
# The lines that join a thread's avatars. Each of these classes is named by a hash of its one style,
# so they outlast releases: the first is 2 pixels wide, and the second grows.
_LINE_DOWN, _LINE_UP = ".r-m5arl1.r-16y2uox", ".r-m5arl1:not(.r-16y2uox)"


def read(root: Element) -> Page:
    elements = [
        each for each in select(root, "article") if each.matches(_TWEET) or has(each, _TWEET)
    ]
    tweets = {each: tweet for each in elements if (tweet := articles.read(each))}
    main = next((each for each in tweets if _is_subject(each)), None)
    for cells in _lists(tweets):
        _link(cells, tweets, main)
    return page(root, list(tweets.values()), tweets.get(main))


def page(
    root: Element, tweets: list[Shown], subject: Shown | None, user: Json | None = None
) -> Page:
    """Returns a page with these tweets, and with its profile, of which `user` may be a part."""
    profile = _profile(root, user or schema_org.profile_in(root))
    quoted = (each.fields.get("quoted_status") for each in tweets)
    users = [*(each.user for each in tweets), *(each["user"] for each in quoted if each)]
    shown.share_profiles(users, profile)
    by_id = {each.id: each.transcript(KIND) for each in tweets}  # a pinned tweet may come twice
    return shown.page_of(list(by_id.values()), subject, profile, KIND)


def _is_subject(article: Element) -> bool:
    """The tweet that a page is about cannot be clicked. Until 2022 it had no `<time>` either."""
    is_older = not has(article, "time") and has(article, 'a[href*="source-labels"]')
    return is_older or article.getattr("tabindex") == "-1"


def _lists(tweets: dict[Element, Shown]) -> Iterator[list[Element]]:
    """Yields the cells of each list that has tweets. Some cells are headings, gaps or notices."""
    cells = (each.closest(_CELL) for each in tweets)
    for holder in dict.fromkeys(each.parent for each in cells if each is not None):
        yield holder.children.values()


def _link(cells: list[Element], tweets: dict[Element, Shown], main: Element) -> None:
    """Links each reply to the tweet that a line joins it to, or else to the page's subject.

    Above the subject is the one chain that it ends. Below it, until the next heading, each chain
    begins with a reply to it.
    """
    is_above = main is not None and any(cell.contains(main) for cell in cells)
    above: Shown | None = None
    subject: Shown | None = None
    for cell in cells:
        article = cell.query_selector("article")
        tweet = tweets.get(article)
        if tweet is None:
            above, subject = None, None if has(cell, "h2") else subject
            continue
        # Without classes, as some tools save a page, nothing shows where a chain begins.
        begins_chain = "r-" in article.getattr("class", "") and not has(article, _LINE_UP)
        if parent := above or (subject if begins_chain and has(article, "a time") else None):
            tweet.answer(parent)
        if article is main:
            is_above, subject = False, tweet
        above = tweet if is_above or has(article, _LINE_DOWN) else None


def _profile(root: Element, stated: Json | None) -> Json | None:
    """Returns the profile at the top of the page, with what its structured data adds."""
    details = root.query_selector(f"body * {_DETAILS}")  # which a suspended account has not
    if details is None:
        return stated
    name = root.query_selector("body [data-testid=UserName]")  # unmarked before 2022
    block, handle = articles.names_in(details.parent.parent if name is None else name.parent)
    if not handle:
        return stated
    described = root.query_selector("[data-testid=UserDescription]")
    bio, site = articles.text_of(described), _website(details)
    user = known(
        screen_name=handle,
        name=articles.name_in(block, handle),
        description=None if described is None else bio.escaped,
        location=words(details, "[data-testid=UserLocation]"),
        url=site[0]["url"] if site else None,
        entities={"description": {"urls": bio.urls}, "url": {"urls": site}},
        profile_image_url_https=addresses.avatar(attribute(root, 'a[href$="/photo"] img', "src")),
        profile_banner_url=addresses.banner(attribute(root, 'a[href$="/header_photo"] img', "src")),
        protected=has(block, articles.LOCK) or None,
    )
    is_same = stated and stated["screen_name"].lower() == handle.lower()
    return {**stated, **user} if stated and is_same else user


def _website(details: Element) -> list[Json]:
    """Returns the link among a profile's details. It shows no scheme, and is cut if it is long."""
    selector = 'a[href*="//t.co/"]'
    url, label = addresses.original(attribute(details, selector, "href")), words(details, selector)
    if not (url and label):
        return []
    whole = url if label.endswith("…") else f"http://{label}"
    return [{"url": url, "expanded_url": whole, "display_url": label}]
