"""The gate: the one place that decides what may be shown. Every way out asks it."""

import copy
import re
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, Literal

from some_replay import times
from some_replay.archive.collection import Collection
from some_replay.config import Config
from some_replay.errors import UserError

# pywb's words. `block` admits that a thing is held; `exclude` does not.
Verdict = Literal["allow", "block", "exclude"]

_RELATIVE = re.compile(r'"(newer|older)"')


def strictest(*verdicts: Verdict) -> Verdict:
    return "exclude" if "exclude" in verdicts else "block" if "block" in verdicts else "allow"


def is_private(url: str) -> bool:
    """Harvest logs, scripts and raw streams can hold secrets, and are never served."""
    return url.lower().startswith("metadata:")


class Gate:
    """Applies a collection's pywb access rules to what pywb itself does not serve."""

    def __init__(self, config: Config, collection: Collection) -> None:
        declared = (config.pywb.collections or {}).get(collection.name)
        declared = declared if isinstance(declared, dict) else {}
        paths = declared.get("acl_paths") or []
        self._places = [collection.path / config.pywb.acl_paths]
        self._places += [config.root / path for path in ([paths] if type(paths) is str else paths)]
        self._default = declared.get("default_access", config.pywb.default_access)
        self._embargo = declared.get("embargo")
        self._checker: Any = None
        self._depends_on_time = bool(self._embargo)
        self.version: object = None
        self.prefixes: tuple[str, ...] | None = ()  # of the URL keys that rules name; None for all

    @property
    def restricts(self) -> bool:
        return self._checker is not None

    def refresh(self) -> None:
        """Takes in rules that have changed on disk. Call it once per request."""
        files = [file for place in self._places for file in _rule_files(place)]
        hour = times.now() // 3600 if self._depends_on_time else 0
        version = ([(file, file.stat().st_mtime_ns, file.stat().st_size) for file in files], hour)
        if version == self.version:
            return
        rules = [line for file in files for line in file.read_text("utf-8", "replace").splitlines()]
        prefixes = tuple(rule.split()[0].removesuffix("###") for rule in rules if rule.strip())
        covers_all = self._embargo or self._default != "allow" or "*," in prefixes
        self._checker = self._new_checker(files) if prefixes or covers_all else None
        self._depends_on_time = bool(self._embargo) or any(map(_RELATIVE.search, rules))
        self.version, self.prefixes = version, None if covers_all else prefixes

    def _new_checker(self, files: list[Path]) -> Any:
        from pywb.warcserver.access_checker import AccessChecker  # slow to import

        try:
            return AccessChecker(list(map(str, files)), self._default, copy.deepcopy(self._embargo))
        except (AttributeError, TypeError, ValueError) as error:
            raise UserError(f"The embargo in config.yaml is not valid: {error}.") from None

    def verdict(self, url: str, moment: int) -> Verdict:
        if is_private(url):
            return "exclude"
        if self._checker is None:
            return "allow"
        row = {"url": url, "timestamp": times.timestamp(moment)}
        with redirect_stdout(None):  # pywb prints while it checks an embargo
            checked = next(self._checker.wrap_iter([row], None), None)
        return (
            "exclude" if checked is None else "allow" if checked["access"] == "allow" else "block"
        )

    def url_verdict(self, url: str) -> Verdict:
        """For a URL that stands for a capture of another: by the rules that name no time."""
        if self._checker is None:
            return "allow"
        from pywb.utils.canonicalize import UrlCanonicalizeException

        try:
            rule = self._checker.find_access_rule(url)
        except UrlCanonicalizeException:
            return "allow"
        if rule.keys() & {"before", "after", "newer", "older", "default"}:
            return "allow"
        access = rule.get("access", "exclude")
        return (
            "allow" if access.startswith("allow") else "exclude" if access == "exclude" else "block"
        )


def _rule_files(place: Path) -> list[Path]:
    if place.is_dir():
        return sorted(path for path in place.iterdir() if path.suffix == ".aclj")
    return [place] if place.exists() else []
