"""Twitter's pages of 2007 to 2020, as the posts that are read from them."""

import csv
import json
import re
from html import escape

import msgspec
import pytest
from warcio import ArchiveIterator

from some_replay import times
from some_replay.catalog.merging import merge
from some_replay.model import Link, Mention
from some_replay.networks.twitter import payloads
from some_replay.networks.twitter.pages import transcribe
from some_replay.networks.twitter.pages.elements import exact_count
from tests.pages import (
    login_wall,
    page_tweet,
    profile_page,
    scrolled,
    status_page,
    stream_items,
    web_page,
)

ID = 1100000000000000001
PHOTO = "https://pbs.twimg.com/media/Abc.jpg"
GONE = '<li class="stream-tombstone-item"><div class="Tombstone">Unavailable</div></li>'
PICTURE_LINK = (
    '<a href="https://t.co/pic" class="twitter-timeline-link u-hidden"'
    ' data-pre-embedded="true">pic.twitter.com/pic</a>'
)


class Read:
    """What a page gives: posts and their sightings by id, and accounts by handle."""

    def __init__(self, body, content_type="text/html"):
        self.page = transcribe(body, content_type)
        self.json = msgspec.json.encode({"tweets": self.page.tweets, "users": self.page.users})
        contents = payloads.read(self.json)
        self.seen = {int(each.post.id): each for each in contents.posts}
        self.posts = {number: each.post for number, each in self.seen.items()}
        self.direct = [int(each.post.id) for each in contents.posts if each.direct]
        accounts = sorted(contents.accounts, key=lambda each: each.direct)
        self.accounts = {each.account.handle: each for each in accounts}

    @property
    def parents(self):
        """Which post each one answers, both by their distance from ID."""
        return {n - ID: p.reply_to and int(p.reply_to) - ID for n, p in self.posts.items()}


def only(tweet):
    return Read(web_page(tweet)).posts[ID]


def link(url, code="abc", classes=""):
    shown = url.partition("//")[2][:12]
    return f"""<a href="https://t.co/{code}" data-expanded-url="{url}"
      class="twitter-timeline-link {classes}"><span class="invisible">https://</span><span
      class="js-display-url">{shown}</span><span class="tco-ellipsis">&nbsp;…</span></a>"""


def mention(handle):
    return f'<a href="/{handle}" class="twitter-atreply pretty-link"><s>@</s><b>{handle}</b></a>'


def replying_to(*handles):
    links = "".join(
        f'<a href="/{each}" data-user-id="{100 + len(each)}"><span class="username">@<b>{each}</b>'
        "</span></a> "
        for each in handles
    )
    return f'<div class="ReplyingToContextBelowAuthor">Antwort an {links}</div>'


def reply(number, handle, to=None, **more):
    html = f"{mention(to)} yes" if to else "more"
    user_id = 11 if handle == "ada" else 100 + len(handle)
    return page_tweet(
        ID + number, html=html, handle=handle, user_id=user_id, has_parent_tweet="true", **more
    )


def branch(*items):
    return f'<li class="ThreadedConversation"><ol>{"".join(items)}</ol></li>'


def with_replies(html):
    return status_page().replace(b'<ol class="stream-items">', f"<ol>{html}".encode())


def rewritten(body, prefix="/web/20190506070809"):
    """Returns a page with its URLs as the Wayback Machine rewrites them."""
    text = re.sub(r'href="/', 'href="https://twitter.com/', body.decode())
    text = re.sub(r'(href|data-expanded-url)="http', rf'\1="{prefix}/http', text)
    return re.sub(r'(src|data-image-url)="http', rf'\1="{prefix}im_/http', text).encode()


def samples(corpus):
    with (corpus / "SAMPLES.tsv").open() as table:
        rows = csv.DictReader(table, delimiter="\t")
        return [row for row in rows if row["file"].startswith("pages/")]


def bodies(path):
    if path.suffix == ".html":
        return [path.read_bytes()]
    with path.open("rb") as file:
        return [
            record.content_stream().read()
            for record in ArchiveIterator(file)
            if record.rec_type == "response"
            and record.rec_headers["WARC-Target-URI"].startswith("https://twitter.com/")
        ]


def wording(post):
    """Returns a text as the list of samples has it: with links written out, and without emoji."""
    text = post.text
    for each in post.links:
        text = text.replace(each.text, each.url)
    return " ".join(re.sub("[\U0001f000-\U0001faff]", "", text).split())


def test_each_real_page_gives_its_sample(corpus):
    found, expected = {}, {}
    for row in samples(corpus):
        pages = [Read(body) for body in bodies(corpus / row["file"])]
        number = int(row["post_id"])
        seen = next((page.seen[number] for page in pages if number in page.seen), None)
        # Nitter shows a link without its scheme.
        fragment = re.sub(r"https?(://(www\.)?|$)", "", row["text_fragment"].strip())
        found[row["file"]] = seen and (
            len({each for page in pages for each in page.direct}),
            seen.author.handle,
            times.iso(seen.post.created_at),
            fragment in re.sub(r"https?://(www\.)?", "", wording(seen.post)),
        )
        expected[row["file"]] = (int(row["posts"]), row["handle"], row["date"], True)
    assert len(found) >= 12
    assert found == expected


def test_real_threads_have_their_parents(corpus):
    def parents(name):
        """Returns for each post the place of its parent among the posts."""
        posts = Read((corpus / f"pages/{name}.html").read_bytes()).posts.values()
        places = {post.id: place for place, post in enumerate(posts)}
        return [places.get(post.reply_to) for post in posts]

    assert parents("2013-reply") == [None, 0]
    assert parents("2016-thread") == [1, None, 0, 2, 3, 4, 5, 6, 7, 8, 0, 0]
    assert parents("2019-thread") == [None, 0, 1, 2, 3, 0, 5]


def test_text_and_entities_are_as_the_api_has_them():
    emoji = '<img class="Emoji Emoji--forText" src="https://abs.twimg.com/e.png" alt="🦉">'
    tag = (
        '<span class="twitter-hashflag-container"><a href="/hashtag/ugle" class="twitter-hashtag">'
        '<s>#</s><b><strong>ugle</strong></b></a><a href="/hashtag/ugle"><img alt=""></a></span>'
    )
    selector = '<span data-original-codepoint="U+fe0f">\ufffd</span>'
    html = f"""{emoji} 1 &lt; 2 &amp;amp;\n\n{tag} {mention("bob")} ❤{selector} {
        link("https://example.org/long/path")
    }{PICTURE_LINK}"""
    post = only(page_tweet(html=html, photo=PHOTO))
    assert post.text == "🦉 1 < 2 &amp;\n\n#ugle @bob ❤\ufe0f https://t.co/abc https://t.co/pic"
    assert (post.hashtags, post.mentions, post.lang) == (("ugle",), (Mention("bob"),), "en")
    assert post.links == (
        Link("https://t.co/abc", "https://example.org/long/path", "example.org/…"),
    )
    assert [(each.url, each.text) for each in post.media] == [(PHOTO, "https://t.co/pic")]
    assert post.transcription.lacks == ()


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            f'<div data-image-url="{PHOTO}"><img src="x_files/Abc.jpg" alt="An owl"></div>',
            ("photo", PHOTO, None, "An owl"),
        ),
        (
            f'<a class="TwitterPhoto-link" data-resolved-url-large="{PHOTO}:large">'
            f'<img class="TwitterPhoto-mediaSource" src="{PHOTO}" alt="Embedded image"></a>',
            ("photo", PHOTO, None, None),
        ),
        (
            '<div class="PlayableMedia-player" style="background-image:'
            "url('https://pbs.twimg.com/tweet_video_thumb/G.jpg')\"></div>",
            (
                "gif",
                "https://video.twimg.com/tweet_video/G.mp4",
                "https://pbs.twimg.com/tweet_video_thumb/G.jpg",
                None,
            ),
        ),
        (
            f'<div class="PlayableMedia-player" style="background-image:url({PHOTO})"></div>',
            ("video", PHOTO, PHOTO, None),
        ),
        (
            '<img class="TwitterPhoto-mediaSource" src="./Ada on Twitter_files/Abc.jpg">'
            '<a data-resolved-url-large="https://o.twimg.com/2/proxy.jpg?t=preview"></a>',
            ("photo", None, None, None),
        ),
    ],
)
def test_media_of_each_year(markup, expected):
    post = only(page_tweet(html=f"Look{PICTURE_LINK}", inside=markup))
    assert [(each.type, each.url, each.poster, each.alt) for each in post.media] == [expected]
    assert ("media" in post.transcription.lacks) == (expected[1] is None)


def test_a_timeline_of_2013_has_photo_place_and_client_in_an_attribute():
    footer = f"""<a class="media-thumbnail" data-resolved-url-large="{PHOTO}:large"></a>
      <span class="tweet-source">vía <a href="http://app.example">Owl for iPad</a></span>
      <a class="tweet-geo-text" href="//maps.example/maps?z=1&amp;q=Aarhus%2C%20DK">desde Aarhus</a>
      <li class="js-stat-retweets"><a><strong>1.204</strong> Retweets</a></li>"""
    read = Read(web_page(page_tweet(html=f"Look {PICTURE_LINK}", expanded_footer=footer)))
    post = read.posts[ID]
    assert (post.text, post.media[0].url) == ("Look https://t.co/pic", PHOTO)
    assert (post.source, post.place.name) == ("Owl for iPad", "Aarhus, DK")
    assert read.seen[ID].counts.reposts == 1204


def test_a_profile_of_2014_gives_old_tweets_their_time_and_no_false_count_of_replies():
    def count(action, number):
        return f"""<li class="ProfileTweet-action ProfileTweet-action--{action}">
          <button class="ProfileTweet-actionButton"><span data-tweet-stat-count="{number}">1,2 t.
          </span></button></li>"""

    tweet = f"""<div class="ProfileTweet js-stream-tweet" data-tweet-id="5001" data-user-id="11"
      data-screen-name="ada" data-name="Ada"><span class="js-short-timestamp"
      data-time="1175000000">27 Mar 2007</span><p class="ProfileTweet-text js-tweet-text">Old</p>
      <ul class="ProfileTweet-actionList">{count("reply", 0)}{count("retweet", 1234)}</ul></div>"""
    seen = Read(web_page(tweet)).seen[5001]
    assert (seen.post.text, seen.post.created_at) == ("Old", 1175000000)
    assert (seen.counts.replies, seen.counts.reposts, seen.counts.likes) == (None, 1234, None)


def test_counts_and_place_of_2019():
    def count(action, number):
        return f"""<span class="ProfileTweet-action--{action} u-hiddenVisually">
          <span data-tweet-stat-count="{number}">1.7K</span></span>"""

    inside = f"""<a class="js-geo-pivot-link"> <span>Cork, Ireland</span> </a>
      <div class="ProfileTweet-actionCountList">
      {count("reply", 0)}{count("retweet", 1664)}{count("favorite", 7)}</div>
      <button class="ProfileTweet-actionButton"><div>Like</div></button>"""
    seen = Read(web_page(page_tweet(inside=inside))).seen[ID]
    assert (seen.counts.replies, seen.counts.reposts, seen.counts.likes) == (0, 1664, 7)
    assert seen.post.place.name == "Cork, Ireland"


def test_a_card_gives_its_link_if_the_text_does_not():
    card = '<div class="card2"><div data-card-url="https://t.co/card"></div></div>'
    post = only(page_tweet(inside=card, card2_type="promo_website"))
    assert [each.url for each in post.links] == ["https://t.co/card"]
    assert post.transcription.lacks == ("links",)


def test_only_exact_counts_are_numbers():
    exact = ["1234567", "1,234,567", "1.234.567", "1\u00a0234\u00a0567", "12,34,567", "١٢٣٤٥٦٧"]
    rounded = ["1.2K", "1,2 t.", "12K", "1.2", "1,23 mil", "1.2万", "", "-1"]
    assert [exact_count(each) for each in exact] == [1234567] * len(exact)
    assert [exact_count(each) for each in rounded] == [None] * len(rounded)


@pytest.mark.parametrize(("href", "more"), [("/ada", {"retweeter": "ada"}), ("/bob", {})])
def test_a_retweet_has_its_own_id_and_author(href, more):
    context = f'<span class="js-retweet-text"><a href="{href}" data-user-id="11">Ada</a></span>'
    tweet = page_tweet(handle="bob", user_id=12, retweet_id=ID + 2**32, inside=context, **more)
    read = Read(profile_page([tweet]))
    retweet = read.seen[ID + 2**32]
    assert read.direct == [ID + 2**32]
    assert (retweet.author.handle, retweet.post.repost_of) == ("ada", str(ID))
    assert retweet.post.created_at > read.posts[ID].created_at
    assert read.seen[ID].author.handle == "bob"


def quote(text, badges=""):
    return f"""<div class="QuoteTweet"><div class="QuoteTweet-innerContainer"
      data-item-id="{ID - 1}" data-screen-name="bob" data-user-id="12">
      <div data-image-url="{PHOTO}"></div>
      <b class="QuoteTweet-fullname">Bob <span class="Emoji Emoji--forLinks">&nbsp;</span><span
      class="visuallyhidden">🦉</span></b>{badges}
      <div class="QuoteTweet-text tweet-text">{text}<span
      class="twitter-timeline-link u-hidden">pic.twitter.com/pic</span></div></div></div>"""


def test_a_quote_keeps_its_own_text_picture_and_lock():
    hidden = link(f"https://twitter.com/bob/status/{ID - 1}", classes="u-hidden")
    inside = quote("Wise", '<span class="Icon Icon--protected"></span>')
    read = Read(web_page(page_tweet(html=f"So true{hidden}", inside=inside)))
    post, quoted = read.posts[ID], read.seen[ID - 1]
    assert (post.text, post.quote_of, post.media) == ("So true https://t.co/abc", str(ID - 1), ())
    assert (quoted.post.text, quoted.post.media[0].url) == ("Wise https://t.co/pic", PHOTO)
    assert (quoted.direct, quoted.author.name, quoted.author.protected) == (False, "Bob 🦉", True)
    assert not read.accounts["ada"].account.protected
    assert "counts" in quoted.post.transcription.lacks


def test_a_cut_quote_says_so_and_a_missing_one_is_named():
    cut = quote("word " * 27 + "…").replace("pic.twitter.com/pic", "")
    assert Read(web_page(page_tweet(inside=cut))).posts[ID - 1].truncated
    hidden = link(f"https://twitter.com/bob/status/{ID - 1}", classes="u-hidden")
    gone = '<div class="QuoteTweet QuoteTweet--unavailable">This Tweet is unavailable.</div>'
    read = Read(web_page(page_tweet(html=f"Hm{hidden}", inside=gone)))
    assert [post.quote_of for post in read.posts.values()] == [str(ID - 1)]


def test_a_reply_gets_back_its_addressees_but_no_guessed_parent():
    tweet = page_tweet(
        html=f"Ask {mention('eve')}",
        inside=replying_to("bob", "carl"),  # and 1 other
        conversation_id=ID - 9,
        mentions="bob carl dora eve",
        reply_to_users_json="[]",
    )
    post = only(tweet)
    assert post.text == "@bob @carl @dora Ask @eve"
    assert (post.reply_to, post.reply_to_handle, post.reply_to_account_id) == (None, "bob", "103")
    assert (post.conversation_id, post.transcription.lacks) == (str(ID - 9), ("reply",))


def test_ancestors_are_a_chain_that_a_missing_tweet_breaks():
    above = [reply(-5, "bob"), reply(-4, "ada", "bob"), GONE, reply(-2, "ada"), reply(-1, "ada")]
    read = Read(status_page(above=above))
    assert read.parents == {0: -1, -1: -2, -2: None, -4: -5, -5: None}
    assert (read.direct[0], read.posts[ID - 2].transcription.lacks) == (ID, ("reply",))


def test_a_missing_parent_is_named_if_the_page_states_it():
    body = status_page(above=[reply(-5, "ada"), GONE])
    assert Read(body).parents[0] is None
    stated = f'<div data-replied-tweet-id="{ID - 1}"></div><ol>'.encode()
    assert Read(body.replace(b"<ol>", stated, 1)).parents[0] == -1


def test_replies_since_2016_come_in_chains():
    withheld = page_tweet(ID + 6, "This Tweet has been withheld", classes="withheld-tweet")
    branches = [
        branch(reply(1, "bob", "ada"), reply(2, "ada", "bob")),
        GONE,
        branch(GONE, reply(3, "bob", "ada")),
        branch(reply(4, "bob", inside=replying_to("carl", "ada"))),
        branch(reply(5, "bob", "ada"), withheld, reply(7, "bob")),
    ]
    expected = {0: None, 1: 0, 2: 1, 3: None, 4: None, 5: 0, 7: None}
    assert Read(with_replies("".join(branches))).parents == expected
    later = json.dumps({"descendants": {"items_html": branches[0]}}).encode()
    assert Read(later).parents == {1: None, 2: 1}


def test_a_flat_list_of_replies_gives_only_the_parents_that_are_certain():
    replies = [
        reply(1, "bob", "ada"),
        reply(2, "ada", "bob"),  # or it answers her own tweet
        reply(3, "carl", "ada"),  # which of her two?
        reply(4, "dorthe", "carl"),
        reply(5, "eveline", "gone"),
    ]
    read = Read(with_replies(stream_items(replies)))
    assert read.parents == {0: None, 1: 0, 2: None, 3: None, 4: 3, 5: None}


def test_a_conversation_opened_inside_a_tweet_is_kept_apart():
    inner = page_tweet(ID + 1, "Inner", handle="bob", user_id=12, photo=PHOTO, protected=True)
    copy = page_tweet(text="A copy for scripts")
    read = Read(web_page(page_tweet(html=link("https://example.org/"), inside=copy + inner)))
    assert (read.posts[ID].text, read.posts[ID].media) == ("https://t.co/abc", ())
    assert read.direct == [ID, ID + 1]
    assert not read.accounts["ada"].account.protected


@pytest.mark.parametrize(
    "body",
    [
        status_page(protected=True),
        status_page(inside='<span class="Icon Icon--protected"></span>'),
        status_page(inside='<i class="sm-lock"></i>'),
        status_page(inside='<div class="user-actions" data-protected="true"></div>'),
        profile_page([page_tweet()], protected=True),
        web_page(page_tweet(ID + 1, protected=True) + page_tweet()),
    ],
)
def test_any_sign_of_protection_reaches_the_tweet(body):
    assert Read(body).seen[ID].author.protected is True


def settings(**values):
    value = escape(json.dumps(values, separators=(",", ":")))
    return f'<input type="hidden" id="init-data" class="json-data" value="{value}">'.encode()


def test_nothing_of_the_viewer_is_transcribed():
    own = {"id_str": "11", "screen_name": "ada", "followers_count": 1234, "email": "SECRET"}
    own |= {"created_at": "Sun Feb 07 14:41:49 +0000 2010", "status": {"text": "SECRET"}}
    viewer = f"""<div class="DashboardProfileCard mini-profile" data-screen-name="SECRET">
      <a data-element-term="follower_stats" title="777 Followers"></a></div>
      <div class="js-account-summary" data-user-id="777">Who to follow: SECRET</div>
      <div class="DirectMessage"><p class="js-tweet-text tweet-text">SECRET</p>
      {quote("SECRET")}</div>
      <span class="Icon Icon--protected js-protected hidden"></span><textarea>SECRET</textarea>"""
    body = profile_page([page_tweet(you_follow="SECRET", my_retweet_id=777)], followers=1200)
    body = body.replace(b"<body>", f"<body>{viewer}".encode())
    read = Read(body + settings(screenName="SECRET", profile_user=own, more="x" * 40_000))
    assert b"SECRET" not in read.json
    assert b"777" not in read.json
    profile = read.accounts["ada"]
    assert (profile.direct, profile.counts.followers) == (True, 1234)
    assert (profile.account.created_at, profile.account.protected) == (1265553709, None)


def test_a_profile_of_2013_has_exact_counts_in_tooltips():
    header = f"""<div class="profile-card"><div class="profile-header-inner"
      data-background-image="url('https://si0.twimg.com/profile_banners/11/99/web')">
      <a class="profile-picture" href="https://si0.twimg.com/profile_images/5/a_400x400.png">
      <img src="Ada_files/a.png"></a>
      <div class="profile-card-inner" data-screen-name="ada" data-user-id="11">
      <h1 class="fullname">Ada
      <a class="verified-link"><span class="verified-large">Verified</span></a>
      </h1><p class="bio">Q&amp;A {link("https://example.org/ada")}</p><span class="location"> Lund
      </span><span class="url"><a href="http://t.co/x" title="http://ada.example/">ada.example</a>
      </span></div></div><ul><li><a data-element-term="follower_stats" title="12 345 følgere">
      <strong>12,3 t.</strong></a><li><a data-element-term="tweet_stats" title="10K">
      <strong>10K</strong></a>
      <li><a data-element-term="following_stats"><strong>1,002</strong></a></ul></div>"""
    read = Read(web_page(header))
    account, counts = read.accounts["ada"].account, read.accounts["ada"].counts
    assert (account.id, account.name, account.verified) == ("11", "Ada", True)
    assert (account.description, account.location) == ("Q&A https://t.co/abc", "Lund")
    assert account.links[0].url == "https://example.org/ada"
    assert account.website.url == "http://ada.example/"
    assert account.avatar == "https://si0.twimg.com/profile_images/5/a_normal.png"
    assert account.banner == "https://si0.twimg.com/profile_banners/11/99"
    assert (counts.followers, counts.following, counts.posts) == (12345, 1002, None)
    assert read.page.url == "https://twitter.com/ada"


def test_a_profile_of_2012_is_in_a_script_that_an_archive_rewrites():
    avatar = "https://si0.twimg.com/profile_images/5/a_normal.png"
    user = {"screen_name": "ada", "profile_image_url_https": f"/web/20120506070809/{avatar}"}
    body = f"""<div class="profile-card-inner" data-screen-name="ada" data-user-id="11"></div>
      <script>start({{"profile_user":{json.dumps(user | {"protected": True})}}})</script>"""
    account = Read(web_page(body)).accounts["ada"].account
    assert (account.avatar, account.protected) == (avatar, True)


def test_scrolling_gives_what_the_page_does():
    tweets = [page_tweet(), page_tweet(ID + 1, "Two")]
    expected = Read(web_page(stream_items(tweets))).json
    inner = json.dumps({"inner": json.loads(scrolled(tweets))}).encode()
    whole = json.dumps({"page": stream_items(tweets), "init_data": {}}).encode()
    for body in (scrolled(tweets), b"\xef\xbb\xbf" + inner, whole):
        assert Read(body, "text/javascript").json == expected


@pytest.mark.parametrize(
    "body",
    [
        login_wall(),
        b"",
        b"{",
        b'{"items_html": 5}',
        b'<p class="js-tweet-text">\xff',
    ],
)
def test_a_page_without_a_tweet_gives_nothing(body):
    page = transcribe(body, "text/html")
    assert (page.tweets, page.users) == ([], [])


def test_tweets_among_the_dialogs_are_not_cut_with_them():
    dialogs = f'<div class="gallery-overlay"></div>{page_tweet()}<div class="PermalinkOverlay">'
    assert Read(web_page(dialogs)).direct == [ID]


ARCHIVED = "https://web.archive.org/web/20010101000000/http://example.org/"
WOMBAT = '<script>__wm.wombat("http://twitter.com/ada/statuses/1","20190506070809");</script>'
TOOLBAR = """<form id="wmtb"><input id="wmtbURL" value="http://twitter.com/ada/statuses/1">
  <input name="date" value="20190506070809"></form>"""


@pytest.mark.parametrize(
    ("prefix", "place", "addition"),
    [
        ("https://web.archive.org/web/20190506070809", "<head>", WOMBAT + " " * 2000),
        ("/web/20190506070809", "<body>", TOOLBAR),
        ("//archive.example/wayback/20190506070809", "<body>", ""),
    ],
)
def test_a_rewritten_page_gives_the_same_tweets_and_tells_its_capture(prefix, place, addition):
    body = status_page(html=f"Blåbær {link(ARCHIVED)} {mention('bob')}{PICTURE_LINK}", photo=PHOTO)
    plain = Read(body)
    read = Read(rewritten(body, prefix).replace(place.encode(), (place + addition).encode()))
    assert (plain.posts[ID].links[0].url, plain.page.captured_at) == (ARCHIVED, None)
    assert read.json == plain.json
    assert read.page.captured_at == times.parse_iso("2019-05-06T07:08:09Z")
    assert read.page.url == ("http://twitter.com/ada/statuses/1" if addition else plain.page.url)


def test_a_page_that_a_browser_saved_tells_its_address_and_gives_no_local_paths():
    body = re.sub(
        r'src="[^"]*/', 'src="./Ada_files/', status_page(text="Blåbær", photo=PHOTO).decode()
    )
    comment = "<!-- saved from url=(0034)https://twitter.com/Ada/status/1?x -->"
    body = comment + body.replace("utf-8", "windows-1252")
    read = Read(body.encode("cp1252"))
    assert (read.page.url, read.posts[ID].text) == ("https://twitter.com/Ada/status/1?x", "Blåbær")
    assert b"_files" not in read.json


def test_a_page_that_is_cut_within_a_character_keeps_its_letters():
    assert Read(status_page(text="Blåbær") + "🙈".encode()[:2]).posts[ID].text == "Blåbær"


def early_entry(number, written):
    return f"""<li class="hentry"><span class="entry-content">Hi</span><a class="entry-date"
      href="/ada/status/{number}"><span class="published">{written}</span></a></li>"""


@pytest.mark.parametrize(
    ("number", "written", "expected"),
    [
        (20, "12:50 PM Mar 21st, 2006", "2006-03-21T20:50:00Z"),
        (1_000_000_000, "9:00 PM Nov 11th", "2008-11-12T05:00:00Z"),
        (1_450_000_000, "3:14 PM Apr 5th", "2009-04-05T22:14:00Z"),
        (7_500_000_000, "1:00 AM Jan 8th", "2010-01-08T09:00:00Z"),
    ],
)
def test_a_written_time_is_pacific_and_is_not_taken_as_exact(number, written, expected):
    post = Read(web_page(early_entry(number, written))).posts[number]
    assert (times.iso(post.created_at), "time" in post.transcription.lacks) == (expected, True)


def test_old_tweets_on_later_pages_get_their_written_time_until_an_exact_one_is_seen():
    desktop = '<span class="metadata"><span>12:50 PM - 21 Mar 06</span></span>'
    mobile = '<div class="metadata"><a href="#">12:50 PM - 21 Mar 2006</a></div>'
    exact = Read(status_page(20, inside='<b data-time="1142974000"></b>')).posts[20]
    for page in (
        status_page(20, inside=desktop),
        web_page(mobile_tweet(20 - ID, "ada", "Hi", "main-tweet", mobile)),
    ):
        rough = Read(page).posts[20]
        assert times.iso(rough.created_at) == "2006-03-21T20:50:00Z"
        for merged in (merge(rough, exact), merge(exact, rough)):
            assert merged.created_at == 1142974000
            assert "time" not in merged.transcription.lacks


def test_a_tweet_that_cannot_be_dated_is_counted_as_unusable():
    page = web_page(early_entry(21, "2 hours ago") + early_entry(20, "12:50 PM Mar 21st, 2006"))
    contents = payloads.read(Read(page).json)
    assert ([each.post.id for each in contents.posts], contents.unusable) == (["20"], 1)


def test_a_timeline_of_2008():
    body = """<table id="timeline"><tr class="hentry" id="status_802">
      <td class="thumb vcard author"><a href="http://twitter.com/ada"><img alt="Ada L"
      class="photo fn" src="http://s3.example/profile_images/1/a_normal.jpg"></a></td>
      <td class="content"><img alt="Icon_red_lock" src="x_files/icon_red_lock.gif">
      <span class="entry-content">
        @<a href="/bob">bob</a> see
        <a href="http://example.org/a/long/path">http://example.org/a...</a> and
        <a href="http://twitter.com/ada/statuses/802">...</a></span>
      <span class="meta entry-meta"><a href="http://twitter.com/ada/statuses/802" rel="bookmark">
      <abbr class="published" title="2008-04-25T01:35:32+00:00">07:35 PM April 24, 2008</abbr></a>
      from <a href="http://app.example/">owlet</a>
      <a href="http://twitter.com/bob/statuses/801">in reply to bob</a></span></td></tr></table>"""
    seen = Read(web_page(body)).seen[802]
    post = seen.post
    assert (post.text, post.truncated) == ("@bob see http://example.org/a/long/path and", True)
    assert (times.iso(post.created_at), post.source) == ("2008-04-25T01:35:32Z", "owlet")
    assert (post.reply_to, post.mentions) == ("801", (Mention("bob"),))
    assert (seen.author.handle, seen.author.name, seen.author.protected) == ("ada", "Ada L", True)


def test_a_profile_of_2010():
    def entry(handle, number):
        return f"""<li class="hentry u-{handle} status" id="status_{number}">
          <span class="entry-content">Hi <a href="/search?q=%23owl">#owl</a></span>
          <span class="meta entry-meta"><a class="entry-date" href="/{handle}/status/{number}">
          <span class="published timestamp" data="{{time:'Mon Oct 19 15:30:29 +0000 2009'}}">8:30 AM
          </span></a><span>via web</span></span></li>"""

    head = """<meta content="ada" name="page-user-screen_name">
      <link rel="alternate" href="/statuses/user_timeline/11.rss">"""
    body = f"""<ol>{entry("ada", 901)}{entry("bob", 900)}</ol><ul class="about vcard entry-author">
      <li><span class="fn">Ada L</span><li id="bio"><span class="bio">Owls</span></ul>
      <span id="follower_count">28,935 </span>"""
    read = Read(web_page(body, head=head))
    post, profile = read.posts[901], read.accounts["ada"]
    assert (post.author_id, post.text, post.hashtags) == ("11", "Hi #owl", ("owl",))
    assert (times.iso(post.created_at), post.source) == ("2009-10-19T15:30:29Z", "web")
    assert read.seen[900].author.handle == "bob"
    assert (profile.direct, profile.account.description) == (True, "Owls")
    assert profile.counts.followers == 28935


def test_a_tweets_page_of_2008_names_it_only_by_its_buttons():
    body = """<div id="permalink"><div class="desc"><p>Just so</p><p class="meta">
      <abbr class="published" title="2008-04-25T01:35:32+00:00">then</abbr> from web
      <span id="status_actions_802"></span></p></div>
      <h2 class="thumb"><a href="http://twitter.com/ada">Ada</a></h2></div>"""
    read = Read(web_page(body))
    assert read.posts[802].text == "Just so"
    assert read.page.url == "https://twitter.com/ada/status/802"


def test_a_blog_is_not_a_timeline():
    body = """<div class="hentry"><p class="entry-content">Words</p>
      <a rel="bookmark" href="http://blog.example/ada/status/1100000000000000001">#</a></div>"""
    assert transcribe(web_page(body), "text/html").tweets == []


def mobile_tweet(number, handle, html, kind="tweet", more=""):
    href = f'href="/{handle}/status/{ID + number}?p=v"' if kind == "tweet" else ""
    return f"""<table class="{kind}" {href}><tr><td class="user-info">
      <strong class="fullname">{handle.title()}</strong><div class="username"><span>@</span>{handle}
      </div></td></tr><tr><td class="tweet-content">{more}<div class="tweet-text"
      data-id="{ID + number}"><div class="dir-ltr">  {html}\n</div></div></td></tr></table>"""


def test_a_thread_on_the_mobile_site():
    context = '<div class="tweet-reply-context username">To <a href="/{0}">@{0}</a></div>'.format
    photo = f'<div class="card-photo"><img src="{PHOTO}:small"></div>'
    video = f"""<a href="https://t.co/pic"
      data-url="https://twitter.com/carl/status/{ID + 1}/video/1">pic.twitter.com/pic</a>"""
    body = f"""<div class="timeline inreplytos">{mobile_tweet(-1, "bob", "First")}</div>
      {mobile_tweet(0, "ada", f"Look {PICTURE_LINK}", "main-tweet", context("bob") + photo)}
      <div class="timeline replies">{mobile_tweet(1, "carl", video, more=context("ada"))}</div>"""
    read = Read(web_page(body))
    assert read.parents == {0: -1, -1: None, 1: 0}
    post, answer = read.posts[ID], read.posts[ID + 1]
    assert (post.text, post.media[0].url) == ("@bob Look https://t.co/pic", PHOTO)
    assert (answer.media[0].type, answer.media[0].url) == ("video", None)
    assert answer.transcription.lacks == ("counts", "media", "place")
    assert read.page.url == f"https://twitter.com/ada/status/{ID}"


def test_a_profile_on_the_mobile_site():
    body = f"""<div class="profile"><table class="profile-details"><tr><td>
      <div class="fullname">Ada</div><span class="screen-name">ada</span>
      <div class="bio"><div class="dir-ltr">Owls</div></div><div class="url">
      <a data-url="owls.example/a/lo…" href="http://t.co/a">owls.example/a/lo…</a></div></td></tr></table>
      <table class="profile-stats"><tr><td class="stat"><div class="statnum">1,204</div></td>
      <td class="stat"><a href="/ada/followers"><div class="statnum">12K</div></a></td></tr></table>
      </div><div class="protected">Protected</div>{mobile_tweet(0, "ada", "Hush")}"""
    read = Read(web_page(body))
    profile = read.accounts["ada"]
    assert (profile.account.description, read.seen[ID].author.protected) == ("Owls", True)
    assert (profile.counts.posts, profile.counts.followers) == (1204, None)
    assert profile.account.website.url == "http://t.co/a"
