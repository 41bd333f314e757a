"""pywb's access rules and embargo for a collection, wherever config.yaml puts them."""

import copy
import os
import re
from contextlib import redirect_stdout
from itertools import pairwise
from pathlib import Path
from typing import Any

from some_replay import times
from some_replay.access import Verdict
from some_replay.config import Config
from some_replay.errors import UserError

_RELATIVE = re.compile(r'"(newer|older)"')
_USER = re.compile(r'"user"\s*:\s*"([^"]*)"')


class AccessRules:
    def __init__(self, config: Config, folder: Path, route: str, user: str | None) -> None:
        """`route` is the name that the folder is served under. It keeps what its own name has."""
        own, served = (config.declared(name) for name in (folder.name, route))
        self._places = [folder / config.pywb.acl_paths]
        for paths in (each.get("acl_paths") or [] for each in (own, served)):
            self._places += [config.root / p for p in ([paths] if type(paths) is str else paths)]
        settings = {**config.pywb_document, **own, **served}
        self._default, self._embargo = (
            settings.get("default_access", "allow"),
            settings.get("embargo"),
        )
        self._user = user
        self._checker: Any = None
        self._depends_on_time = bool(self._embargo)
        self.version: object = None
        self.prefixes: tuple[str, ...] = ()  # of the URL keys that rules name
        self.users: set[str] = set()  # that rules name

    @property
    def exist(self) -> bool:
        return self._checker is not None

    def refresh(self) -> None:
        files = sorted({file for place in self._places for file in _rule_files(place)})
        hour = times.now() // 3600 if self._depends_on_time else 0
        version = ([(file, file.stat().st_mtime_ns, file.stat().st_size) for file in files], hour)
        if version == self.version:
            return
        texts = (file.read_text("utf-8-sig", "replace") for file in files)
        lines = [line.strip() for text in texts for line in text.splitlines()]
        lines = [line for line in lines if line and not line.startswith("#")]
        prefixes = tuple(line.split()[0].removesuffix("###") for line in lines)
        has_rules = prefixes or self._embargo or self._default != "allow"
        self._checker = self._new_checker(lines) if has_rules else None
        self._depends_on_time = bool(self._embargo) or any(map(_RELATIVE.search, lines))
        self.users = set(_USER.findall("\n".join(lines)))
        self.version, self.prefixes = version, prefixes

    def _new_checker(self, lines: list[str]) -> Any:
        from some_replay.access.checker import Checker  # imports pywb, which is slow

        try:
            return Checker(lines, self._default, copy.deepcopy(self._embargo), self._user)
        except (AttributeError, TypeError, ValueError) as error:
            raise UserError(f"The embargo in config.yaml is not valid: {error}.") from None

    def verdict(self, url: str, moment: int) -> Verdict:
        if self._checker is None:
            return "allow"
        row = {"url": url, "timestamp": times.timestamp(moment)}
        with redirect_stdout(None):  # pywb prints while it checks an embargo
            checked = next(self._checker.wrap_iter([row], self._user), None)
        return _verdict(checked["access"] if checked else "exclude")

    def hidden_times(self, url: str) -> list[range]:
        """Those at which a capture of the URL is not allowed."""
        with redirect_stdout(None):
            steps = self._checker.steps(url, 1, times.END_OF_TIME) if self._checker else []
        periods = (range(*ends) for ends in pairwise([0, *steps, 2**62]))
        return [each for each in periods if self.verdict(url, each.start or 1) != "allow"]

    def url_verdict(self, url: str) -> Verdict:
        """By the rules that name no time."""
        if self._checker is None:
            return "allow"
        rule = self._checker.find_access_rule(url)
        if rule.keys() & {"before", "after", "newer", "older", "default"}:
            return "allow"
        return _verdict(rule.get("access", "exclude"))


def _verdict(access: str) -> Verdict:
    if access in ("allow", "allow_ignore_embargo"):
        return "allow"
    return "exclude" if access == "exclude" else "block"


def _rule_files(place: Path) -> list[Path]:
    try:
        if not os.listdir(place):  # noqa: PTH208 - the usual case, so it must be quick
            return []
    except FileNotFoundError:
        return []
    except NotADirectoryError:
        return [place] if place.exists() else []
    return [path for path in place.rglob("*.aclj") if path.is_file()]
