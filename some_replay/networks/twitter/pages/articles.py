"""Reads one tweet from the `<article>` that the site has drawn since 2020.

Words of the interface are avoided where possible, since it has some fifty languages.
"""

import re

from some_replay.networks.decoding import Json
from some_replay.networks.twitter import urls
from some_replay.networks.twitter.pages import addresses, attachments
from some_replay.networks.twitter.pages.elements import (
    Element,
    attribute,
    exact_count,
    has,
    known,
    select,
    words,
)
from some_replay.networks.twitter.pages.shown import Shown
from some_replay.networks.twitter.pages.stream_tweets import KIND
from some_replay.networks.twitter.pages.texts import Text

QUOTE = "div[role=link], div[role=blockquote]"
LOCK = (
    '[data-testid=icon-lock], svg[aria-label="Protected account"], '
    'path[d^="M19.75 7.31h-1.88"], path[d^="M17.5 7H17v-.25"]'
)

_TEXT = "[data-testid=tweetText], div[lang]:not([data-testid=birdwatch-pivot] *)"  # not a note's
_HEADER = "[data-testid^=User-Name], [data-testid=UserName]"
_MORE = "[data-testid=tweet-text-show-more-link]"
# X has Grok's logo and "Translated from" above the text. Over an original it has only a button.
_TRANSLATED = (
    'svg[viewBox="0 0 33 32"] + span:not(button *, a *), [aria-label="Show original"], '
    "[data-testid=tweetText] font"  # by the browser
)
# The icons of a Circle, which is a person with a heart, and of subscribers.
_FOR_FEW = 'path[d*="zm13.759-3.83c"], [data-testid=icon-subscriber]'
_DISABLED = "[aria-disabled=true]:is([data-testid$=retweet], [data-testid$=like])"
_CARD = '[data-testid="card.wrapper"] a[href]'
_PICTURES = 'video, [src*="pbs.twimg."], [style*="pbs.twimg."]'
_PLAYER = "video, [data-testid=videoPlayer], [data-testid=previewInterstitial]"
_ANY_MEDIA = f"{_PLAYER}, [data-testid=tweetPhoto]"
_BUTTONS = {
    "reply": "reply_count",
    **dict.fromkeys(("retweet", "unretweet"), "retweet_count"),
    **dict.fromkeys(("like", "unlike"), "favorite_count"),
}
_COUNTERS = ", ".join([*(f"[data-testid={name}]" for name in _BUTTONS), 'a[href$="/analytics"]'])
_LISTS = {"retweets": "retweet_count", "likes": "favorite_count"}  # linked to until 2023
_LINKS_TO_LISTS = 'a[href*="/status/"]:is([href$="/retweets"], [href$="/likes"])'
_NUMBER = re.compile(r"(\d(?:[\d,.\s]{0,18}\d)?)(\s?(?:[KMB]\b|[万萬千만천]))?")
_VIEWS = re.compile(r"(?:^|, )(\d{1,12}) views?$")
_HANDLE = re.compile(r"@\w{1,50}", re.ASCII)
_INDENT = re.compile(r"\n[ \t]{12,}")
_DEFAULT_ALT = 15  # at most this long is the word for "Image", which stands in for a description
_LEVELS = 8  # between a handle and the element that also has the name


def read(article: Element, tweet_id: str | None = None) -> Shown | None:
    """Returns an article's tweet, or None if neither it nor the caller has the tweet's id."""
    quote = detach_quote(article)
    block, handle = names_in(article)
    found = (handle, tweet_id) if handle and tweet_id else permalink(article, handle)
    if found is None:
        return None
    user = known(screen_name=found[0], name=name_in(block, found[0]))
    tweet = content(article, found[1], user)
    set_quote(tweet, quote)
    tweet.fields |= _counts(article)
    tweet.fields |= known(
        created_at=attribute(article, "time", "datetime"),
        in_reply_to_screen_name=_addressee(article, block),
    )
    tweet.is_reply = True  # or may be: a reply does not always say so
    return tweet


def detach_quote(article: Element) -> Element:
    """Takes the box of a quoted tweet out of an article, and returns it or None."""
    quote = next((each for each in select(article, QUOTE) if has(each, "time")), None)
    if quote is not None:
        quote.remove()
    return quote


def content(article: Element, tweet_id: str, user: Json) -> Shown:
    """Returns a tweet with its text, links and media, and completes `user`."""
    body = article.query_selector(_TEXT)
    is_translated = has(article, _TRANSLATED)  # and then the author's words are not on the page
    text = text_of(None if is_translated else body)
    tweet = Shown(tweet_id, user, text, media=media(article), lacks={"place", "profile"})
    tweet.is_cut = is_translated or has(article, _MORE)
    if body is not None and not is_translated:
        tweet.fields |= known(lang=body.getattr("lang"))
    avatar = attribute(article, 'img[src*="profile_images/"]', "src")
    user |= known(
        profile_image_url_https=addresses.avatar(avatar), protected=has(article, LOCK) or None
    )
    if _is_for_few(article, user):
        tweet.fields["for_few"] = True
    card = addresses.original(attribute(article, _CARD, "href"))
    if card and all(each["url"] != card for each in text.urls):  # the site takes it out of the text
        text.add_url(card, None, None)
    if any(urls.is_short_link(each["expanded_url"]) for each in text.urls):
        tweet.lacks.add("links")
    if not attachments.are_whole(tweet.media) or (not tweet.media and has(article, _ANY_MEDIA)):
        tweet.lacks.add("media")
    return tweet


def _is_for_few(article: Element, user: Json) -> bool:
    """Tells whether a tweet is for a Circle or for subscribers.

    A reply in a Circle has no icon. Like a protected tweet, it can be liked but not retweeted.
    A public tweet that broke the rules can be neither.
    """
    if has(article, _FOR_FEW):
        return True
    disabled = [each.getattr("data-testid") for each in select(article, _DISABLED)]
    return disabled == ["retweet"] and not user.get("protected")


def set_quote(tweet: Shown, box: Element, quoted_id: str | None = None) -> None:
    """Adds the quote in a box, if any. Only a link to a picture in it, or to more, has its id."""
    if box is None:
        return
    for inner in select(box, QUOTE):
        inner.remove()
    if quoted := read(box, quoted_id):
        quoted.is_cut |= quoted.text.plain.endswith("…")
        tweet.quote(quoted, KIND)
    elif not quoted_id:
        tweet.lacks.add("quote")


def text_of(element: Element) -> Text:
    """Returns a tweet's text or a bio, without the indents of a tool that tidied the file."""
    text = Text(element, _link)
    first = None if element is None else element.first_child
    if first is not None and first.tag == "#text" and first.text.isspace():  # words are in spans
        text.plain = _INDENT.sub("", text.plain)
    return text


def _link(text: Text, element: Element) -> str | None:
    """Lists a link. It shows a part of where it leads, and has the rest in hidden elements."""
    if element.tag != "a":
        return None
    written: str = element.text.strip()
    url = addresses.original(element.getattr("href"))
    if text.add_tag(written) or not url:
        return written
    is_url = written.startswith(("http://", "https://"))
    whole = "".join(written.split()).removesuffix("…") if is_url else None
    for hidden in select(element, "[aria-hidden=true]"):
        hidden.remove()
    label = element.text.strip().removesuffix("…") + "…" * written.endswith("…")
    return text.add_url(url, whole, label)


def names_in(scope: Element) -> tuple[Element, str | None]:
    """Returns the first element that has an account's name and handle, and that handle."""
    block = scope.query_selector(_HEADER)
    if block is None:  # before 2022
        block = next((_around(each, scope) for each in _handles(scope)), None)
    handles = [] if block is None else _handles(block)
    return block, handles[-1].text.strip()[1:] if handles else None


def _around(handle: Element, scope: Element) -> Element:
    """Returns the nearest element around a handle that has more before it, or a second handle."""
    block = handle
    for _ in range(_LEVELS):
        block = block.parent
        has_two = len({each.text for each in _handles(block)}) > 1  # a name may look like one
        if block is scope or has_two or not Text(block).plain.startswith(handle.text.strip()):
            break
    return block


def _handles(scope: Element) -> list[Element]:
    return [each for each in select(scope, "span") if _HANDLE.fullmatch(each.text.strip())]


def name_in(block: Element, handle: str) -> str | None:
    written = Text(block, lambda *_: None).plain
    end = written.lower().rfind(f"@{handle.lower()}")
    return " ".join(written[: max(end, 0)].split()) or None


def permalink(article: Element, handle: str | None) -> tuple[str, str] | None:
    """Returns the handle and id in the link around the time, or else in another to the tweet.

    Until 2022 the tweet that a page is about had no `<time>`, and a quoted one has no link there.
    """
    if (time := article.query_selector("a time")) is not None:
        return addresses.status(time.closest("a").getattr("href"))
    for anchor in reversed(select(article, 'a[href*="/status/"]')):
        found = addresses.status(anchor.getattr("href"))
        is_authors = found and found[0].lower() == (handle or "").lower()
        if is_authors and anchor.closest(f'{_TEXT}, [data-testid="card.wrapper"]') is None:
            return found
    return None


def _addressee(article: Element, header: Element) -> str | None:
    """Returns the first handle after "Replying to", which is between the header and the text."""
    for each in select(article, f"a, {_TEXT}, [role=group]"):
        if each.tag != "a":
            break
        is_apart = not (header is None or header.contains(each) or each.contains(header))
        if is_apart and _HANDLE.fullmatch(written := each.text.strip()):
            return str(written[1:])
    return None


def _counts(article: Element) -> Json:
    """Returns the counts in the labels for screen readers. Those that are drawn are rounded."""
    views = _VIEWS.search(attribute(article, "[role=group][aria-label]", "aria-label") or "")
    counts: Json = {"impression_count": int(views[1])} if views else {}
    for each in select(article, _COUNTERS):
        number = _NUMBER.search(each.getattr("aria-label", ""))
        if number and not number[2]:
            counts[_BUTTONS.get(each.getattr("data-testid"), "impression_count")] = exact_count(
                number[1]
            )
    if counts.get("retweet_count"):  # the site has added the quotes to it
        del counts["retweet_count"]
    for link in select(article, _LINKS_TO_LISTS):
        if (count := exact_count(words(link, "span"))) is not None:
            counts[_LISTS[link.getattr("href").rpartition("/")[2]]] = count
    return known(**counts)


def media(article: Element) -> list[Json]:
    return attachments.distinct(map(_medium, select(article, _PICTURES)))


def _medium(element: Element) -> Json | None:
    # A browser that saves the page replaces `src`, but not the same URL in the style behind it.
    behind = attachments.background(element.getattr("style"))
    url = behind or element.getattr("poster") or element.getattr("src", "")
    if "/profile_images/" in url:  # as most are
        return None
    alt = (attribute(element.parent, "img", "alt") if behind else element.getattr("alt")) or ""
    return attachments.medium(
        url,
        is_video=element.closest(_PLAYER) is not None,
        alt=alt if len(alt) > _DEFAULT_ALT else None,
        file=addresses.original(element.getattr("src")),
    )
