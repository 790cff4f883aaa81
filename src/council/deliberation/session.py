"""A discussion on a question of the user's own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from council.deliberation.discussion import Discussion
from council.deliberation.panel import MODERATOR, Panel
from council.deliberation.prompts import Prompts
from council.deliberation.store import Listener, TranscriptStore
from council.deliberation.topic import Topic
from council.deliberation.transcript import Phase
from council.errors import ConfigError, InputError
from council.history.database import fold_pending, require_writable
from council.inference.cache import CacheScope
from council.inference.model import Model
from council.inference.truncation import weight
from council.progress import Progress
from council.runtime import Runtime, open_runtime
from council.settings import Settings

_WEIGHT_A_TOKEN = 4.5
_TOKENS_FOR_TALK = 1200


@dataclass(frozen=True, eq=False)
class Deliberation:
    """A discussion that is ready to be held. Once it is closed, `store.result` is what it came to."""

    store: TranscriptStore
    discussion: Discussion
    runtime: Runtime

    def hold(self, phase: Phase) -> None:
        self.runtime.run(self.discussion.hold(phase))


@contextmanager
def open_deliberation(
    topic: Topic,
    panel: Panel,
    settings: Settings,
    progress: Progress,
    listener: Listener | None = None,
    on_input_read: Callable[[], None] = lambda: None,
    models: Sequence[Model] | None = None,
) -> Iterator[Deliberation]:
    wanted = {name: seat.model for name, seat in panel.seats.items() if seat.model}
    for name, model in wanted.items():
        if model not in settings.models:
            raise ConfigError(
                f"The seat {name} wants the model {model!r}. Name it under [models] in council.toml."
            )
    require_writable(settings.home)
    on_input_read()
    store = TranscriptStore(settings.home, topic, panel)
    own = store.stored.discussion_id
    with ExitStack() as stack:
        stack.callback(fold_pending, settings.home, wait=10)
        runtime = stack.enter_context(open_runtime(settings, progress, models))
        seated = {
            seat: runtime.layered(model, CacheScope(own, fresh=True), settings.seed)
            for seat, model in runtime.assign(
                dict.fromkeys(panel.seats), MODERATOR, wanted=wanted
            ).items()
        }
        _require_room(Prompts(store.stored).opening, list(seated.values()))
        progress.note(f"{'Resuming discussion' if store.stored.messages else 'Discussion'} {own}")
        with store.in_session(seated, listener) as discussion:
            try:
                yield Deliberation(store, discussion, runtime)
            except BaseException as error:
                runtime.loop.stop()
                error.add_note(f"What was said is kept. Run it again to resume discussion {own}.")
                raise


def _require_room(opening: str, models: list[Model]) -> None:
    needed = round(weight(opening) / _WEIGHT_A_TOKEN) + _TOKENS_FOR_TALK
    for model in models:
        if model.profile.context and needed > model.profile.context:
            raise InputError(
                f"The evidence and the discussion need about {needed:,} tokens, and {model.name} has "
                f"a context of {model.profile.context:,}. Give less evidence, or use a larger context."
            )
