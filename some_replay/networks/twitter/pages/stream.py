"""Reads the desktop site of 2012 to 2020: its timelines, searches and tweets' pages."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from msgspec import Struct

from some_replay.networks.decoding import Json
from some_replay.networks.twitter import transcripts
from some_replay.networks.twitter.pages import shown, stream_profiles, stream_tweets
from some_replay.networks.twitter.pages.elements import Element, attribute, select
from some_replay.networks.twitter.pages.page import Page
from some_replay.networks.twitter.pages.shown import Shown
from some_replay.networks.twitter.pages.stream_tweets import KIND
from some_replay.networks.twitter.values import identifier, posted_at

_TWEET = "[data-tweet-id]:is(.tweet, .ProfileTweet)"
_GAP = ".stream-tombstone-item, .ThreadedConversation-moreReplies"
_BRANCH = ".ThreadedConversation, .ThreadedConversation--loneTweet"  # a chain of replies
# With a tag, the library passes over other elements without reading their classes.
_PARTS = f"div:is({_TWEET}, {_BRANCH}), li:is({_GAP}, {_BRANCH})"


class _Item(Struct):
    """A tweet's element or a gap's. A gap has no `tweet`, nor has one that is withheld."""

    element: Element
    branch: Element
    tweet: Shown | None = None
    retweeter: Json | None = None


def read(root: Element) -> Page:
    items = _items(root)
    main = next((each for each in items if "permalink-tweet" in each.element.class_list), None)
    subject = main.tweet if main else None
    if subject:
        _link_ancestors(root, items, subject)
    _link_replies(root, items, subject)
    profile = stream_profiles.read(root)
    users = [each.tweet.user for each in items if each.tweet]
    shown.share_profiles([*users, *filter(None, (each.retweeter for each in items))], profile)

    by_id: dict[str, Json] = {}
    for tweet in _transcripts(sorted(items, key=lambda each: each is not main)):
        # A browser also saves the timeline behind a tweet's page, which has no parents.
        if tweet["id_str"] not in by_id or "in_reply_to_status_id_str" in tweet:
            by_id[tweet["id_str"]] = tweet
    return shown.page_of(list(by_id.values()), subject, profile, KIND)


def _items(root: Element) -> list[_Item]:
    items: list[_Item] = []
    outer = branch = None
    for element in select(root, _PARTS):
        tweet_id = element.getattr("data-tweet-id")
        if outer is not None and outer.contains(element):
            if not tweet_id:
                continue
            element.remove()  # a conversation that was opened inside a tweet is no part of it
            if tweet_id != outer.getattr("data-tweet-id"):
                items.append(_Item(element, None))
        elif not tweet_id and element.matches(_BRANCH):
            branch = element
        else:
            outer = element
            is_in_branch = branch is not None and branch.contains(element)
            items.append(_Item(element, branch if is_in_branch else None))
    for item in items:
        item.tweet = stream_tweets.read(item.element)
        if item.tweet and item.element.hasattr("data-retweet-id"):
            item.retweeter = stream_tweets.retweeter(item.element, item.tweet)
    return items


def _link_ancestors(root: Element, items: list[_Item], subject: Shown) -> None:
    above = root.query_selector("div:is(.permalink-in-reply-tos, #ancestors)")
    if above is None:
        return
    chain = [each.tweet for each in items if above.contains(each.element)]
    shown.link_chain([*chain, subject])
    stated = identifier(attribute(above, "[data-replied-tweet-id]", "data-replied-tweet-id"))
    if stated and all(each.id != stated for each in chain[:-1] if each):
        subject.fields.setdefault("in_reply_to_status_id_str", stated)


def _link_replies(root: Element, items: list[_Item], subject: Shown | None) -> None:
    """Links the replies below a tweet, or those that its page loads later, without that tweet."""
    below = root.query_selector("div:is(.replies-to, #descendants)") if subject else root
    replies = [each for each in items if below is not None and below.contains(each.element)]
    if any(each.branch is not None for each in replies):  # since 2016
        for branch, members in groupby(replies, attrgetter("branch")):
            if branch is not None:
                shown.link_chain([subject, *(each.tweet for each in members)])
    elif subject:
        shown.link_list(subject, [each.tweet for each in replies if each.tweet])


def _transcripts(items: list[_Item]) -> Iterator[Json]:
    for item in items:
        if item.tweet is None:
            continue
        tweet = item.tweet.transcript(KIND)
        own_id = identifier(item.element.getattr("data-retweet-id"))
        # Only its id tells a retweet's time.
        if item.retweeter and own_id and posted_at(None, own_id):
            text = f"RT @{item.tweet.user['screen_name']}: {item.tweet.text.escaped}"
            retweet = {"id_str": own_id, "user": item.retweeter, "full_text": text}
            tweet = transcripts.marked(retweet | {"retweeted_status": tweet}, "page", KIND)
        yield tweet
