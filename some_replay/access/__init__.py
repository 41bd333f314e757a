"""What may be shown. `Gate` decides; the other modules here read what it decides by."""

from typing import Literal

# `block` and `exclude` are pywb's: the first answers 451 and stays listed, the second answers 404.
# `withhold` answers 451, and is not listed.
Verdict = Literal["allow", "block", "withhold", "exclude"]

REFUSED: tuple[Verdict, ...] = ("block", "withhold")  # admits that the thing is held
LISTED: tuple[Verdict, ...] = ("allow", "block")

_ORDER: tuple[Verdict, ...] = ("allow", "block", "withhold", "exclude")


def strictest(*verdicts: Verdict) -> Verdict:
    if verdicts.count("allow") == len(verdicts):
        return "allow"
    return max(verdicts, key=_ORDER.index)
