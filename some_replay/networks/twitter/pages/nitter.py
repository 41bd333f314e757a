"""Reads Nitter, a front end that showed Twitter's profiles, threads and searches as plain HTML."""

import re
import textwrap

from some_replay.networks.decoding import Json
from some_replay.networks.twitter import transcripts, urls
from some_replay.networks.twitter.pages import (
    addresses,
    attachments,
    nitter_urls,
    shown,
    written_times,
)
from some_replay.networks.twitter.pages.elements import (
    Element,
    attribute,
    exact_count,
    has,
    known,
    select,
    words,
)
from some_replay.networks.twitter.pages.page import Page
from some_replay.networks.twitter.pages.shown import Shown
from some_replay.networks.twitter.pages.texts import Text

_KIND = "Nitter"
_ITEM = ".timeline-item"  # a tweet, or what stands for those that are missing
_COUNTS = {
    "icon-comment": "reply_count",
    "icon-retweet": "retweet_count",
    "icon-quote": "quote_count",
    "icon-heart": "favorite_count",
    "icon-views": "impression_count",
}
_PROFILE_COUNTS = {
    "posts": "statuses_count",
    "following": "friends_count",
    "followers": "followers_count",
    "likes": "favourites_count",
}
_TIMES = ("%b %d, %Y · %I:%M %p UTC", "%d/%m/%Y, %H:%M:%S", "%I:%M %p - %d %b %Y")
_OWNER = re.compile(r"/profile_banners/(\d+)")
_INDENTED = "\n" + " " * 12  # deeper than an author indents every line
_LABEL = 28  # Nitter cuts a link's text here


def read(root: Element) -> Page:
    return _Reader(root).page()


class _Reader:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._search = attribute(root, "head link[rel=search]", "href")
        self._site = (addresses.original(self._search) or "").removesuffix("/opensearch")
        self._host = nitter_urls.host_and_path(self._site).lower()
        self._users: list[Json] = []

    def page(self) -> Page:
        root = self._root
        items = {each: self._tweet(each, ".tweet-content") for each in select(root, _ITEM)}
        self._link(items)
        profile = self._profile(card) if (card := root.query_selector(".profile-card")) else None
        shown.share_profiles(self._users, profile)
        by_id = {each.id: each.transcript(_KIND) for each in items.values() if each}
        users = [transcripts.marked(profile, "page", _KIND)] if profile else []
        return Page(list(by_id.values()), users, self._url())

    def _target(self, href: str | None) -> str | None:
        """An author may link to an archive, so only an archived page's links are restored."""
        return nitter_urls.link(addresses.target(href, self._search), self._host)

    def _url(self) -> str | None:
        """Returns the page's address on its instance, from the link to the same page on Twitter."""
        href = attribute(self._root, "nav a.icon-bird", "href")
        twin = nitter_urls.host_and_path(addresses.original(href))
        is_known = twin and self._host and not urls.is_on_site(self._site)
        return f"{self._site}/{twin.partition('/')[2]}" if is_known else None

    def _link(self, items: dict[Element, Shown | None]) -> None:
        """Links the replies on a tweet's page. A timeline's groups are not always chains."""
        main = self._root.query_selector(f".main-tweet {_ITEM}")
        if main is None:
            return
        thread = [items[each] for each in select(self._root, f".main-thread {_ITEM}")]
        if thread and thread[0] and "in_reply_to_screen_name" not in thread[0].fields:
            thread[0].is_reply = False
        shown.link_chain(thread)
        subject = items[main]
        for branch in select(self._root, ".replies .reply"):
            chain = [items[each] for each in select(branch, _ITEM)]
            first = chain[0] if chain else None
            # "Related" tweets are listed alike, but answer nobody.
            is_reply = first and subject and (first.addressee or first.handle == subject.handle)
            shown.link_chain([subject if is_reply else None, *chain])

    def _tweet(self, element: Element, body: str) -> Shown | None:
        if (box := element.query_selector(".quote")) is not None:
            box.remove()
        date = element.query_selector(".tweet-date a")
        found = None if date is None else addresses.status(date.getattr("href"))
        if found is None:
            return None
        fields = self._counts(element) | known(
            in_reply_to_screen_name=(words(element, ".replying-to a") or "")[1:] or None,
        )
        if (geo := element.query_selector(".tweet-geo")) is not None:
            geo.remove()
            fields["place"] = {"full_name": " ".join(geo.text.split()).removeprefix("– at ")}
        text = self._text(element.query_selector(body))
        user = self._user(element, found[0], ".fullname", "img.avatar")
        tweet = Shown(found[1], user, text, fields, _media(element), {"profile"}, is_reply=True)
        if not tweet.is_dated:
            tweet.date_roughly(written_times.parse(date.getattr("title"), *_TIMES))
        self._add_card(tweet, element)
        if not attachments.are_whole(tweet.media):
            tweet.lacks.add("media")
        if box is not None:
            self._set_quote(tweet, box)
        return tweet

    def _set_quote(self, tweet: Shown, box: Element) -> None:
        if quoted := None if has(box, ".quote") else self._tweet(box, ".quote-text"):
            tweet.quote(quoted, _KIND)
        elif found := addresses.status(attribute(box, "a", "href")):
            tweet.fields["quoted_status_id_str"] = found[1]
        else:
            tweet.lacks.add("quote")

    def _add_card(self, tweet: Shown, element: Element) -> None:
        """Adds a poll, whose votes are rounded, or the link that only a preview still has."""
        tweet.poll = [each.text.strip() for each in select(element, ".poll-choice-option")]
        href = attribute(element, "a.card-container, a.card-content-container", "href")
        url = self._target(href)
        if url and all(each["expanded_url"] != url for each in tweet.text.urls):
            tweet.text.add_url(url, None, None)

    def _counts(self, element: Element) -> Json:
        counts = {}
        for icon in select(element, ".tweet-stat [class^=icon-]:not(.icon-container)"):
            if field := _COUNTS.get(icon.getattr("class")):
                # Zero is left blank, and so are the views of a tweet from before they were counted.
                blank = None if field == "impression_count" else "0"
                counts[field] = exact_count(icon.parent.text.strip() or blank)
        return known(**counts)

    def _user(self, element: Element, handle: str, name: str, avatar: str) -> Json:
        user = known(
            screen_name=handle,
            name=attribute(element, name, "title") or words(element, name),
            profile_image_url_https=addresses.avatar(
                nitter_urls.file(attribute(element, avatar, "src"))
            ),
            protected=has(element, ".icon-lock, .icon-lock-circled") or None,
        )
        self._users.append(user)
        return user

    def _profile(self, card: Element) -> Json | None:
        handle = (words(card, ".profile-card-username") or "").removeprefix("@")
        if not urls.is_handle(handle):
            return None
        user = self._user(card, handle, ".profile-card-fullname", ".profile-card-avatar img")
        bio = self._text(card.query_selector(".profile-bio"))
        picture = attribute(self._root, ".profile-banner a", "href")
        banner = addresses.banner(nitter_urls.file(picture))
        owner = _OWNER.search(banner or "")
        joined = written_times.parse(attribute(card, ".profile-joindate [title]", "title"), *_TIMES)
        counts = {
            field: exact_count(words(card, f".profile-statlist .{name} .profile-stat-num"))
            for name, field in _PROFILE_COUNTS.items()
        }
        user |= known(
            id_str=owner and owner[1],
            description=bio.escaped,
            entities={"description": {"urls": bio.urls}},
            location=words(card, ".profile-location"),
            url=self._target(attribute(card, ".profile-website a", "href")),
            created_at=joined and joined.isoformat(),
            profile_banner_url=banner,
            protected=has(self._root, ".timeline-protected") or None,
            **counts,
        )
        return user

    def _text(self, element: Element) -> Text:
        text = Text(element, self._on_link)
        first, _, rest = text.plain.partition("\n")
        if _INDENTED in text.plain:  # by a tool that tidied the file
            text.plain = f"{first}\n{textwrap.dedent(rest)}"
        return text

    def _on_link(self, text: Text, element: Element) -> str | None:
        """Lists a link. Its t.co URL is lost, so the text has it as Nitter shows it, but uncut."""
        if element.tag != "a":
            return None
        written: str = element.text.strip()
        if text.add_tag(written) or not (url := self._target(element.getattr("href"))):
            return written
        bare = nitter_urls.host_and_path(url)
        # Nitter cuts the label before it replaces the host, which mostly changes the length.
        given = addresses.target(element.getattr("href"), self._search) or ""
        is_as_cut = len(written) == _LABEL + 1 and written.endswith("…") and "://" in given
        if is_as_cut and len(bare) != len(unchanged := nitter_urls.host_and_path(given)):
            url, bare = given, unchanged
        return text.add_url(bare, url, bare if len(bare) <= _LABEL else f"{bare[:_LABEL]}…")


def _media(tweet: Element) -> list[Json]:
    return attachments.distinct(map(_medium, select(tweet, ".attachment")))


def _medium(holder: Element) -> Json | None:
    photo = attribute(holder, "a.still-image", "href")
    poster = attribute(holder, "video", "poster") or attribute(holder, "img", "src")
    return attachments.medium(
        nitter_urls.file(photo or poster),
        is_video=not photo,
        alt=attribute(holder, "img", "alt"),
        file=nitter_urls.file(attribute(holder, "source", "src")),
    )
