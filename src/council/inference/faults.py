"""The ways in which one request can fail. They never leave this package."""

from dataclasses import dataclass


class AttemptError(Exception):
    """Another attempt may succeed."""


class InvalidReplyError(AttemptError):
    """The server worked, and the model's reply does not fit its schema."""


class TruncatedReplyError(InvalidReplyError):
    pass


class NoProbabilitiesError(InvalidReplyError):
    """A valid reply came without the token probabilities that were asked for."""


class ServerFaultError(AttemptError):
    """A 5xx, a broken connection, or a body that is no completion: the server's or the prompt's."""


class TimedOutError(AttemptError):
    pass


class UnavailableError(AttemptError):
    """The server is gone, which says nothing about the prompt."""


@dataclass
class BusyError(AttemptError):
    cause: str
    retry_after: float

    def __str__(self) -> str:
        return self.cause


class AdaptedError(AttemptError):
    """The server refused a parameter, and later requests will do without it."""
