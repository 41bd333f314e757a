"""The ways in which a harvester's work can end early."""


class HarvestError(Exception):
    """Raised when a retry would not help. This network's harvest ends, and the others go on."""


class RefusedError(HarvestError):
    """Raised when the server answers with a status from 400 to 499."""

    def __init__(self, message: str, status: int, code: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.code = code  # the `error` of an answer in JSON, which a proxy's page does not have


class CapReachedError(Exception):
    """Raised when a run has read as many posts as it may."""


class ConnectionLostError(Exception):
    """Raised to have the harvester run again after a pause, and go on from its cursors."""


class Stopped(BaseException):
    """Raised when the run is over. It is no Exception, so that no client library catches it."""
