"""Ids in cells, and whether a program that took them for numbers has rounded them.

A spreadsheet keeps 15 digits, and R and pandas keep 53 bits. A true id can look like either
result, so it is the column that is judged.
"""

import re
from decimal import Decimal
from typing import Literal

from some_replay.model import PROVISIONAL
from some_replay.networks.twitter.tables.cells import CellError, ungrouped
from some_replay.networks.twitter.values import identifier

Rounding = Literal["none", "some", "all"]  # some: the column was put together from several

_KEPT_DIGITS = 15
_DRESSED = re.compile(r"""(?:x|'|=?"|ID:? ?)?([\d.,'’ \xa0\u202f]*\d(?:[eE]\+?\d\d?)?)["']?""")
_AS_A_NUMBER = re.compile(r"\d{1,19}(?:\.\d{1,25})?(?:[eE]\+?\d\d?)?", re.ASCII)
# An id ends in 10 bits for the machine that made it, and 12 that count within a millisecond.
_MACHINE, _SEQUENCE, _USUAL_SEQUENCE = 2**22, 2**12, 32
_ENOUGH_FLOATS = 40  # up to three true ids in four fit a float too, but not this many in a row
_MOST_REMEMBERED = 10_000


class RoundedError(CellError):
    """An id has lost its last digits."""

    def __init__(self, digits: str) -> None:
        super().__init__("an id that a spreadsheet has rounded")
        self.digits = digits


def read(cell: str, rounding: Rounding) -> str | None:
    """Returns the id in a cell, or None for 0 and -1, which some tools write for none."""
    if not (cell.isascii() and cell.isdigit()):
        # Our own export has a provisional id for an author who is known only by handle.
        if cell.strip() in ("-1", "-1.0") or cell.startswith(PROVISIONAL):
            return None
        cell, _ = _digits(cell)
    is_doubted = rounding != "none" and _KEPT_DIGITS < len(cell) < 20
    if is_doubted and (_ends_in_zeros(cell) or (rounding == "all" and int(cell) > 2**53)):
        raise RoundedError(cell)
    if (found := identifier(cell)) is None and cell.strip("0"):
        raise CellError("what is not an id")
    return found


def _digits(cell: str) -> tuple[str, bool]:
    """Returns an id's digits, and whether they are written as a number with a fraction is."""
    dressed = _DRESSED.fullmatch(cell.strip())
    spelled = ungrouped(dressed[1]).replace(",", ".") if dressed else ""
    if not _AS_A_NUMBER.fullmatch(spelled) or (number := Decimal(spelled)) >= 2**63:
        raise CellError("what is not an id")
    if number != int(number):
        raise CellError("what is not an id")
    digits = str(int(number))
    is_short = len(number.as_tuple().digits) < len(digits)
    if is_short or ("e" in spelled.lower() and number > 2**53 and _fits_a_float(int(number))):
        raise RoundedError(digits)
    return digits, not spelled.isdigit()


def may_be_rounded_from(digits: str, true: str) -> bool:
    """Tells whether rounding the id `true` can have given these digits."""
    if not _fits_a_float(int(digits)):
        return digits == true
    kept = min(len(digits.rstrip("0")), _KEPT_DIGITS)
    return bool(abs(int(digits) - int(true)) < 10 ** max(len(digits) - kept, 0))


def _ends_in_zeros(digits: str) -> bool:
    return not digits[_KEPT_DIGITS:].strip("0")


def _fits_a_float(number: int) -> bool:
    """Tells whether a number is a float's exact value, or its shortest spelling."""
    return number in (int(float(number)), int(Decimal(repr(float(number)))))


class IdColumn:
    """Gathers what a column's ids show of rounding."""

    def __init__(self) -> None:
        self._has_whole_id = False  # one that no rounding can have given
        self._is_given_away = False
        self._floats: set[int] = set()
        self._with_zeros: set[str] = set()
        self._more_with_zeros = 0
        self._zeros_by_chance = 0.0
        self._top_sequence = self._top_sequence_with_zeros = 0

    def add(self, cell: str, true: str | None = None) -> None:
        """Takes in a cell, with the id that the row's URL gives for it."""
        has_fraction = False
        if not (cell.isascii() and cell.isdigit()):
            try:
                cell, has_fraction = _digits(cell)
            except CellError as error:
                self._is_given_away |= isinstance(error, RoundedError)
                return
        if not _KEPT_DIGITS < len(cell) < 20:
            return
        # Most true ids are multiples of a high power of 2, so only the fives are left to chance.
        self._zeros_by_chance += 5.0 ** (_KEPT_DIGITS - len(cell))
        sequence = int(cell) % _SEQUENCE
        if not _ends_in_zeros(cell):
            self._top_sequence = max(self._top_sequence, sequence)
        elif cell != true:
            self._top_sequence_with_zeros = max(self._top_sequence_with_zeros, sequence)
            if len(self._with_zeros) < _MOST_REMEMBERED:
                self._with_zeros.add(cell)
            else:
                self._more_with_zeros += 1
        if not self._has_whole_id:
            self._weigh(cell, true, has_fraction)

    @property
    def needs_urls(self) -> bool:
        return not (self._has_whole_id or self._is_given_away)

    def _weigh(self, cell: str, true: str | None, has_fraction: bool) -> None:
        number = int(cell)
        if not _fits_a_float(number):
            self._has_whole_id = True
        elif cell != true and (number > 2**53 or _ends_in_zeros(cell)):
            is_unusual = number % _SEQUENCE >= _USUAL_SEQUENCE
            is_belied = true is not None and may_be_rounded_from(cell, true)
            self._is_given_away |= has_fraction or is_unusual or is_belied
            if number % _MACHINE and len(self._floats) < _ENOUGH_FLOATS:
                self._floats.add(number)

    def rounding(self, *, is_suspect: bool = False) -> Rounding:
        """Judges the column. It `is_suspect` if the table's main ids are rounded."""
        is_evident = self._is_given_away or len(self._floats) >= _ENOUGH_FLOATS
        if not self._has_whole_id and (is_suspect or is_evident):
            return "all"
        # Zeros leave the sequence to chance. True ones were below 32 until 2023, and then grew.
        if self._top_sequence_with_zeros > 2 * max(self._top_sequence, _USUAL_SEQUENCE):
            return "some"
        expected = self._zeros_by_chance
        with_zeros = len(self._with_zeros) + self._more_with_zeros
        return "some" if with_zeros > 2 + 2 * expected + 3 * expected**0.5 else "none"
