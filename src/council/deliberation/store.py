"""Holding one discussion and keeping its transcript: a file to resume from, and the history."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from time import time_ns

from filelock import FileLock, Timeout

from council.deliberation.discussion import Discussion
from council.deliberation.panel import Panel
from council.deliberation.results import DiscussionResult, Line, line_of, result_of
from council.deliberation.topic import Topic
from council.deliberation.transcript import Message, Transcript
from council.errors import ConfigError, CouncilError, TooLongError
from council.files import atomically, private_folder, storing
from council.hashing import digest
from council.history import journal
from council.inference.model import Model

Listener = Callable[[Line], None]


class TranscriptStore:
    """Keeps each message of one discussion as it is said, so that a stopped one can go on."""

    def __init__(self, home: Path, topic: Topic, panel: Panel) -> None:
        """If the same discussion was left unfinished, this is that one."""
        self._home = home
        key = digest(
            topic.model_dump(exclude={"snapshot"} if topic.snapshot == 1 else None),
            panel.model_dump(),
        )
        self._file = private_folder(home / "discussions") / f"{key}.json"
        self.stored = Transcript(
            discussion_id=f"d{datetime.now(UTC):%Y%m%d-%H%M%S}-{token_hex(3)}",
            started_at=datetime.now(UTC),
            topic=topic,
            panel=panel,
        )
        with suppress(FileNotFoundError, ValueError):
            self.stored = Transcript.model_validate_json(self._file.read_bytes())

    @contextmanager
    def in_session(
        self, models: Mapping[str, Model], listener: Listener | None
    ) -> Iterator[Discussion]:
        """However it ends, the history says how. Afterwards, `result` is what it came to."""
        self._models = {seat: model.name for seat, model in models.items()}

        def on_message(message: Message, new: bool) -> None:
            if new:
                with atomically(self._file) as scratch:
                    scratch.write_text(discussion.transcript.model_dump_json(), encoding="utf-8")
                if message.kind == "phase":
                    self._publish(discussion.transcript, None)
            if listener and (line := line_of(discussion.transcript, message)):
                listener(line)

        discussion = Discussion(self.stored, models, on_message)
        with self._claimed():
            try:
                yield discussion
            except BaseException as error:
                cause = str(error) if isinstance(error, CouncilError) else "It was stopped"
                fix = (
                    ". Give less evidence, or use a larger context"
                    if isinstance(error, TooLongError)
                    else ""
                )
                longest = max(discussion.transcript, self.stored, key=lambda one: len(one.messages))
                with suppress(CouncilError):  # A full disk must not hide the first error.
                    self._publish(longest, f"{cause.rstrip('.')}{fix}.")
                raise
            self._publish(discussion.transcript, None)
            with storing(self._file):
                self._file.unlink()

    @contextmanager
    def _claimed(self) -> Iterator[None]:
        try:
            claim = FileLock(self._file.with_suffix(".lock"), thread_local=False).acquire(timeout=0)
        except Timeout:
            raise ConfigError(
                "The same discussion is under way already. Wait for it to end."
            ) from None
        with claim:
            yield

    def _publish(self, transcript: Transcript, error: str | None) -> None:
        self.result: DiscussionResult = result_of(transcript, error)
        row = self.result.model_dump() | {
            "document": self.result,
            "models": self._models,
            "started_at": transcript.started_at,
            "finished_at": None if self.result.status == "incomplete" else datetime.now(UTC),
        }
        own = {"discussion_id": transcript.discussion_id}
        messages = [
            own | dict(one) | {"hidden_commitment": one.hidden_commitment}
            for one in transcript.messages
        ]
        line = {"scan_id": transcript.discussion_id, "discussions": [row], "messages": messages}
        journal.append(self._home, transcript.discussion_id, time_ns(), [line])
