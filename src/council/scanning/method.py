"""What determines a scan's verdicts, apart from its pack and its subjects."""

from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel

from council.hashing import digest
from council.inference.pool import ModelPool
from council.packs.spec import Pack
from council.settings import Sampling, Settings


class Method(BaseModel):
    models: dict[str, str]
    offsets: str | None
    samples: int
    explained: bool
    seed: int
    sampling: Sampling | None

    @classmethod
    def of(
        cls, pack: Pack, models: Mapping[str, ModelPool], settings: Settings, explain: bool
    ) -> Self:
        offsets = [model.offsets for model in models.values()]
        return cls(
            models={role: model.name for role, model in models.items()},
            offsets=digest(offsets)[:16] if any(offsets) else None,
            samples=settings.samples or pack.samples,
            explained=explain,
            seed=settings.seed,
            sampling=settings.sampling,
        )

    def key(self, pack: Pack) -> str:
        """What a calibration holds for. The seed is left out: it should not matter."""
        own = self.model_dump(exclude={"seed", "sampling"})
        return digest(pack.hash, own, self.sampling or "probability")[:12]
