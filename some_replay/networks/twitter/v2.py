"""Reads API v2 answers as sightings."""

import re

from msgspec import structs

from some_replay.errors import UnknownShapeError, UnreadableError
from some_replay.model import (
    Account,
    AccountCounts,
    AccountSighting,
    Annotation,
    Contents,
    Counts,
    Link,
    Media,
    MediaType,
    Place,
    Poll,
    Post,
    Sighting,
    Tie,
    TieKind,
    Topic,
)
from some_replay.networks.twitter import entities, values
from some_replay.networks.twitter import v2_shapes as shapes
from some_replay.networks.twitter.media import TYPES, box_around, on_earth, set_video
from some_replay.networks.twitter.values import NETWORK, count, identifier

_TYPE_BY_KEY_PREFIX: dict[str, MediaType] = {"7": "video", "13": "video", "16": "gif"}
_LISTS: dict[str, tuple[TieKind, bool]] = {  # and whether the id in the URL is the one who acts
    "liking_users": ("like", False),
    "retweeted_by": ("repost", False),
    "followers": ("follow", False),
    "following": ("follow", True),
    "liked_tweets": ("like", True),
}
_LIST = re.compile(rf"/2/(?:tweets|users)/(\d+)/({'|'.join(_LISTS)})(?:\?|$)")


def read(answer: shapes.Answer, url: str) -> Contents:
    """Returns the tweets, users and ties that a v2 answer shows.

    `url` is the request that was answered, if the answer itself does not say.
    """
    contents = Contents(collected_at=values.date(answer.twarc.retrieved_at))
    accounts: dict[str | None, Account] = {}
    every_tweet = (*answer.tweets, *answer.includes.tweets)
    named = [shapes.User(each.author_id, each.username) for each in every_tweet if each.username]
    for users, direct in ((answer.users, True), (answer.includes.users, False), (named, False)):
        for user in users:
            seen = _user(user, direct)
            if seen and seen.account.id not in accounts:
                accounts[seen.account.id] = seen.account
                contents.accounts.append(seen)
    context = _Context(answer, accounts)
    for tweets, direct in ((answer.tweets, True), (answer.includes.tweets, False)):
        contents.posts += filter(None, (context.sighting(tweet, direct) for tweet in tweets))

    contents.unusable = len(every_tweet) - len(contents.posts)
    is_empty = not (contents.posts or contents.accounts)
    if is_empty and not any(tweet.text for tweet in answer.tweets):
        raise UnknownShapeError("it holds no tweet or user with a usable id")
    if answer.tweets and not contents.posts:
        raise UnreadableError("the tweet has no usable id or date")
    contents.ties = _ties(answer.twarc.url or url, contents)
    return contents


def _ties(url: str, contents: Contents) -> list[Tie]:
    """Returns the likes, retweets or follows that a page lists.

    Only the request's URL tells whose they are.
    """
    found = _LIST.search(url)
    owner = identifier(found[1]) if found else None
    if not (found and owner):
        return []
    kind, owner_acts = _LISTS[found[2]]
    if found[2] == "liked_tweets":
        listed = [seen.post.id for seen in contents.posts if seen.direct]
    else:
        listed = [seen.account.id for seen in contents.accounts if seen.direct]
    return [
        Tie(NETWORK, kind, *((owner, each) if owner_acts else (each, owner))) for each in listed
    ]


class _Context:
    """The things in an answer that its tweets refer to by id.

    Each is read once, as any number of tweets may refer to it.
    """

    def __init__(self, answer: shapes.Answer, accounts: dict[str | None, Account]) -> None:
        self.accounts = accounts
        self.media = {media.media_key: _media(media) for media in answer.includes.media}
        self.polls = {poll.id: _poll(poll) for poll in answer.includes.polls}
        self.places = {place.id: place for place in answer.includes.places}

    def sighting(self, tweet: shapes.Tweet, direct: bool) -> Sighting | None:
        tweet_id = identifier(tweet.id)
        created_at = values.posted_at(tweet.created_at, tweet_id) if tweet_id else None
        if not (tweet_id and created_at) or tweet.text is None:
            return None
        author_id = identifier(tweet.author_id)
        post = Post(NETWORK, tweet_id, created_at, author_id, tweet.lang, tweet.source)
        post.sensitive = bool(tweet.possibly_sensitive)
        post.place = self._place(tweet.geo) if tweet.geo else None
        self._set_references(post, tweet)
        if tweet.note_tweet and tweet.note_tweet.text:
            note = tweet.note_tweet
            entities.set_text(post, note.text or "", note.entities, may_be_cut=False)
            entities.add_from_short_form(post, tweet.text, tweet.entities)
        else:
            entities.set_text(post, tweet.text, tweet.entities, may_be_cut=True)
        self._set_media(post, tweet)
        _set_annotations(post, tweet)

        metrics = tweet.public_metrics
        counts = Counts(
            count(metrics.like_count),
            count(metrics.retweet_count),
            count(metrics.reply_count),
            count(metrics.quote_count),
            views=count(metrics.impression_count),
            reply_settings=tweet.reply_settings,
        )
        for poll in filter(None, map(self.polls.get, tweet.attachments.poll_ids)):
            post.poll, counts.votes = poll
        return Sighting(post, self.accounts.get(author_id), counts, direct)

    def _set_references(self, post: Post, tweet: shapes.Tweet) -> None:
        referenced = {ref.type: identifier(ref.id) for ref in tweet.referenced_tweets}
        post.repost_of = referenced.get("retweeted") or referenced.get("reposted")
        if post.repost_of:
            return
        post.reply_to, post.quote_of = referenced.get("replied_to"), referenced.get("quoted")
        post.reply_to_account_id = identifier(tweet.in_reply_to_user_id)
        if addressee := self.accounts.get(post.reply_to_account_id):
            post.reply_to_handle = addressee.handle
        post.conversation_id = identifier(tweet.conversation_id)
        if len(tweet.edit_history_tweet_ids) > 1:
            post.versions = tuple(filter(None, map(identifier, tweet.edit_history_tweet_ids)))

    def _set_media(self, post: Post, tweet: shapes.Tweet) -> None:
        """Sets a post's media, and takes the link to them out of its links.

        v2 lists that link among a tweet's other links. v1.1 does not, nor do we.
        """
        if not tweet.attachments.media_keys:
            return
        stand_ins = [link for link in entities.links(tweet.entities) if _is_media(link)]
        text, page = (stand_ins[-1].text, stand_ins[-1].url) if stand_ins else (None, None)
        post.links = tuple(link for link in post.links if link.text != text)
        found = (self.media.get(key) or _unlisted(key) for key in tweet.attachments.media_keys)
        post.media = tuple(structs.replace(media, text=text, page=page) for media in found)

    def _place(self, geo: shapes.Geo) -> Place | None:
        place = Place(None, point=on_earth(geo.coordinates.coordinates if geo.coordinates else ()))
        if named := self.places.get(geo.place_id):
            place.name, place.country = named.full_name, named.country
            place.country_code = named.country_code or None
            if named.geo:
                place.box = box_around([named.geo.bbox[:2], named.geo.bbox[2:]])
        return place if place.point or geo.place_id else None


def _media(source: shapes.Media) -> Media:
    media = Media(TYPES.get(source.type, "photo"), source.url, None, alt=source.alt_text)
    media.width, media.height = count(source.width), count(source.height)
    if media.type != "photo":
        set_video(media, source.preview_image_url, source.variants)
    return media


def _unlisted(key: str) -> Media:
    return Media(_TYPE_BY_KEY_PREFIX.get(key.partition("_")[0], "photo"), None, None)


def _poll(source: shapes.Poll) -> tuple[Poll, tuple[int, ...]]:
    """Returns a poll and its votes."""
    poll = Poll(tuple(option.label for option in source.options), values.date(source.end_datetime))
    return poll, values.votes([option.votes for option in source.options])


def _set_annotations(post: Post, tweet: shapes.Tweet) -> None:
    names = tweet.entities.annotations if tweet.entities else ()
    post.annotations = tuple(Annotation(a.type, a.normalized_text, a.probability) for a in names)
    post.topics = tuple(
        Topic(str(each.domain.id), each.domain.name, str(each.entity.id), each.entity.name)
        for each in tweet.context_annotations
        if each.domain.id and each.entity.id
    )


def _is_media(link: Link) -> bool:
    return (link.label or "").startswith(("pic.twitter.com/", "pic.x.com/"))


def _user(user: shapes.User, direct: bool) -> AccountSighting | None:
    user_id = identifier(user.id)
    if not (user_id and user.username):
        return None
    described = user.description is not None  # else only the default fields were asked for
    account = Account(
        NETWORK,
        user_id,
        user.username,
        user.name,
        values.unescape(user.description or "") if described else None,
        user.profile_image_url,
        values.date(user.created_at),
        user.location or ("" if described else None),
        user.profile_banner_url,
        entities.website(user.url, user.entities),
        user.verified,
        user.protected,
        entities.links(user.entities.description) if user.entities else (),
    )
    metrics = user.public_metrics
    counts = AccountCounts(
        count(metrics.followers_count),
        count(metrics.following_count),
        count(metrics.tweet_count),
        count(metrics.like_count),
    )
    return AccountSighting(account, counts, direct)
