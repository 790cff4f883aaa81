"""The ways in which one attempt at a request can fail, and which another attempt may mend."""

import random

from council.errors import CallError, TooLongError

LONG_PAUSE = 5
"""A Retry-After of so many seconds holds back the whole server, and not just one request."""


class AttemptError(CallError):
    """Another attempt may succeed."""

    retry_after = 0.0

    def pause(self, attempts: int) -> float:
        """The seconds to wait before the next attempt."""
        backoff = min(0.05 * 2.0 ** min(attempts, 10), 2) * random.uniform(0.5, 1)
        return max(backoff, min(self.retry_after, LONG_PAUSE))


class InvalidReplyError(AttemptError):
    """The server worked, and the model's reply does not fit its schema."""

    def pause(self, attempts: int) -> float:
        return 0


class TruncatedReplyError(InvalidReplyError):
    """The reply ran into its token limit."""


class NoProbabilitiesError(InvalidReplyError):
    """A valid reply came without the token probabilities that were asked for."""


class ServerFaultError(AttemptError):
    """A 5xx, a broken connection, or a body that is no completion: the server's or the prompt's."""


class TimedOutError(AttemptError):
    """No reply came in time."""


class UnavailableError(AttemptError):
    """The server is gone, which says nothing about the prompt."""


class BusyError(AttemptError):
    """The server asks for less load."""

    def __init__(self, cause: str, retry_after: float) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class AdaptedError(AttemptError):
    """The server refused a parameter, and later requests will do without it."""


class CutPromptError(TooLongError):
    """The server dropped part of the prompt without saying so."""


class StatusError(Exception):
    """A server's error status, before it is known what that means for the scan."""

    def __init__(self, status: int, text: str, retry_after: float) -> None:
        super().__init__(text)
        self.status = status
        self.retry_after = retry_after


class ProfileChangedError(Exception):
    """The model turned out to lack what the request needs. Word it again for its new profile."""
