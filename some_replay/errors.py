"""Failures that have a message for the user. Anything else is a bug."""


class UserError(Exception):
    """The request cannot be carried out: exit status 2, or HTTP 400."""

    def __init__(self, message: str, detail: str = "") -> None:
        """The detail may name servers and paths, so visitors are not shown it."""
        super().__init__(message)
        self.detail = detail

    @property
    def for_operators(self) -> str:
        return f"{self} {self.detail}".rstrip()


class UnreadableError(Exception):
    """One line or record cannot be understood. Work goes on without it."""


class UnknownShapeError(UnreadableError):
    """It is sound JSON, but of nothing that we know."""


class NotArchivedError(UserError):
    """The collection does not hold what was asked for: HTTP 404."""


class WithheldError(UserError):
    """It is held, but may not be shown: HTTP 451."""


class UnavailableError(UserError):
    """An index is missing or cannot be read: HTTP 503."""
