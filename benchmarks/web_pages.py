"""Invented pages of tweets, with the size and proportions that Twitter's had in 2019.

Of some 400 KB, the top bar and profile are 50, dialogs 30, each tweet 10, and settings 170.
"""

import json
import random
from collections.abc import Iterator
from html import escape
from itertools import islice

from benchmarks.tweets import Stream
from some_replay.demo.tweets import Json

FEWEST, MOST = 10, 20  # tweets on a page

_INDENT = "\n" + " " * 8
_STATS = ("reply", "retweet", "favorite")


class StatusPages:
    def __init__(self, count: int) -> None:
        self._count, self._random = count, random.Random(1)
        self._stream = Stream(range(count * MOST * 2))
        self._top_bar = f'<div class="topbar js-topbar">{self._furniture("menu", 38)}</div>'
        self._sidebar = self._furniture("module", 14)
        self._dialogs = f'<div class="gallery-overlay"></div>{self._furniture("modal", 62)}'
        rules = (f".{name} a:hover {{ color: #1B95E0; }}{_INDENT}" for name in self._stream.words)
        self._style = "".join(islice(rules, 500))
        names = (" ".join(self._random.choices(self._stream.words, k=3)) for _ in range(2150))
        settings = {name.replace(" ", "_"): {"bucket": name[:9], "on": True} for name in names}
        self._settings = escape(json.dumps(settings, separators=(",", ":")))

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        """Yields each page's URL and body. No tweet is on two."""
        posts = (post for post in self._stream if "retweeted_status" not in post)
        for _ in range(self._count):
            main, *replies = islice(posts, self._random.randint(FEWEST, MOST))
            url = f"https://twitter.com/{main['user']['screen_name']}/status/{main['id']}"
            yield url, self._page(url, main, replies).encode()

    def _page(self, url: str, main: Json, replies: list[Json]) -> str:
        branches = "".join(
            '<li class="ThreadedConversation--loneTweet"><ol class="stream-items">'
            f'<li class="js-stream-item stream-item">{_tweet(each, main, "js-stream-tweet")}</li>'
            "</ol></li>"
            for each in replies
        )
        return f"""<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Twitter</title>
        <link rel="canonical" href="{url}"><style>{self._style}</style></head>
        <body class="logged-out PermalinkPage">{self._top_bar}
        <div id="page-outer">{_profile(main["user"])}{self._sidebar}</div>
        {self._dialogs}<div class="PermalinkOverlay"><div class="permalink">
        <div class="permalink-tweet-container">{_tweet(main, main, "permalink-tweet")}</div>
        <div id="descendants" class="replies-to"><ol class="stream-items">{branches}</ol></div>
        </div></div>
        <input type="hidden" id="init-data" class="json-data" value="{self._settings}">
        </body></html>"""

    def _furniture(self, kind: str, count: int) -> str:
        names = self._random.choices(self._stream.words, k=count)
        return "".join(
            f'<div class="{kind}-part js-{name}" data-part="{name}">{_INDENT}'
            f'<a href="/i/{name}" class="js-nav js-tooltip" title="{name}">{_icon(name)}</a>'
            f'{_INDENT}<p class="{kind}-note">{name}</p>{_INDENT}</div>{_INDENT}'
            for name in names
        )


def _profile(user: Json) -> str:
    handle = user["screen_name"]
    return f"""<div class="ProfileCanopy"><div class="ProfileNav" data-user-id="{user["id"]}">
        <img class="ProfileAvatar-image" src="{user["profile_image_url_https"]}" alt=""></div></div>
        <div class="ProfileHeaderCard"><h1 class="ProfileHeaderCard-name">
        <a class="ProfileHeaderCard-nameLink" href="/{handle}">{escape(user["name"])}</a></h1>
        <h2><a class="ProfileHeaderCard-screennameLink" href="/{handle}">@<b>{handle}</b></a></h2>
        <p class="ProfileHeaderCard-bio">{escape(user["description"] or "")}</p></div>"""


def _icon(name: str) -> str:
    return (
        f'{_INDENT}<div class="IconContainer js-tooltip" title="{name}">{_INDENT}'
        f'<span class="Icon Icon--medium Icon--{name}"></span>{_INDENT}'
        f'<span class="u-hiddenVisually">{name}</span>{_INDENT}</div>{_INDENT}'
    )


def _button(name: str, count: int, tweet_id: int) -> str:
    return (
        f'<button class="ProfileTweet-actionButton js-actionButton js-action-{name}" type="button"'
        f' aria-describedby="profile-tweet-action-{name}-count-aria-{tweet_id}">{_icon(name)}'
        f'<span class="ProfileTweet-actionCount">{_INDENT}<span aria-hidden="true" '
        f'class="ProfileTweet-actionCountForPresentation">{count}</span>{_INDENT}</span></button>'
    )


def _word(word: str) -> str:
    if word[0] in "#@":
        kind, path = ("hashtag", "/hashtag/") if word[0] == "#" else ("atreply", "/")
        return (
            f'<a href="{path}{word[1:]}" class="twitter-{kind} pretty-link js-nav" dir="ltr">'
            f"<s>{word[0]}</s><b>{word[1:]}</b></a>"
        )
    if word.startswith("https://"):
        target = f"example.org/{word[-10:]}"
        return (
            f'<a href="{word}" class="twitter-timeline-link" data-expanded-url="https://{target}">'
            f'<span class="invisible">https://</span><span class="js-display-url">{target}</span>'
            '<span class="tco-ellipsis"></span></a>'
        )
    return word


def _tweet(post: Json, main: Json, kind: str) -> str:
    number, user = post["id"], post["user"]
    handle, name = user["screen_name"], escape(user["name"])
    text = post.get("extended_tweet", post).get("full_text") or post["text"]
    words = " ".join(map(_word, text.split()))
    counts = {stat: number // 7**place % 50 for place, stat in enumerate(_STATS, 9)}
    stats = "".join(
        f'<span class="ProfileTweet-action--{stat} u-hiddenVisually">{_INDENT}'
        f'<span class="ProfileTweet-actionCount" data-tweet-stat-count="{count}">{_INDENT}'
        f'<span class="ProfileTweet-actionCountForAria" id="{stat}-count-aria-{number}">{count}'
        f"</span>{_INDENT}</span>{_INDENT}</span>{_INDENT}"
        for stat, count in counts.items()
    )
    actions = "".join(
        f'<div class="ProfileTweet-action ProfileTweet-action--{stat} js-toggleState">{_INDENT}'
        f"{_button(stat, count, number) * (1 if stat == 'reply' else 2)}</div>{_INDENT}"
        for stat, count in counts.items()
    )
    menu = "".join(
        f'<li class="{item}-link js-action-{item}" data-nav="{item}">{_INDENT}'
        f'<button type="button" class="dropdown-link">{item}</button>{_INDENT}</li>{_INDENT}'
        for item in ("copy", "embed", "mute", "block", "report")
    )
    people = [
        {key: each[key] for key in ("id_str", "screen_name", "name")}
        for each in (user, main["user"])
    ]
    addressee = (
        f'<div class="ReplyingToContextBelowAuthor">Replying to <a class="pretty-link" '
        f'data-user-id="{main["user"]["id"]}"><span class="username">'
        f"@<b>{main['user']['screen_name']}</b></span></a></div>"
    )
    return f"""<div class="tweet {kind} js-actionable-tweet js-profile-popup-actionable"
        data-tweet-id="{number}" data-item-id="{number}" data-conversation-id="{main["id"]}"
        data-permalink-path="/{handle}/status/{number}" data-screen-name="{handle}"
        data-name="{name}" data-user-id="{user["id"]}" data-you-follow="false"
        {"" if post is main else 'data-is-reply-to="true" data-has-parent-tweet="true"'}
        data-reply-to-users-json="{escape(json.dumps(people))}" data-follows-you="false">
        <div class="context"></div><div class="content"><div class="stream-item-header">
        <a class="account-group js-account-group js-action-profile js-nav" href="/{handle}">
        <img class="avatar js-action-profile-avatar" src="{user["profile_image_url_https"]}" alt="">
        <span class="FullNameGroup"><strong class="fullname u-textTruncate">{name}</strong>
        <span>&rlm;</span><span class="UserBadges"></span><span class="UserNameBreak"></span></span>
        <span class="username u-dir u-textTruncate" dir="ltr">@<b>{handle}</b></span></a>
        <small class="time"><a href="/{handle}/status/{number}" class="tweet-timestamp js-nav">
        <span class="_timestamp js-short-timestamp" aria-hidden="true">2h</span></a></small>
        <div class="ProfileTweet-action ProfileTweet-action--more"><div class="dropdown">
        {_button("more", 0, number)}<div class="dropdown-menu"><div class="dropdown-caret">
        <div class="caret-outer"></div><div class="caret-inner"></div></div><ul>{menu}</ul>
        </div></div></div></div>{addressee * (post is not main)}
        <div class="js-tweet-text-container">
        <p class="TweetTextSize js-tweet-text tweet-text" lang="en">{words}</p>
        </div><div class="stream-item-footer">
        <div class="ProfileTweet-actionCountList u-hiddenVisually">{stats}</div>
        <div class="ProfileTweet-actionList js-actions" role="group">{actions}</div>
        </div></div></div>"""
