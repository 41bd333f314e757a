"""Each language's stop words, from packages, folded as search folds a post in that language.

Short lists are preferred. The long ones of Stopwords ISO take in words such as "fire", "world" and
"trabajo", which a researcher would miss.
"""

from functools import lru_cache

from some_replay.search.locales import language_codes
from some_replay.search.words import alphabet_of, readings

# Search splits these contractions, and the first part is also a word that carries meaning.
CONTRACTIONS = {"won": "won't", "let": "let's", "haven": "haven't"}

_RETWEET = "rt"
_SNOWBALL = {
    "da": "danish",
    "de": "german",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ru": "russian",
    "sv": "swedish",
}
_NORWEGIAN = {"nb": "no", "nn": "no"}


@lru_cache(maxsize=256)
def stop_words(language: str | None) -> frozenset[str]:
    """Returns a language's stop words, or the English ones if it has no list.

    A word that search splits is there whole, as in Chinese. If it has an apostrophe, its parts are,
    but for those in CONTRACTIONS.
    """
    found = {_RETWEET}
    for word in _listed(language or ""):
        for reading in readings(word, alphabet_of(language)):
            parts = reading.split()
            found.update(parts - CONTRACTIONS.keys() if "'" in word else ["".join(parts)])
    return frozenset(found)


def _listed(language: str) -> list[str]:
    import stopwords
    import stopwordsiso
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    first = language.lower().replace("_", "-").partition("-")[0]
    codes = language_codes(_NORWEGIAN.get(first, first)) if len(first) <= 3 else ()
    code = next(filter(stopwordsiso.has_lang, codes), "en")
    if code == "en":
        return list(stopwords.get_stopwords("english"))
    long = stopwordsiso.stopwords(code)
    if code not in _SNOWBALL:
        return list(long)
    # tantivy has the Snowball project's lists only as filters.
    short = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stopword(_SNOWBALL[code])).build()
    return [word for word in long if not short.analyze(word)]
