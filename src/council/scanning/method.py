"""What determines a scan's probabilities, apart from its subjects."""

from datetime import UTC, datetime
from typing import Any, Self

from pydantic import BaseModel

from council.hashing import digest
from council.inference.fingerprints import Fingerprint, alike
from council.inference.requests import schema_of
from council.packs.spec import FieldSpec, Pack
from council.runtime import Council
from council.scanning.preview import preview_prompts
from council.settings import Sampling
from council.subjects.subject import Subject, Value

# These keys say how input is read and what follows a verdict. They cannot move a probability.
_OF_A_FIELD = {"aliases", "percent_aliases", "required", "min", "max", "identifying", "future"}
_BESIDE_THE_PROMPTS: Any = {
    **dict.fromkeys(("name", "extends", "description", "samples", "min_lenses", "feeds"), True),
    **dict.fromkeys(("most_steps", "needs_a_person"), True),
    **dict.fromkeys(("folders", "references", "reference_policy", "hash"), True),
    "fields": True,
    "personas": {"__all__": {"role": True, "tools": True, "examples": {"__all__": {"finding"}}}},
    "verdicts": {"__all__": {"action"}},
}


class Method(BaseModel):
    """A calibration holds for one method, and every subject of a scan is judged by one."""

    pack: str
    prompts: str
    models: dict[str, str]
    """By persona, and for the judge."""
    serving: dict[str, str]
    """By model, a digest of what its server says of it and of its own settings."""
    fingerprints: dict[str, Fingerprint]
    forms: list[str]
    """Each model's sampling and kind of reply. It has two if it fell back during the scan."""
    offsets: str | None
    samples: int
    explained: bool
    seed: int
    sampling: Sampling | None
    """As the user asked for it."""

    @classmethod
    def of(cls, council: Council) -> Self | None:
        """None if its models were not probed, since no subject needed them."""
        if not council.probed:
            return None
        models, offsets = council.models.values(), council.offsets
        return cls(
            pack=council.pack.name,
            prompts=prompts_digest(council.pack),
            models={role: model.name for role, model in council.models.items()},
            serving={model.name: model.identity for model in models},
            fingerprints={model.name: model.fingerprint for model in models},
            forms=sorted(
                {f"{model.label}: {model.sampling(council.sampling)}" for model in models}
            ),
            offsets=digest(offsets)[:16] if any(map(any, offsets.values())) else None,
            samples=council.samples,
            explained=council.explain,
            seed=council.seed,
            sampling=council.sampling,
        )

    def differences(self, other: Self) -> list[str]:
        """In what it could give other probabilities. The seed is left out: it should not matter."""
        same = {
            "prompts": self.prompts == other.prompts,
            "models": self.models == other.models,
            "weights or their settings": self.serving == other.serving and self.answers_like(other),
            "sampling or reply form": self.forms == other.forms,
            "offsets": self.offsets == other.offsets,
            "samples": self.samples == other.samples,
            "--explain": self.explained == other.explained,
        }
        if not same["models"]:
            return [name for name in ("prompts", "models") if not same[name]]
        return [name for name, is_same in same.items() if not is_same]

    def answers_like(self, other: Self) -> bool:
        return all(
            alike(own, other.fingerprints.get(name, {})) for name, own in self.fingerprints.items()
        )


_PROMPTS: dict[str, str] = {}


def prompts_digest(pack: Pack) -> str:
    """Of all in the pack that reaches a model, and of the words that the code puts around it."""
    if pack.hash not in _PROMPTS:
        fields = {name: pack.fields[name] for name in sorted(pack.council_fields)}
        values = {name: _stand_in(spec) for name, spec in fields.items()}
        subject = Subject(id="", as_of=datetime(2020, 6, 1, tzinfo=UTC), place="", fields=values)
        three_samples = pack.model_copy(update={"samples": 3})
        _PROMPTS[pack.hash] = digest(
            pack.model_dump(exclude=_BESIDE_THE_PROMPTS, exclude_defaults=True),
            [
                spec.model_dump(exclude=_OF_A_FIELD, exclude_defaults=True)
                for spec in fields.values()
            ],
            [
                (request.messages, request.temperature, schema_of(request.reply))
                for classic, plain in ((False, True), (False, False), (True, False))
                for _, request in preview_prompts(three_samples, [subject], None, classic, plain)
            ],
        )[:16]
    return _PROMPTS[pack.hash]


def _stand_in(spec: FieldSpec) -> Value:
    others: dict[str, Value] = {"text": "Words.", "list": ["a", "b"], "date": "2020-01-01"}
    return 1234 if spec.is_numeric else others.get(spec.type, True)
