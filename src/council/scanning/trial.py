"""A council that leaves nothing in the history, for measuring."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from council.inference.answers import AnswerStore
from council.inference.client import Client
from council.inference.loop import IoLoop
from council.inference.offsets import offsets_for
from council.inference.pool import ModelPool
from council.inference.probing import identify
from council.inference.seating import open_models
from council.packs.spec import Pack
from council.progress import Progress
from council.scanning.offset_notices import tell_of_offsets
from council.settings import Settings


@dataclass(frozen=True)
class Trial:
    loop: IoLoop
    models: dict[str, ModelPool]
    answers: AnswerStore
    settings: Settings

    def client(self, seed_offset: int = 0) -> Client:
        return Client(
            self.answers, self.settings.seed + seed_offset, self.settings.sampling, needed=Counter()
        )


@contextmanager
def open_trial(
    pack: Pack, settings: Settings, progress: Progress, tuning: bool = False
) -> Iterator[Trial]:
    """It shares the answer store with scans, so running it again pays only for what is new."""
    with ExitStack() as stack:
        answers = AnswerStore(settings.home, "trial", False, settings.answer_store_mb)
        stack.callback(answers.close)
        loop = IoLoop()
        models = open_models(settings, progress, loop, stack)
        seated = models.seat_pack(
            pack, {} if tuning else offsets_for(pack, settings.home), progress
        )
        trial = Trial(loop, seated, answers, settings)
        loop.run(identify(trial.client(), seated.values()))
        if not tuning:
            tell_of_offsets(pack, seated, trial.client(), progress)
        yield trial
