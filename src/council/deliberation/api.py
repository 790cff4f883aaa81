"""A discussion on a question of the user's own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from council.deliberation.discussion import Discussion
from council.deliberation.document import Document
from council.deliberation.matter import Matter, matter_of
from council.deliberation.minutes import Listener, Minutes
from council.deliberation.panel import Panel, load_panel
from council.deliberation.prompts import Prompts
from council.deliberation.record import PHASES, Phase
from council.errors import ConfigError, InputError, suggest
from council.history.database import fold_pending, require_writable
from council.inference.answers import AnswerStore
from council.inference.client import Client
from council.inference.loop import IoLoop
from council.inference.pool import ModelPool
from council.inference.seating import open_models
from council.inference.truncation import weight
from council.progress import Progress
from council.settings import Settings, load_settings

_WEIGHT_A_TOKEN = 4.5
_TOKENS_FOR_TALK = 1200


@dataclass(frozen=True)
class Deliberation:
    minutes: Minutes
    discussion: Discussion
    loop: IoLoop

    def hold(self, phase: Phase) -> None:
        self.loop.run(self.discussion.hold(phase))


def deliberate(
    question: str,
    evidence: str | Path | Sequence[str | Path] = (),
    panel: str | Path = "decision",
    options: Sequence[str] = (),
    encoding: str | None = None,
    **settings: Any,
) -> Document:
    """Hold a moderated discussion, store it, and return its outcome.

    `evidence` names text files, and `options` the possible answers. Any setting may follow.
    """
    for name in settings.keys() - Settings.model_fields.keys():
        raise ConfigError(
            f"deliberate() has no option {name!r}. {suggest(name, Settings.model_fields)}"
        )
    files = [evidence] if isinstance(evidence, str | Path) else evidence
    matter = matter_of(question, files, options, encoding)
    with open_deliberation(
        matter, load_panel(panel), load_settings(**settings), Progress()
    ) as opened:
        for phase in PHASES:
            opened.hold(phase)
    return opened.minutes.document


@contextmanager
def open_deliberation(
    matter: Matter,
    panel: Panel,
    settings: Settings,
    progress: Progress,
    listener: Listener | None = None,
    on_input_read: Callable[[], None] = lambda: None,
) -> Iterator[Deliberation]:
    wanted = {name: seat.model for name, seat in panel.seats.items() if seat.model}
    for name, model in wanted.items():
        if model not in settings.models:
            raise ConfigError(
                f"The seat {name} wants the model {model!r}. Name it under [models] in council.toml."
            )
    require_writable(settings.home)
    on_input_read()
    minutes = Minutes(settings.home, matter, panel)
    own = minutes.stored.discussion_id
    with ExitStack() as stack:
        stack.callback(fold_pending, settings.home, wait=10)
        answers = AnswerStore(settings.home, own, True, settings.answer_store_mb)
        stack.callback(answers.close)
        loop = IoLoop()
        models = open_models(settings, progress, loop, stack)
        wanted = (
            wanted if len(models.pools.keys() & settings.models) == len(settings.models) else {}
        )
        seated = models.seat(dict.fromkeys(panel.seats), wanted=wanted)
        models.say_who_leads("moderator", progress)
        _require_room(Prompts(minutes.stored).opening, list(seated.values()))
        progress.note(f"{'Resuming discussion' if minutes.stored.messages else 'Discussion'} {own}")
        with minutes.in_session(
            seated, Client(answers, settings.seed, None), listener
        ) as discussion:
            try:
                yield Deliberation(minutes, discussion, loop)
            except BaseException as error:
                loop.stop()
                error.add_note(f"What was said is kept. Run it again to resume discussion {own}.")
                raise


def _require_room(opening: str, models: list[ModelPool]) -> None:
    needed = round(weight(opening) / _WEIGHT_A_TOKEN) + _TOKENS_FOR_TALK
    for model in models:
        if model.context and needed > model.context:
            raise InputError(
                f"The evidence and the discussion need about {needed:,} tokens, and {model.name} has "
                f"a context of {model.context:,}. Give less evidence, or use a larger context."
            )
