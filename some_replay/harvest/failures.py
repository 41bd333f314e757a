"""The ways in which a harvester's work can end early."""


class HarvestError(Exception):
    """Trying again would not help. This network's harvest ends, and the others go on."""


class RefusedError(HarvestError):
    """The server answered with a status from 400 to 499."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class ConnectionLostError(Exception):
    """The harvester is run again after a pause, and goes on from its cursors."""


class Stopped(BaseException):
    """The run is over. It is no Exception, so that no client library catches it."""
