"""Reads one tweet of the desktop site of 2012 to 2020."""

from itertools import takewhile
from urllib.parse import parse_qs

from some_replay import times
from some_replay.networks.decoding import Json
from some_replay.networks.twitter import urls
from some_replay.networks.twitter.pages import addresses, attachments, written_times
from some_replay.networks.twitter.pages.elements import (
    Element,
    attribute,
    exact_count,
    known,
    select,
    words,
)
from some_replay.networks.twitter.pages.shown import Shown
from some_replay.networks.twitter.pages.texts import Text
from some_replay.networks.twitter.values import identifier

KIND = "Twitter's website"
LOCK = ".Icon--protected, .sm-lock"
BADGE = ".Icon--verified, .verified, [class^=verified]"

_MARKS = f":is(span, i):is({LOCK}, {BADGE}):not(.hidden), div[data-protected=true]"
_COUNTS = {
    "ProfileTweet-action--reply": "reply_count",
    "ProfileTweet-action--retweet": "retweet_count",
    "ProfileTweet-action--favorite": "favorite_count",
}
# The older markup gives every tweet 0 replies.
_OLDER_COUNTS = {
    "retweet_count": ".js-stat-retweets, .ProfileTweet-action--retweet",
    "favorite_count": ".js-stat-favorites, .ProfileTweet-action--favorite",
}
_ADDRESSEES = ".ReplyingToContextBelowAuthor > :is(a, span)"
_PLACE = "a:is(.js-geo-pivot-link, .tweet-geo-text), span[data-placename]"
_LEAST_OF_A_CUT_QUOTE = 100


def read(element: Element) -> Shown | None:
    """Returns a tweet, or None for a notice in its place. It changes the element."""
    tweet_id = identifier(element.getattr("data-tweet-id"))
    if not tweet_id or "withheld-tweet" in element.getattr("class", ""):
        return None
    counts = _listed_counts(element)
    quote = element.query_selector("div.QuoteTweet")
    if quote is not None:
        quote.remove()  # so that nothing in it is taken for the tweet's own
    body = element.query_selector(":is(p, div):is(.js-tweet-text, .tweet-text)")
    user = _author(element, ".fullname, .tweet-full-name")
    if body is None or user is None:
        return None
    _unfold(element)
    tweet = _tweet(tweet_id, element, user, body)
    tweet.fields |= _older_counts(element) if counts is None else counts
    tweet.fields |= known(
        source=_client(element) if counts is None else None,
        place=_place(element),
        possibly_sensitive=element.getattr("data-possibly-sensitive") == "true" or None,
    )
    if not tweet.is_dated:
        _set_time(tweet, element)
    if element.hasattr("data-card2-type") and not tweet.text.urls:
        _set_card(tweet, element)
    if quote is not None:
        _set_quote(tweet, quote)
    return tweet


def retweeter(element: Element, tweet: Shown) -> Json | None:
    """Returns the user by whose retweet a tweet is on the page."""
    link = element.query_selector(".js-retweet-text a")
    user = known(screen_name=element.getattr("data-retweeter") or None)
    if link is not None:
        handle = urls.handle_in(addresses.original(link.getattr("href")) or "")
        if handle and handle.lower() != tweet.handle:  # in 2012 it leads to the tweet's author
            user.setdefault("screen_name", handle)
        user |= known(id_str=identifier(link.getattr("data-user-id")))
    return user or None


def _tweet(tweet_id: str, element: Element, user: Json, body: Element) -> Shown:
    conversation = identifier(element.getattr("data-conversation-id"))
    fields = known(lang=body.getattr("lang") or None, conversation_id_str=conversation)
    tweet = Shown(tweet_id, user, Text(body), fields)
    if tweet.text.media_link or tweet.text.urls or "has-cards" in element.getattr("class", ""):
        tweet.media = attachments.of(element)
    marks = (element.getattr("data-is-reply-to"), element.getattr("data-has-parent-tweet"))
    tweet.is_reply = "true" in marks or conversation not in (None, tweet_id)
    if tweet.is_reply:
        _set_addressees(tweet, element)
    return tweet


def _author(element: Element, its_name: str) -> Json | None:
    handle = element.getattr("data-screen-name") or words(element, ".username b") or ""
    if not urls.is_handle(handle):
        return None
    avatar = attribute(element, "img.avatar, .ProfileTweet-avatar, .tweet-image img", "src")
    is_protected = element.getattr("data-protected") == "true"
    marks = select(element, _MARKS)
    badges = [each.matches(BADGE) for each in marks]
    return known(
        id_str=identifier(element.getattr("data-user-id")),
        screen_name=handle,
        name=element.getattr("data-name") or Text(element.query_selector(its_name)).plain or None,
        profile_image_url_https=addresses.avatar(avatar),
        verified=any(badges) or None,
        protected=is_protected or not all(badges) or None,
    )


def _unfold(element: Element) -> None:
    """Adds what a click would show, which until 2015 is in an attribute: photos, place, client."""
    if footer := element.getattr("data-expanded-footer"):
        holder = element.owner_document.create_element("div")
        element.append_child(holder)
        holder.html = footer


def _set_addressees(tweet: Shown, element: Element) -> None:
    """Restores the start of a reply. "Replying to" names the parent's author first."""
    named = [
        known(screen_name=text[1:], id_str=each.getattr("data-user-id"))
        for each in select(element, _ADDRESSEES)
        if (text := each.text.strip()).startswith("@")
    ]
    if named:
        tweet.fields |= known(
            in_reply_to_screen_name=named[0]["screen_name"],
            in_reply_to_user_id_str=named[0].get("id_str"),
        )
    by_handle = {each["screen_name"].lower(): each for each in named}
    listed = element.getattr("data-mentions", "").split()
    if not (listed and element.hasattr("data-reply-to-users-json")):
        tweet.text.address_to([each for key, each in by_handle.items() if key != tweet.handle])
        return
    # The list has all mentions in order, also those that "and 2 others" stands for.
    visible = {each["screen_name"].lower() for each in tweet.text.mentions} - by_handle.keys()
    hidden = takewhile(lambda each: each.lower() not in visible, dict.fromkeys(listed))
    tweet.text.address_to([by_handle.get(each.lower(), {"screen_name": each}) for each in hidden])


def _set_card(tweet: Shown, element: Element) -> None:
    """Lists the link of a card that the text leaves out. A card's contents are in another page."""
    url = addresses.original(attribute(element, "[data-card-url]", "data-card-url"))
    if url and urls.is_short_link(url) and url != tweet.text.media_link.get("url"):
        tweet.text.add_url(url, None, None)
        tweet.lacks.add("links")


def _set_quote(tweet: Shown, quote: Element) -> None:
    inner = quote.query_selector("[data-item-id]")
    body = quote.query_selector(".QuoteTweet-text, .tweet-text")
    quoted_id = identifier(inner.getattr("data-item-id")) if inner is not None else None
    tweet.fields |= known(quoted_status_id_str=quoted_id or tweet.linked_tweet())
    if not quoted_id or body is None:
        return
    if user := _author(inner, ".QuoteTweet-fullname"):
        quoted = _tweet(quoted_id, inner, user, body)
        text = quoted.text.plain
        quoted.is_cut = len(text) >= _LEAST_OF_A_CUT_QUOTE and text.endswith(("…", "..."))
        quoted.is_reply |= not inner.hasattr("data-conversation-id") and bool(quoted.addressee)
        quoted.lacks |= {"place", "quote"} if quoted.linked_tweet() else {"place"}
        tweet.fields["quoted_status"] = quoted.transcript(KIND)


def _set_time(tweet: Shown, element: Element) -> None:
    stated = attribute(element, "[data-time]", "data-time") or ""
    seconds = identifier(stated[:10])  # in 2011 it is in milliseconds
    if seconds and len(stated) in (10, 13):
        tweet.fields["created_at"] = times.iso(int(seconds))
    else:
        tweet.date_roughly(written_times.local(words(element, ".metadata > span"), tweet.id))


def _listed_counts(element: Element) -> Json | None:
    """Returns the counts that tweets have listed since 2016, or None for older markup."""
    listed = element.query_selector("div.ProfileTweet-actionCountList")
    if listed is None:
        return None
    counts = {}
    for number in select(listed, "[data-tweet-stat-count]"):
        if name := _COUNTS.get(number.parent.getattr("class", "").partition(" ")[0]):
            counts[name] = exact_count(number.getattr("data-tweet-stat-count"))
    return known(**counts)


def _older_counts(element: Element) -> Json:
    counts = {}
    for name, selector in _OLDER_COUNTS.items():
        if (item := element.query_selector(selector)) is not None:
            stated = attribute(item, "[data-tweet-stat-count]", "data-tweet-stat-count")
            shown = words(item, "strong, .ProfileTweet-actionCountForPresentation")
            counts[name] = exact_count(stated or shown)
    return known(**counts)


def _client(element: Element) -> str | None:
    source = element.query_selector(".tweet-source")
    if source is None:
        return None
    return words(source, "a") or ("web" if "web" in source.text.lower() else None)


def _place(element: Element) -> Json | None:
    found = element.query_selector(_PLACE)
    if found is None:
        return None
    if "tweet-geo-text" in found.getattr(
        "class", ""
    ):  # its text begins with "from" in the page's language
        name = parse_qs(found.getattr("href", "").rpartition("?")[2]).get("q", [""])[0]
    else:
        name = found.getattr("data-placename") or found.text.strip()
    return {"full_name": " ".join(name.split())} if name else None
