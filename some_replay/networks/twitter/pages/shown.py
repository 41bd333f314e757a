"""A tweet as a page shows it, and the replies that its place on the page establishes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import pairwise

from msgspec import Struct

from some_replay.model import Lack
from some_replay.networks.decoding import Json
from some_replay.networks.twitter import transcripts, urls
from some_replay.networks.twitter.pages import addresses
from some_replay.networks.twitter.pages.elements import known
from some_replay.networks.twitter.pages.page import Page
from some_replay.networks.twitter.pages.texts import Text
from some_replay.networks.twitter.values import posted_at

_COUNTS = frozenset({"favorite_count", "retweet_count", "reply_count"})


class Shown(Struct):
    """What has been read of a tweet. `fields` holds the rest of its transcript."""

    id: str
    user: Json
    text: Text
    fields: Json = {}
    media: list[Json] = []
    lacks: set[Lack] = set()
    is_reply: bool = False
    is_cut: bool = False
    poll: list[str] = []  # its options

    @property
    def handle(self) -> str:
        return str(self.user["screen_name"]).lower()

    @property
    def addressee(self) -> str | None:
        """The account that the tweet would be answering, if it names one."""
        named = self.fields.get("in_reply_to_screen_name") or next(iter(self.text.addressees), None)
        return named and named.lower()

    def answer(self, parent: "Shown") -> None:
        """Makes the tweet a reply to `parent`, unless its time or its addressee rules that out."""
        if int(parent.id) < int(self.id) and self._may_answer(parent):
            self.fields.pop("in_reply_to_user_id_str", None)
            self.fields |= known(
                in_reply_to_status_id_str=parent.id,
                in_reply_to_screen_name=parent.user["screen_name"],
                in_reply_to_user_id_str=parent.user.get("id_str"),
                for_few=parent.fields.get("for_few"),  # a reply has its parent's audience
            )

    @property
    def is_dated(self) -> bool:
        return posted_at(self.fields.get("created_at"), self.id) is not None

    def date_roughly(self, moment: datetime | None) -> None:
        """Gives a tweet that is not dated a time which is not exact."""
        if moment:
            self.fields["created_at"] = moment.astimezone(UTC).isoformat()
            self.lacks.add("time")

    def quote(self, quoted: "Shown", kind: str) -> None:
        quoted.fields.pop("quoted_status", None)  # as in the API, a quote's own quote is only an id
        self.fields |= {"quoted_status_id_str": quoted.id, "quoted_status": quoted.transcript(kind)}

    def linked_tweet(self) -> str | None:
        """Returns the id of the last tweet that the text links to."""
        links = (each["expanded_url"] for each in reversed(self.text.urls))
        found = (addresses.status(url) for url in links if urls.is_on_site(url))
        return next((each[1] for each in found if each and each[1] != self.id), None)

    def transcript(self, kind: str) -> Json:
        lacks, link = set(self.lacks), self.text.media_link
        tweet = {"id_str": self.id, "user": self.user, **self.fields}
        if self.is_cut:
            tweet |= {"text": self.text.escaped, "truncated": True}
        else:
            tweet["full_text"] = self.text.escaped
        tweet["entities"] = self.text.entities
        if self.poll:
            tweet["entities"]["polls"] = [{"options": [{"text": each} for each in self.poll]}]
        if self.media:
            tweet["extended_entities"] = {"media": [{**link, **each} for each in self.media]}
        elif link:
            is_video = "/video/" in link.get("expanded_url", "")
            tweet["extended_entities"] = {
                "media": [link | {"type": "video" if is_video else "photo"}]
            }
            lacks.add("media")
        if self.is_reply and "in_reply_to_status_id_str" not in tweet:
            lacks.add("reply")
        if "description" in self.user:
            lacks.discard("profile")
        if not tweet.keys() & _COUNTS:
            lacks.add("counts")
        return transcripts.marked(tweet, "page", kind, lacks)

    def _may_answer(self, parent: "Shown") -> bool:
        if stated := self.fields.get("in_reply_to_screen_name"):
            return parent.handle in (stated.lower(), self.handle)
        mentioned = {each["screen_name"].lower() for each in self.text.mentions}
        return parent.handle == self.handle or parent.handle in mentioned or not self.addressee


def link_chain(chain: Iterable[Shown | None]) -> None:
    """Makes each tweet a reply to the one before it. None stands for tweets that are left out."""
    for parent, reply in pairwise(chain):
        if parent and reply:
            reply.answer(parent)


def link_list(subject: Shown, replies: Sequence[Shown]) -> None:
    """Links those replies in a flat list that only one tweet on the page can be the parent of.

    Such a list mixes replies to the page's subject with replies to those.
    """
    earlier: dict[str | None, list[Shown]] = defaultdict(list, {subject.handle: [subject]})
    for reply in sorted(replies, key=lambda each: int(each.id)):
        reply.is_reply = True
        handles = {reply.handle, *(each["screen_name"].lower() for each in reply.text.mentions)}
        candidates = [each for handle in handles for each in earlier[handle][:2]]
        if len(candidates) == 1 and candidates[0].handle == (reply.addressee or reply.handle):
            reply.answer(candidates[0])
        earlier[reply.handle].append(reply)


def page_of(tweets: list[Json], subject: Shown | None, profile: Json | None, kind: str) -> Page:
    """Returns the page of the tweet `subject`, or else that of the profile, or else a search's."""
    if subject:
        return Page(tweets, url=urls.post_url(subject.id, subject.user["screen_name"]))
    if profile:
        url = urls.account_url(None, profile["screen_name"])
        return Page(tweets, [transcripts.marked(profile, "page", kind)], url)
    return Page(tweets)


def share_profiles(users: Iterable[Json], profile: Json | None) -> None:
    """Gives each user what the page tells of it elsewhere: its profile, and its protection."""
    users = [*users, profile] if profile else list(users)
    protected = {each.get("screen_name", "").lower() for each in users if each.get("protected")}
    for user in users:
        if profile and _is_same(user, profile):
            profile |= {name: value for name, value in user.items() if name not in profile}
            user |= profile
        if user.get("screen_name", "").lower() in protected:
            user["protected"] = True


def _is_same(one: Json, other: Json) -> bool:
    if "id_str" in one and "id_str" in other:
        return bool(one["id_str"] == other["id_str"])
    return bool(one.get("screen_name", "").lower() == other["screen_name"].lower())
