"""Pages since 2020, Nitter's pages, and oEmbed answers."""

import base64
import csv
import json
from urllib.parse import quote

import msgspec
import pytest

from some_replay import times
from some_replay.model import Link
from some_replay.networks import NETWORKS
from some_replay.networks.twitter.pages import transcribe
from tests.pages import web_page

TWITTER = NETWORKS["twitter"]
A, B, C, D, E, F = (str(1600000000000000001 + step * 10**10) for step in range(6))
SHORT, LONG = "https://t.co/link", "https://example.org/a/rather/long/path/to/a/page"
PICTURE = "https://pbs.twimg.com/media/Pic.jpg"
STILL = "https://pbs.twimg.com/ext_tw_video_thumb/77/pu/img/Poster.jpg"
FILM = "https://video.twimg.com/ext_tw_video/77/pu/vid/640x360/Hi.mp4?tag=12"
ARCHIVE = "https://archive.example/web/20230101000000/"
GROK = '<svg viewBox="0 0 33 32"></svg>'
AVATAR = "https://pbs.twimg.com/profile_images/1/face"


def contents(body):
    page = transcribe(body, "text/html")
    return TWITTER.read(msgspec.json.encode({"tweets": page.tweets, "users": page.users}))


def seen(body):
    return {each.post.id: each for each in contents(body).posts}


def parents(body):
    return {id: each.post.reply_to for id, each in seen(body).items()}


def media(sighting):
    return [(each.type, each.url) for each in sighting.post.media]


def names(by, badge=""):
    return f"""<div data-testid="User-Name"><div dir="ltr"><span>{by.title()} <img alt="🌸"></span>
      </div><div dir="ltr">{badge}</div><div dir="ltr"><span>@{by}</span></div></div>"""


def article(id, text="hi", by="ada", *, main=False, up=False, down=False, badge="", inside=""):
    return f"""<article class="r-1" data-testid="tweet" tabindex="{-int(main)}">
      {'<div class="r-m5arl1 r-u8s1d"></div>' * up}<img src="{AVATAR}_x96.jpg">
      {'<div class="r-m5arl1 r-16y2uox"></div>' * down}{names(by, badge)}
      <a href="/{by}/status/{id}"><time datetime="2022-12-06T05:00:00.000Z">5 t.</time></a>
      <div lang="da" data-testid="tweetText">{text}</div>{inside}</article>"""


def timeline(*cells, before="", head=""):
    listed = "".join(f'<div data-testid="cellInnerDiv">{each}</div>' for each in cells)
    return web_page(f"{before}<div>{listed}</div>", head=head)


def photo(by, id, name="Pic"):
    return f"""<a href="/{by}/status/{id}/photo/1"><div data-testid="tweetPhoto">
      <div style='background-image: url("https://pbs.twimg.com/media/{name}?format=webp&name=small")'></div>
      <img alt="Billede" src="./saved_files/{name}"></div></a>"""


def quote_box(by, inside="", badge=""):
    return f"""<div role="link">{names(by, badge)}<time datetime="2022-12-06T04:00:00.000Z"></time>
      <div lang="en" data-testid="tweetText">quoted</div>{inside}</div>"""


def test_drawn_tweet_has_its_text_links_media_and_exact_counts_in_any_language():
    text = f"""<span>1 &lt; 2 </span><img alt="🎉"> <a href="/tag">#tag</a> <a href="{SHORT}"
      ><span aria-hidden="true">https://</span>example.org/a<span aria-hidden="true"
      >/rather/long/path/to/a/page</span><span aria-hidden="true">…</span></a>"""
    inside = f"""{photo("ada", A)}<div data-testid="videoPlayer">
      <video poster="{STILL}" src="blob:https://x.com/1"></video><img src="{STILL}"></div>
      <div role="group"><button data-testid="reply" aria-label="12 件の返信。返信する">12</button>
      <button data-testid="retweet" aria-label="12K reposts">12K</button>
      <button data-testid="unlike" aria-label="12345 Synes godt om">12,3 t.</button>
      <a href="/ada/status/{A}/analytics" aria-label="1 234 567 vues">1 M</a></div>"""
    (each,) = seen(timeline(article(A, text, inside=inside))).values()
    post, counts = each.post, each.counts
    assert (post.id, post.text, post.hashtags, post.lang) == (
        A,
        f"1 < 2 🎉 #tag {SHORT}",
        ("tag",),
        "da",
    )
    assert post.links == (Link(SHORT, LONG, "example.org/a…"),)
    assert media(each) == [("photo", PICTURE), ("video", STILL)]
    assert (counts.replies, counts.reposts, counts.likes, counts.views) == (
        12,
        None,
        12345,
        1234567,
    )
    assert (each.author.name, each.author.avatar) == ("Ada 🌸", f"{AVATAR}_normal.jpg")
    assert post.transcription.lacks == ("media", "place", "profile", "reply")


def test_drawn_replies_get_only_the_parents_that_the_layout_shows():
    cells = [article(A), article(B, main=True), article(C, down=True), article(D, up=True)]
    page = timeline(*cells, "", article(E), "<h2>Opdag mere</h2>", article(F))
    assert parents(page) == {A: None, B: A, C: B, D: C, E: B, F: None}
    assert transcribe(page, "").url == f"https://twitter.com/ada/status/{B}"
    gone = "<article>Dette opslag er slettet.</article>"
    gaps = timeline(
        article(A), gone, article(B, main=True), article(C, down=True), "…", article(D, up=True)
    )
    assert parents(gaps) == {A: None, B: None, C: B, D: None}
    assert parents(timeline(article(A), article(B, down=True), article(C))) == {
        A: None,
        B: None,
        C: B,
    }


def test_drawn_quote_is_a_post_only_if_the_page_has_its_id():
    lock = '<svg data-testid="icon-lock"></svg>'
    found = seen(
        timeline(
            article(B, "mine", inside=quote_box("bo", photo("bo", A), lock)),
            article(C, "", inside=quote_box("bo")),
        )
    )
    assert {id: (s.post.text, s.post.quote_of, media(s)) for id, s in found.items()} == {
        A: ("quoted", None, [("photo", PICTURE)]),
        B: ("mine", A, []),
        C: ("", None, []),
    }
    assert (found[A].author.protected, found[B].author.protected) == (True, None)
    assert "quote" in found[C].post.transcription.lacks


@pytest.mark.parametrize(
    ("text", "inside", "kept"),
    [
        (
            "A beginning",
            '<button data-testid="tweet-text-show-more-link">Vis</button>',
            "A beginning",
        ),
        ("Grok's words", '<button aria-label="Show original"></button>', ""),
        ("Groks ord", f"<div>{GROK}<span>Oversat fra engelsk</span></div>", ""),
        ("<font>The browser's words</font>", "", ""),
    ],
)
def test_cut_or_translated_text_is_not_taken_as_whole(text, inside, kept):
    post = seen(timeline(article(A, text, inside=inside)))[A].post
    assert (post.text, post.truncated) == (kept, True)


def test_offer_to_translate_and_a_note_are_no_text():
    offer = (
        f"<button>{GROK}<span></span></button><div>{GROK}<button>Vis oversættelse</button></div>"
    )
    note = '<div data-testid="birdwatch-pivot"><div lang="en">Readers added</div></div>'
    wordless = article(B, inside=note).replace('lang="da" data-testid="tweetText"', "")
    found = seen(timeline(article(A, inside=offer), wordless))
    assert [(each.post.text, each.post.truncated) for each in found.values()] == [
        ("hi", False),
        ("", False),
    ]


def button(name, label="", disabled=False):
    state = 'aria-disabled="true"' * disabled
    return f'<button data-testid="{name}" aria-label="{label}" {state}></button>'


def test_count_of_retweets_is_taken_only_where_it_has_no_quotes_in_it():
    listed = f'<a href="/ada/status/{C}/retweets"><div><span>1,204</span></div> <b>Retweets</b></a>'
    cells = {A: button("retweet", "5 reposts"), B: button("retweet", "0 reposts"), C: listed}
    found = seen(timeline(*(article(id, inside=each) for id, each in cells.items())))
    assert [each.counts.reposts for each in found.values()] == [None, 0, 1204]


def for_few(page):
    return {mark.id for each in contents(page).notices for mark in each.marks}


def test_posts_for_a_circle_or_for_subscribers_are_marked_with_their_replies():
    circle = '<svg><path d="M14 6c0 2 10 11zm13.759-3.83c-.355-.69z"></path></svg>'
    no_retweet, lock = button("retweet", disabled=True), '<svg data-testid="icon-lock"></svg>'
    page = timeline(
        article(A, inside=circle, down=True),
        article(B, by="bo", up=True),
        article(C, badge='<svg data-testid="icon-subscriber"></svg>'),
        article(D, inside=no_retweet + button("like")),
        article(E, inside=no_retweet + button("like", disabled=True)),
        article(F, by="cy", badge=lock, inside=no_retweet),
    )
    assert for_few(page) == {A, B, C, D}
    tweets = {id: {"full_text": "hi", "user": "101"} for id in (A, B, C)}
    tweets[A]["trusted_friends_info"] = {"screen_name": "ada"}
    state = with_state(tweets, {"101": {"screen_name": "ada"}})
    assert for_few(timeline(article(B, inside=circle), before=state)) == {A, B}


def test_indents_of_a_tidied_file_are_no_part_of_a_text():
    parts = ["", "<span>one\ntwo </span>", '<div><a href="/bo">@bo</a></div>', "<span>!</span>"]
    assert seen(timeline(article(A, f"\n{' ' * 30}".join(parts))))[A].post.text == "one\ntwo @bo!"


def test_tweet_of_2020_is_read_without_test_ids_or_a_time():
    page = web_page(f"""<article role="article"><div data-testid="tweet">
      <a href="/cy"><span>Cy Retweeted</span></a><a href="/ada"><div><div><span>Ada</span>
      <svg aria-label="Compte protégé"><path d="M19.75 7.31h-1.88c0 0"></path></svg></div>
      <div><span>@ada</span></div></div></a></div>
      <div>En réponse à <a href="/bo"><span>@bo</span></a></div>
      <div lang="fr">oui <a href="/ada/status/{A}">twitter.com/ada/status…</a></div>
      <a href="/ada/status/{B}">5:00</a></article>""")
    ((id, each),) = seen(page).items()
    assert (id, each.author.name, each.author.protected) == (B, "Ada", True)
    assert (each.post.reply_to, each.post.reply_to_handle) == (None, "bo")


def described(handle, **fields):
    counter = {"name": "Follows", "userInteractionCount": 12345}
    person = {
        "identifier": "101",
        "url": f"https://x.com/{handle}",
        "interactionStatistic": [counter],
    }
    page = {"@type": "ProfilePage", "mainEntity": {"additionalName": handle, **person, **fields}}
    return f'<script type="application/ld+json">{json.dumps(page)}</script>'


HEADER = f"""<header><div data-testid="SideNav_AccountSwitcher_Button"><span>Vi Ewer</span>
  <span>@viewer</span></div></header><main><div><div><div data-testid="UserName"><span>Ada</span>
  <svg data-testid="icon-lock"></svg><span>@ada</span><span>Følger dig</span></div>
  <div><div data-testid="UserDescription">Knows <span><a href="/bo">@bo</a></span></div></div>
  <div><div data-testid="UserProfileHeader_Items"><span data-testid="UserLocation">Havn</span>
  <a href="{SHORT}">example.org</a></div></div><span>12,3 t.</span></div></div></main>"""


@pytest.mark.parametrize(("about", "followers"), [("Ada", 12345), ("visited_before", None)])
def test_drawn_profile_is_joined_to_its_structured_data_and_its_tweets(about, followers):
    page = timeline(article(A), article(B, by="bo"), before=HEADER, head=described(about))
    (profile,) = (each for each in contents(page).accounts if each.direct)
    account, authors = profile.account, [each.author for each in seen(page).values()]
    assert (account.name, account.description, account.location) == ("Ada", "Knows @bo", "Havn")
    assert (account.website.url, profile.counts.followers) == ("http://example.org", followers)
    assert [(each.id == account.id, each.protected) for each in authors] == [
        (True, True),
        (False, None),
    ]
    assert "viewer" not in repr(transcribe(page, ""))


def test_profile_of_2020_is_found_by_its_details():
    page = web_page(HEADER.replace(' data-testid="UserName"', ""))
    (account,) = (each.account for each in contents(page).accounts)
    assert (account.handle, account.name, account.protected) == ("ada", "Ada", True)


def with_state(tweets, users, **session):
    held = {"tweets": {"entities": tweets}, "users": {"entities": users}}
    state = {"entities": held, "featureSwitch": {"session": {}}, "session": session}
    return f"<script>window.__INITIAL_STATE__={msgspec.json.encode(state).decode()};</script>"


def test_state_gives_its_tweets_and_nothing_of_the_viewer():
    users = {"101": {"screen_name": "ada", "blocked_by": "viewer"}, "9": {"screen_name": "viewer"}}
    tweets = {A: {"full_text": "first", "user": "101"}}
    tweets[B] = {"full_text": "see", "user": "101", "quoted_status": A, "favorited": "by viewer"}
    page = timeline(article(B), article(C), before=with_state(tweets, users, user_id="9"))
    found = seen(page)
    assert {id: each.direct for id, each in found.items()} == {A: False, B: True, C: True}
    assert (found[B].post.text, found[B].post.quote_of, found[B].author.id) == ("see", A, "101")
    assert "viewer" not in repr(transcribe(page, ""))


def test_only_user_in_a_state_is_a_profile_unless_someone_is_logged_in():
    users = {"101": {"screen_name": "ada"}}
    assert len(transcribe(web_page(with_state({}, users)), "").users) == 1
    assert transcribe(web_page(with_state({}, users, user_id="101")), "").users == []


def item(kind, inside="", prop="hasPart", **properties):
    metas = "".join(f'<meta itemprop="{k}" content="{v}">' for k, v in properties.items())
    return f'<div itemprop="{prop}" itemtype="https://schema.org/{kind}">{metas}{inside}</div>'


def posting(id, inside="", handle="additionalName", **properties):
    author = item("Person", prop="author", identifier="101", **{handle: "ada"})
    likes = item(
        "InteractionCounter", "", "interactionStatistic", name="Likes", userInteractionCount=12345
    )
    url = f"https://twitter.com/ada/status/{id}"
    return item("SocialMediaPosting", author + likes + inside, **{"url": url, **properties})


def test_microdata_gives_ids_of_author_parent_and_quote():
    links = {
        "isPartOf": f"https://x.com/cy/status/{B}",
        "isBasedOn": f"https://x.com/bo/status/{A}",
    }
    found = seen(web_page(posting(C, article(C, "mine", inside=quote_box("bo")), **links)))
    post = found[C].post
    assert (post.text, post.author_id, post.reply_to, post.quote_of) == ("mine", "101", B, A)
    assert (found[C].counts.likes, found[A].post.text, found[A].author.handle) == (
        12345,
        "quoted",
        "bo",
    )


def test_microdata_is_given_no_text_that_is_not_its_own():
    found = seen(web_page(posting(B, article(A, "bo's", "bo")) + posting(C)))
    shown = {id: (s.author.handle, s.post.text, s.post.truncated) for id, s in found.items()}
    assert shown == {A: ("bo", "bo's", False), C: ("ada", "", True)}


def test_microdata_of_2026_has_the_text_and_media_and_nests_its_quote():
    quoted = posting(A, f'<img src="{PICTURE}">', "alternateName", prop="citation", text="first")
    film = item("VideoObject", prop="video", contentUrl=FILM, thumbnailUrl=STILL)
    found = seen(
        web_page(posting(B, f"{film}<div>{quoted}</div>", "alternateName", text="A &amp; #b"))
    )
    assert (found[B].post.text, found[B].post.hashtags, found[B].post.quote_of) == (
        "A & #b",
        ("b",),
        A,
    )
    assert (media(found[B]), media(found[A])) == ([("video", FILM)], [("photo", PICTURE)])
    assert not found[A].direct


def nitter_header(id, by, title=""):
    return f"""<a class="fullname" title="{by.title()}"></a>
      <span class="tweet-date"><a href="/{by}/status/{id}#m" title="{title}">5h</a></span>"""


def nitter_item(id, text="hi", by="ada", to=None, inside="", title=""):
    replying = f'<div class="replying-to">Replying to <a href="/{to}">@{to}</a></div>' if to else ""
    return f"""<div class="timeline-item"><div class="tweet-body">{nitter_header(id, by, title)}
      {replying}<div class="tweet-content">{text}</div>{inside}</div></div>"""


def nitter_page(body):
    return web_page(body, head='<link rel="search" href="https://birds.example/opensearch">')


def encoded(url):
    return base64.urlsafe_b64encode(url.encode()).decode()


@pytest.mark.parametrize(
    "href",
    [
        "/pic/media%2FPic.jpg%3Fname%3Dorig",
        "/pic/orig/media%2FPic.jpg",
        f"/pic/{quote(PICTURE, safe='')}",
        f"/pic/orig/enc/{encoded('media/Pic.jpg?name=small&format=webp')}",
        "/web/20230101000000/https://birds.example/pic/pbs.twimg.com%2Fmedia%2FPic.jpg",
        f"{PICTURE}?name=orig",
    ],
)
def test_nitters_media_get_twitters_urls(href):
    inside = f"""<div class="attachment"><a class="still-image" href="{href}"></a></div>
      <div class="attachment"><video poster="/pic/{quote(STILL[22:], safe="")}%3Asmall">
      <source src="/video/enc/0123456789ABC/{encoded(FILM)}"></video></div>"""
    each = seen(nitter_page(nitter_item(A, inside=inside)))[A]
    assert media(each) == [("photo", PICTURE), ("video", FILM)]


@pytest.mark.parametrize(
    ("href", "target"),
    [
        (LONG, LONG),
        (f"{ARCHIVE}{LONG}", f"{ARCHIVE}{LONG}"),
        ("https://birds.example/bo/status/5", "https://twitter.com/bo/status/5"),
        ("https://nitter.net/t.co/link", SHORT),
        ("https://piped.video/watch?v=abcdefghijk", "https://www.youtube.com/watch?v=abcdefghijk"),
        ("https://invidio.us/abcdefghijk?t=1", "https://youtu.be/abcdefghijk?t=1"),
        ("https://teddit.net/r/birds", "https://www.reddit.com/r/birds"),
        ("https://xcancel.com/bo", "https://xcancel.com/bo"),
        ("https://pipedream.example/watch?v=1", "https://pipedream.example/watch?v=1"),
    ],
)
def test_nitters_links_lead_where_the_authors_did(href, target):
    post = seen(nitter_page(nitter_item(A, f'see <a href="{href}">cut…</a>')))[A].post
    assert [link.url for link in post.links] == [target]
    assert target.endswith(post.text.removeprefix("see "))


def test_nitter_label_that_is_still_as_it_was_cut_shows_the_authors_own_link():
    url = "https://nitter.net/bo/status/1600000000000000001"
    text = f'<a href="{url}">{url[8:36]}…</a> <a href="{url}">{url[8:35]}…</a>'
    links = seen(nitter_page(nitter_item(A, text)))[A].post.links
    assert [link.url for link in links] == [url, url.replace("nitter.net", "twitter.com")]


def test_archived_nitter_page_gives_the_original_links():
    page = nitter_page(nitter_item(A, '<a href="https://birds.example/bo">birds.example/bo</a>'))
    post = seen(page.replace(b'"https://', f'"{ARCHIVE}https://'.encode()))[A].post
    assert [link.url for link in post.links] == ["https://twitter.com/bo"]


def test_nitter_tweet_has_its_counts_place_poll_and_quote():
    def count(icon, number):
        return (
            f'<span class="tweet-stat"><div><span class="icon-{icon}"></span>{number}</div></span>'
        )

    inside = f"""<span class="poll-choice-option">Yes</span><div class="quote">
      {nitter_header(20, "bo", "Mar 21, 2006 · 8:50 PM UTC")}<span class="icon-lock"></span>
      <div class="quote-text">first</div></div>
      {count("comment", "")}{count("retweet", " 1.2K")}
      {count("heart", " 12,345")}{count("views", "")}"""
    text = 'here<span class="tweet-geo"> – at <a href="/search">Havn</a></span>'
    found = seen(nitter_page(nitter_item(A, text, inside=inside)))
    post, counts = found[A].post, found[A].counts
    assert (post.text, post.place.name, post.poll.options, post.quote_of) == (
        "here",
        "Havn",
        ("Yes",),
        "20",
    )
    assert (counts.replies, counts.reposts, counts.likes, counts.views) == (0, None, 12345, None)
    assert times.iso(found["20"].post.created_at) == "2006-03-21T20:50:00Z"
    assert (found["20"].author.protected, found[A].author.protected) == (True, None)


def test_nitter_thread_links_replies_but_not_across_gaps():
    gone = '<div class="timeline-item unavailable"></div>'
    page = nitter_page(f"""<div class="main-thread">{nitter_item(A)}
      <div class="main-tweet">{nitter_item(B)}</div></div><div class="replies">
      <div class="reply">{nitter_item(C, by="bo", to="ada")}{nitter_item(D)}
      {gone}{nitter_item(E)}</div>
      <div class="reply">{nitter_item(F, by="unrelated")}</div></div>""")
    assert parents(page) == {A: None, B: A, C: B, D: C, E: None, F: None}
    lacking = {id for id, each in seen(page).items() if "reply" in each.post.transcription.lacks}
    assert lacking == {E, F}


def oembed(id, attributes=""):
    html = f"""<blockquote class="twitter-tweet"{attributes}><p lang="en">A &amp; B<br><a
      href="/hashtag/tag">#tag</a> <a href="{SHORT}">{SHORT}</a></p>&mdash; Ada (Q) (@ada) <a
      href="https://twitter.com/ada/status/{id}?ref_src=x">March 21, 2006</a></blockquote>"""
    return json.dumps({"author_url": "https://twitter.com/ada", "html": html}).encode()


def test_oembed_answer_is_a_post_as_a_capture_and_as_a_line():
    (each,) = contents(oembed(A)).posts
    assert (each.post.id, each.post.text, each.author.name) == (
        A,
        f"A & B\n#tag {SHORT}",
        "Ada (Q)",
    )
    assert times.iso(each.post.created_at).startswith("2022-12-06")
    assert TWITTER.split(oembed(A))[0].posts == [each]
    old = seen(oembed(20, ' data-in-reply-to="19"'))["20"].post
    assert (times.iso(old.created_at), old.reply_to) == ("2006-03-21T00:00:00Z", "19")
    assert "time" in old.transcription.lacks


@pytest.mark.parametrize(
    "body",
    [
        f"<h1>News</h1>{json.loads(oembed(A))['html']}",
        posting(A, text="hi", url=f"https://blog.example/ada/status/{A}"),
        described("ada", url="https://blog.example/ada"),
        f"<article><a href='/ada/status/{A}'><time></time></a></article>",
    ],
)
def test_other_sites_markup_gives_nothing(body):
    page = transcribe(web_page(body), "text/html")
    assert (page.tweets, page.users) == ([], [])


@pytest.mark.parametrize("name", ["2022-microdata", "2026-status", "nitter-profile"])
def test_real_page_gives_its_posts(corpus, name):
    with (corpus / "SAMPLES.tsv").open() as file:
        (row,) = (r for r in csv.DictReader(file, delimiter="\t") if name in r["file"])
    found = seen((corpus / row["file"]).read_bytes())
    sample = found[row["post_id"]]
    assert sum(each.direct for each in found.values()) == int(row["posts"])
    assert (sample.author.handle, times.iso(sample.post.created_at)) == (row["handle"], row["date"])
    assert row["text_fragment"] in " ".join(sample.post.text.split())
