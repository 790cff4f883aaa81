"""How the library tells its caller what is going on."""

import logging

logger = logging.getLogger("council")


class Progress:
    """Reports through `logging`. The command line overrides it to draw bars."""

    def note(self, message: str) -> None:
        logger.info(message)

    def warn(self, message: str) -> None:
        logger.warning(message)

    def step(self, activity: str, done: float, total: float) -> None:
        """`done` of `total` units of a long activity are finished."""
