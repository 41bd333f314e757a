"""Forms for a new harvest that were sent but not accepted.

A secret must be neither written into the page that comes back nor stored, so it waits in memory.
The page names each secret in a field `had`. One that is lost is thus asked for, and not left out.
"""

import threading
from secrets import token_urlsafe
from urllib.parse import parse_qsl, urlencode

from msgspec import Struct
from werkzeug.datastructures import MultiDict

from some_replay import times
from some_replay.console.form import Fields, declared

KEPT_SECONDS, MOST_KEPT = 3600, 50


class Draft(Struct):
    """A form's fields, and apart from them the secrets that have been typed into it."""

    fields: Fields
    secrets: dict[str, str] = {}


class _Kept(Struct):
    operator: int | None
    expires_at: int
    fields: str  # URL-encoded, as a form of many short fields would take far more memory as a dict
    secrets: dict[str, str]


class Drafts:
    """The latest drafts, each of which is given only to the operator who typed it."""

    def __init__(self) -> None:
        self._kept: dict[str, _Kept] = {}
        self._lock = threading.Lock()

    def read(self, sent: Fields, operator: int | None) -> Draft:
        """Returns a form as a draft, with the secrets from the last time that it was sent."""
        fields, earlier = MultiDict(sent), self.get(sent.get("draft", ""), operator)
        names = (name for name, each in declared().items() if each.type == "secret")
        typed = {name: text for name in names if (text := fields.pop(name, "").strip())}
        fields.setlist("had", sorted({*fields.getlist("had"), *typed}))
        fields.setlist("without", sorted({*fields.getlist("without")} - typed.keys()))
        return Draft(fields, (earlier.secrets if earlier else {}) | typed)

    def keep(self, draft: Draft, operator: int | None) -> str:
        """Keeps a draft, and returns the key that it also puts in the draft's fields.

        If it is not known whose draft it is, its secrets are dropped.
        """
        draft.fields["draft"] = key = token_urlsafe()
        fields = urlencode([*draft.fields.items(multi=True)])
        secrets = draft.secrets if operator else {}
        with self._lock:
            self._kept[key] = _Kept(operator, times.now() + KEPT_SECONDS, fields, secrets)
            self._prune()
        return key

    def get(self, key: str, operator: int | None) -> Draft | None:
        with self._lock:
            self._prune()
            kept = self._kept.get(key)
        if kept is None or kept.operator not in (operator, None):
            return None
        return Draft(MultiDict(parse_qsl(kept.fields)), kept.secrets)

    def _prune(self) -> None:
        latest = [*self._kept.items()][-MOST_KEPT:]
        self._kept = {key: kept for key, kept in latest if kept.expires_at > times.now()}
