"""Highlighting marks the words that the engines match."""

import pytest

from some_replay.search.highlight import Highlighter
from some_replay.search.parser import parse
from tests.builders import jsonl, tweet
from tests.driving import add_here
from tests.varied import BY_WORD, OPERATED, SCOTLAND, TEXTS


def marked(query, text, lang):
    spans = Highlighter(parse(query, lambda handle: ())).spans(text, lang)
    return [text[start:end] for start, end in spans]


@pytest.mark.parametrize(
    ("query", "lang", "text", "expected"),
    [
        ("hår", "da", "Han har et HÅR", ["HÅR"]),
        ("har", "da", "Han har et hår", ["har"]),
        ("#fer* @a*", "en", "ferry #Ferry @ada", ["#Ferry", "@ada"]),
        ("hår", "en", "har har", ["har", "har"]),
        ("ışık", "tr", "IŞIK ve işik", ["IŞIK"]),
        ("日本", "ja", "今日、本を。日本が", ["日本"]),
        ("ンキ", "ja", "ライオン・キング", ["ン・キ"]),
        ("مدرسه", "ar", "في المدرسة ٢٠", ["المدرسة"]),
        (f"ℹ️ {SCOTLAND} end", "en", f"I ℹ️ 1️⃣ {SCOTLAND} end", ["ℹ️", SCOTLAND, "end"]),
    ],
)
def test_just_the_matching_words_are_marked(query, lang, text, expected):
    assert marked(query, text, lang) == expected


def test_every_text_that_is_found_has_a_mark():
    pairs = [
        (q, text, lang) for q, found in BY_WORD.items() for lang, text in TEXTS if text in found
    ]
    assert pairs and [pair for pair in pairs if not marked(*pair)] == []


def test_cards_mark_own_letters_link_labels_and_poll_options(archive):
    add_here(archive, archive.file(jsonl(*OPERATED, tweet("har et hår", lang="da"))))
    page = archive.html("_/search?q=h%C3%A5r+OR+cnn.example+OR+kelp")
    assert {mark.text for mark in page.select("mark")} == {"hår", "cnn.example", "Kelp"}
