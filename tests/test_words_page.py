"""Top words, phrases and emoji, keywords and contexts: in Python, as commands and as a page."""

import json
import random
from itertools import count

import pytest
from msgspec import structs

import some_replay
from some_replay.analysis import word_index
from some_replay.errors import UserError
from tests.builders import BO, jsonl, tweet, url_of
from tests.driving import words as text_of


@pytest.fixture(scope="module")
def holding(tmp_path_factory):
    """Makes a collection of tweets, or of English texts, in this process."""
    root, numbers = tmp_path_factory.mktemp("words"), count()
    with some_replay.open(root) as opened:

        def make(*posts):
            name = f"c{next(numbers)}"
            path = root / f"{name}.jsonl"
            path.write_bytes(jsonl(*(tweet(p) if isinstance(p, str) else p for p in posts)))
            opened.add(name, [path])
            return opened[name]

        yield make


def listed(collection, rows):
    """Each row's count by its value, once its query is seen to find so many."""
    assert [collection.count(row.query) for row in rows] == [row.count for row in rows]
    return {row.value: row.count for row in rows}


def top(collection, kind, query="", most=50):
    return listed(collection, collection.stats(kind, query, most))


def test_words_are_counted_by_post_and_spelled_as_posts_do(holding):
    collection = holding(
        "RT @harbourwatch: The café, the café! https://news.example/story",
        "Café in Aarhus? I don't know, @harbourwatch https://news.example/story",
        "a cafe in #Aarhus 2021 see news.example/story",
        "that café",
    )
    assert top(collection, "words") == {"café": 4, "Aarhus": 2, "know": 1, "see": 1}


def test_stop_words_and_letters_are_those_of_each_posts_language(holding):
    collection = holding(
        tweet("die Fähre war bad", lang="de"),
        tweet("war will die", lang="en"),
        tweet("og en båd", lang="da"),
        tweet("og bad", lang="und"),
        *(tweet("og", lang="da") for _ in range(5)),
        tweet("Instagram ALTIN", lang="tr"),
        tweet("في المدرسة", lang="ar"),
        tweet("المدرسة و مدرسة", lang="ar"),
    )
    assert top(collection, "words") == {
        **{"bad": 2, "المدرسة": 2, "Fähre": 1, "war": 1, "will": 1, "die": 1, "båd": 1},
        **{"Instagram": 1, "ALTIN": 1},
    }


def test_english_stop_words_count_only_where_they_are_not_english(holding):
    collection = holding(
        *("we won", "Won!", "it won't", "let’s", "let them", "I haven't", "don't"),
        tweet("voilà: the and with", lang="fr"),
        tweet("le but", lang="fr"),
    )
    assert top(collection, "words") == {"won": 2, "let": 1, "voilà": 1, "but": 1}


def test_phrases_stay_within_a_clause_and_are_joined_where_they_only_occur_together(holding):
    collection = holding(
        "Night ferry late. Storm again #alpha #beta",
        "the night ferry is gone, late. Storm #alpha #beta",
        "night, ferry",
        "save the old harbour bridge now; vote by mail",
        "we save the old harbour bridge, or vote by mail",
        "gulls",
        "gulls",
    )
    expected = {"night ferry": 3, "save the old harbour bridge": 2, "vote by mail": 2}
    assert top(collection, "phrases") == expected


def test_emoji_are_whole_and_without_skin_tones(holding):
    collection = holding("👍🏽👍 🇩🇰🇸🇪", "👍🏿 🏳️‍🌈 1️⃣ ❤", "👨‍👩‍👧 ✌🏼 ‼️ 🇩")
    once = dict.fromkeys(["🇩🇰", "🇸🇪", "🏳️‍🌈", "1️⃣", "❤️", "👨‍👩‍👧", "✌️", "‼️"], 1)
    assert top(collection, "emoji") == {"👍": 2, **once}
    assert top(collection, "words") == top(collection, "phrases") == {}


def test_chinese_and_japanese_are_split_by_a_dictionary(holding, monkeypatch):
    collection = holding(
        tweet("我们讨论气候变化", lang="zh"),
        tweet("气候变化，北京", lang="zh"),
        tweet("フェリーが港に到着しています", lang="ja"),
    )
    expected = {"气候": 2, "变化": 2, "讨论": 1, "北京": 1, "フェリー": 1, "到着": 1}
    assert top(collection, "words") == expected
    assert top(collection, "phrases") == {"气候变化": 2}
    monkeypatch.setattr(word_index, "MOST_SEGMENTED", 2)
    assert collection.words().sampled == ["words", "phrases"]


def test_a_retweeted_text_counts_once_unless_retweets_are_asked_for(holding):
    original = tweet("viral")
    collection = holding(*(tweet(by=BO, retweet_of=original) for _ in range(3)), "quiet")
    assert listed(collection, collection.words().words) == {"quiet": 1, "viral": 1}
    with_retweets = listed(collection, collection.words(retweets=True).words)
    assert with_retweets == top(collection, "words") == {"viral": 3, "quiet": 1}
    assert [collection.contexts("viral", retweets=r).posts for r in (False, True)] == [1, 3]


@pytest.fixture(scope="module")
def debate(holding):
    chance, common = random.Random(1), ["harbour", "town", "week", "people"]
    texts = [f"#bridge toll {chance.choice(common)} {'concrete' * (n < 8)}" for n in range(40)]
    texts += [f"{chance.choice(common)} {'toll' * (n < 10)}" for n in range(160)]
    # Samples go by ids, so these must not depend on the tests that ran before.
    return holding(*(tweet(text, id=10**18 + n) for n, text in enumerate(texts)))


def test_keywords_are_what_a_query_has_more_of_than_the_rest(debate):
    found = debate.keywords("#bridge")
    figures = [
        (r.value, r.count, r.rest_count, r.log_likelihood, r.log_ratio) for r in found.keywords
    ]
    assert figures == [("toll", 40, 10, 150.12, 4.0), ("concrete", 8, 0, 27.15, 6.0)]
    assert (found.posts, found.rest, found.sampled) == (40, 160, False)
    assert listed(debate, found.keywords) and debate.count(found.keywords[0].rest_query) == 10
    assert debate.words("#bridge").keywords == found.keywords
    assert debate.keywords("lang:en").keywords == debate.keywords("absent").keywords == []
    with pytest.raises(UserError, match="need a query"):
        debate.keywords(" ")


def test_rows_chosen_from_a_sample_say_so_and_have_exact_figures(debate, monkeypatch):
    def as_sampled(rows):
        assert rows and not any(row.sampled for row in rows)
        return [structs.replace(row, sampled=True) for row in rows]

    whole, words = debate.words("#bridge", top=2), debate.top_lists(["words"], top=3)
    assert whole.sampled == words.sampled == [] and "sample" not in words.scope
    monkeypatch.setattr(word_index, "OTHERS_SAMPLE", 80)
    assert debate.words("#bridge", top=2) == whole  # the matches leave room for all the rest
    monkeypatch.setattr(word_index, "MOST_WHOLE", 100)
    assert debate.words("#bridge").sampled == ["keywords"]
    assert "keywords were chosen from a sample" in debate.keywords("#bridge").scope
    monkeypatch.setattr(word_index, "MOST_WHOLE", 30)
    monkeypatch.setattr(word_index, "SAMPLE", 30)
    sampled = debate.words("#bridge", top=2)
    assert sampled.sampled == ["words", "phrases", "emoji", "keywords"]
    for kind in ("words", "phrases", "keywords"):
        assert getattr(sampled, kind) == as_sampled(getattr(whole, kind))
    found = debate.top_lists(["tags", "words"], top=3)
    assert found.lists["words"] == as_sampled(words.lists["words"]) and found.sampled == ["words"]
    assert "words were chosen from a sample" in found.scope


def test_what_is_withheld_is_in_no_list_count_or_context(holding):
    secret = [tweet("ferry hushword plans 🦑", by=BO) for _ in range(3)]
    collection = holding(*secret, *["ferry timetable"] * 4, *["gulls"] * 9, "ask @bo")
    assert "hushword" in str(collection.words("ferry"))
    collection.withhold(url_of(secret[0]).partition("/status")[0])
    for query in ("", "ferry", "gulls"):
        answers = collection.words(query), collection.contexts("ferry", query)
        assert not any(each in str(answers) for each in ("hushword", "🦑", "'bo'"))
    assert top(collection, "words")["ferry"] == 4 and collection.keywords("gulls").rest == 5


def test_contexts_keep_the_posts_spelling_and_direction_and_come_in_pages(holding):
    collection = holding(
        tweet("A CAFÉ,\nand a café", at="2021-03-03T10:00:00Z"),
        tweet(f"{'long ' * 20}cafe{' tail' * 20}", at="2021-03-02T10:00:00Z"),
        tweet("ذهبت إلى cafe مع صديقي", lang="ar", at="2021-03-01T10:00:00Z"),
    )
    first = collection.contexts("cafe", limit=2)
    assert [(line.left, line.word, line.right) for line in first.lines] == [
        ("A ", "CAFÉ", ", and a café"),
        ("A CAFÉ, and a ", "café", ""),
        ("…" + "long " * 11, "cafe", " tail" * 11 + "…"),
    ]
    last = collection.contexts("cafe", limit=2, cursor=first.next)
    assert [(line.left, line.rtl) for line in last.lines] == [("ذهبت إلى ", True)]
    assert (first.posts, last.next, first.lines[0].rtl) == (3, None, False)
    assert [line.word for line in collection.contexts("and A caf*").lines] == ["and a café"]
    assert collection.contexts("from:ada OR (").posts == 0  # words, and no query
    with pytest.raises(UserError, match="Give a word"):
        collection.contexts("?!")


@pytest.fixture(scope="module")
def served(new_archive):
    archive, first = new_archive(), tweet("<b>The</b> night ferry\x1b[0m is late ⛴️")
    others = [tweet("night ferry at war", lang=lang) for lang in ("en", "en", "de")]
    others += map(tweet, ["gulls won", "gulls won't", *["gulls"] * 7])
    archive.add(first, tweet(by=BO, retweet_of=first), *others)
    return archive


def test_each_word_on_the_page_leads_to_its_posts_and_its_contexts(served):
    def follow(link):
        return served.html(link["href"].removeprefix(f"/{served.name}/"))

    page = served.html("_/words?q=ferry")
    assert text_of(page.select_one("#phrases tbody tr")) == "night ferry 4"
    assert text_of(page.select_one("#keywords tbody tr")).startswith("night 4100.0% 00.0%")
    word, number = page.find("bdi", string="war").find_parent("tr").select("a")
    assert len(follow(number).select("article.card")) == int(number.text) == 2
    assert len(follow(word).select("#contexts mark")) == 2  # in German it is a stop word
    won = served.html("_/words?q=gulls").select_one("#words").find("bdi", string="won")
    assert len(follow(won.parent).select("#contexts mark")) == 1

    with_retweets = follow(page.find("a", string="Count retweets too"))
    assert text_of(with_retweets.select_one("#emoji tbody tr")) == "⛴️ ferry 2"
    lines = follow(with_retweets.select_one("#emoji .term a"))
    assert [each.text for each in lines.select(".before")] == [
        "<b>The</b> night ferry [0m is late "
    ] * 2
    assert "/status/" in lines.select_one(".source a")["href"]

    older = follow(served.html("_/words?word=ferry&limit=3").select_one("a[rel=next]"))
    assert len(older.select("#contexts mark")) == 1
    for asked in ("q=absent", "word=absent", "q=is:retweet"):
        assert "Count retweets too" in text_of(
            served.html(f"_/words?{asked}").select_one(".nothing")
        )


def test_the_json_twins_answer_alike_and_refuse_bad_input(served):
    assert served.api("words", q="ferry", top=1)["keywords"][0]["value"] == "night"
    assert served.api("contexts", word="late", retweets=1)["posts"] == 2
    for bad in (
        "q=(",
        "top=0",
        "retweets=maybe",
        "word=!",
        "word=a&cursor=x",
        f"word={'a' * 2001}",
    ):
        assert served.html(f"_/words?{bad}", 400).select_one(".problem")
    assert "word" in served.api("contexts", 400)["error"]


def test_the_commands_print_a_line_for_each_keyword_and_each_use(served):
    done = served.run("keywords", "-q", "ferry")
    assert done.stdout == "16.05\t4.17\t4\t0\tnight\n" and "Compared with 9 others" in done.stderr
    left, word, right, url = served.run("contexts", "LATE").stdout.split("\t")
    assert (left, word, right) == ("<b>The</b> night ferry [0m is ", "late", " ⛴️")
    lines = served.run("contexts", "night ferry", "--json", "--limit", 0).stdout.splitlines()
    assert len(lines) == 4 and url.strip() in {json.loads(line)["url"] for line in lines}
