"""Reads the pages that state their tweets as microdata.

From 2020 to 2023 search engines got microdata around each drawn tweet. Since 2026 anyone who is not
logged in gets the text as microdata too, in markup that is otherwise new.
"""

from some_replay.networks.decoding import Json, object_at
from some_replay.networks.twitter.pages import articles, rendered, schema_org
from some_replay.networks.twitter.pages.elements import Element, has, known, select
from some_replay.networks.twitter.pages.page import Page
from some_replay.networks.twitter.pages.shown import Shown
from some_replay.networks.twitter.pages.stream_tweets import KIND

_POSTING = 'body [itemtype$="/SocialMediaPosting"]'
_LISTED = ("hasPart", "comment")  # any other posting inside a posting is quoted by it
_DEEPEST = 2  # a posting or a profile page has a person, who has counters


def read(root: Element) -> Page:
    """Returns the tweets that have microdata, or if there are none, those that are drawn."""
    tweets: list[Shown] = []
    quotes: dict[Element, Shown] = {}
    subject = None
    # Inner ones come first, and are taken out of the way of those around them.
    for element in reversed(select(root, _POSTING)):
        item = _item(element)
        tweet = _tweet(item, element, quotes.get(element))
        if (outer := element.parent.closest(_POSTING)) is not None:
            element.remove()
        if tweet and outer is not None and element.getattr("itemprop") not in _LISTED:
            quotes[outer] = tweet
        elif tweet:
            tweets.append(tweet)
            subject = tweet if "mainEntityOfPage" in item else subject
    if not tweets:
        return rendered.read(root)
    about = root.query_selector('[itemtype$="/ProfilePage"]')
    user = None if about is None else schema_org.profile(_item(about))
    return rendered.page(root, tweets[::-1], subject, user)


def _item(element: Element, depth: int = 0) -> Json:
    """Returns an item's properties as JSON-LD has them. The site makes them all its children."""
    item: Json = known(url=element.getattr("itemid"))
    for child in element.children.values():
        if not (name := child.getattr("itemprop")):
            continue
        value = child.getattr("content")
        if value is None:
            value = _item(child, depth + 1) if depth < _DEEPEST else None
        if name in schema_org.REPEATED:
            item.setdefault(name, []).append(value)
        else:
            item[name] = value
    return item


def _tweet(item: Json, element: Element, quoted: Shown | None) -> Shown | None:
    own_id, user = schema_org.tweet_id(item, "url"), schema_org.author(object_at(item, "author"))
    if not (own_id and user):
        return None
    if tweet := schema_org.tweet(item, own_id, user):
        tweet.media = tweet.media or articles.media(element)
    elif (drawn := articles.permalink(element, None)) and drawn[1] != own_id:
        return articles.read(element)  # the item's author did not write what is drawn in it
    else:
        facts = schema_org.facts(item)
        box = articles.detach_quote(element)
        tweet = articles.content(element, own_id, user)
        articles.set_quote(tweet, None if quoted else box, facts.get("quoted_status_id_str"))
        tweet.fields |= facts | schema_org.parent(item)
        tweet.is_cut |= not (tweet.text.plain or has(element, "[role=group]"))  # it is not drawn
    if quoted:
        tweet.quote(quoted, KIND)
    return tweet
