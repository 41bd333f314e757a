"""The ways in which a harvester's work can end early."""


class HarvestError(Exception):
    """Raised when a retry would not help. This network's harvest ends, and the others go on."""


class RefusedError(HarvestError):
    """Raised when the server answers with a status from 400 to 499."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class ConnectionLostError(Exception):
    """Raised to have the harvester run again after a pause, and go on from its cursors."""


class Stopped(BaseException):
    """Raised when the run is over. It is no Exception, so that no client library catches it."""
