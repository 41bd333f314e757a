"""Splits text into the words that search matches. Posts and queries both come through here."""

import re
import unicodedata

import regex

_ASCII_WORD = re.compile(r"[a-z0-9_]+")

# Accents that speakers leave out when they search. Other marks (Hindi vowels, the breve on
# Cyrillic й, Japanese voicing) make a different word, and stay.
_OPTIONAL = regex.compile(
    r"""(?<= [\p{Latin}\p{Greek}] ) \p{Mn}+ | (?<= е ) \u0308
    | [\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0655\u0670]
    | [\u00ad\u200d\u20e3\ufe00-\ufe0f\U0001f3fb-\U0001f3ff]""",
    regex.VERBOSE,
)

# Scripts without spaces between words get one token per character, and are matched as phrases.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"""[[\p{{L}}\p{{M}}\p{{N}}_]--[{_UNSPACED}]]+ | [{_UNSPACED}]
    | \p{{Regional_Indicator}}{{2}} | \p{{Extended_Pictographic}}""",
    regex.VERBOSE | regex.V1,
)


def words(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    decomposed = unicodedata.normalize("NFKD", text.replace("™", " ")).casefold()
    return _WORD.findall(unicodedata.normalize("NFC", _OPTIONAL.sub("", decomposed)))


def tag(text: str) -> str:
    """A hashtag or handle as it is counted: case is folded, accents are not."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.lower())
