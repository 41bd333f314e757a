"""Splits text into the words that search matches. Posts and queries both come through here."""

import re
import unicodedata

import regex

# Marks that speakers leave out when they search: accents, Hebrew and Arabic vowel points, emoji
# skin tones. Others (Hindi vowels, Japanese voicing) make a different word, and stay.
_is_optional = regex.compile(
    r"[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u0655\u0670"
    r"\u200d\u20e3\ufe00-\ufe0f\U0001f3fb-\U0001f3ff]"
).match
_sheds_accents = regex.compile(r"[\p{Latin}\p{Greek}ёأإآ]").match  # but й is not и
# Scripts without spaces get one word per character, and are matched as phrases. So do emoji.
_stands_alone = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"\p{Extended_Pictographic}]"
).match
_is_in_word = regex.compile(r"[\p{L}\p{M}\p{N}_\p{Regional_Indicator}]").match
_ASCII = bytes(range(128))
_FEW = 16  # characters, for which `replace` is quicker than `translate`
_LONGEST_TAG = 300  # Solr refuses a document with a huge term
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
_FLAG_LETTERS = frozenset(map(chr, range(0x1F1E6, 0x1F200)))


class _Folding(dict[int, str]):
    """What each character becomes, worked out when it is first met."""

    def __missing__(self, code: int) -> str:
        self[code] = folded = "".join(map(_fold, chr(code).casefold()))
        return folded


def _fold(character: str) -> str:
    if _is_optional(character):
        return ""
    if _stands_alone(character):
        return f" {character} "
    if _sheds_accents(character):
        return unicodedata.normalize("NFD", character)[0]
    return character if _is_in_word(character) else " "


_FOLDING = _Folding()
_ASCII_FOLDING = bytes(ord(_FOLDING[code]) if code < 128 else code for code in range(256))
_LATIN = [unicodedata.normalize("NFKC", chr(code)).translate(_FOLDING) for code in range(256)]
_NOT_ONE_TO_ONE = bytes(n for n, each in enumerate(_LATIN) if len(each) != 1 or each > "\xff")
_LATIN_FOLDING = bytes(0 if n in _NOT_ONE_TO_ONE else ord(each) for n, each in enumerate(_LATIN))


def spaced(text: str) -> str:
    """Returns the text's words, with one or more spaces between them."""
    if text.isascii():
        return text.encode().translate(_ASCII_FOLDING).decode()  # much faster than str.translate
    latin = text.encode("latin-1", "ignore").translate(_LATIN_FOLDING, _NOT_ONE_TO_ONE)
    if len(latin) == len(text):
        return latin.decode("latin-1")
    # NFKC would glue "TM" to the word before it.
    text = _fold_others(unicodedata.normalize("NFKC", text.replace("™", " ")))
    return text.encode().translate(_ASCII_FOLDING).decode()


def _fold_others(text: str) -> str:
    others = set(text.encode().translate(None, _ASCII).decode())
    if len(others) > _FEW:
        text = text.translate(_FOLDING)
    else:
        for character in others:
            text = text.replace(character, _FOLDING[ord(character)])
    return text if _FLAG_LETTERS.isdisjoint(others) else _FLAG.sub(r" \g<0> ", text)


def words(text: str) -> list[str]:
    return spaced(text).split()


def loose_tag(text: str) -> str:
    """Returns a hashtag as it is searched for and counted: `straße` is `STRASSE`, `İ` is `i`."""
    if text.isascii():
        return tag(text)
    folded = unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i")
    return tag(folded.replace("σ", "Σ"))  # lowering it again brings back the final sigma


def tag(text: str) -> str:
    """Returns a handle or tag in lower case, with its accents."""
    text = text[:_LONGEST_TAG].lower()
    return text if text.isascii() else unicodedata.normalize("NFC", text)
