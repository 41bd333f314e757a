"""Finds how a word that was typed in ASCII is spelled where languages have their own letters."""

from collections.abc import Callable

from some_replay.search.query import Query, Respelled
from some_replay.search.words import own_letters_like

_LENGTHS = range(2, 25)  # the engines build an automaton from the word


def respelled(typed: str, count: Callable[[Query], int], more_than: int = 0) -> str | None:
    """Returns a spelling such as `españa` for `espana`, if more than so many documents have it.

    It asks only for counts, so it tells nothing of what those leave out. Most words need one.
    """
    if not (typed.isascii() and typed.isalpha() and len(typed) in _LENGTHS):
        return None
    word = typed.lower()
    letters = [each + own_letters_like(each) for each in word]
    left = count(Respelled(word, tuple(letters)))
    for place, choices in enumerate(letters):
        if left <= more_than:
            return None
        counts = {choices: left} if len(choices) == 1 else {}
        for letter in () if counts else choices:
            letters[place] = letter
            counts[letter] = count(Respelled(word, tuple(letters)))
            if counts[letter] == left:
                break
        letters[place], left = max(counts.items(), key=lambda pair: pair[1])
    return "".join(letters) if left > more_than else None
