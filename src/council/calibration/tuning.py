"""`council packs tune`: measuring a model's offsets anew, and how well each wording does."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from council.errors import CallError, PackError, listed
from council.inference.offsets import (
    Offsets,
    own_offsets_file,
    save_offsets,
    shipped_offsets_file,
)
from council.judging.reference import Reference, load_reference, sides_of
from council.packs.spec import Pack
from council.pipeline import HERE
from council.progress import Progress
from council.runtime import Council, open_runtime
from council.scanning.batches import Batch
from council.settings import Settings


class Separation(NamedTuple):
    """How well one wording tells the reference's subjects apart, with its offset removed."""

    persona: str
    wording: str
    mean_for: int
    mean_against: int
    right: str


def gaps_in(pack: Pack, references: list[Reference]) -> Iterator[str]:
    """What a reference lacks, so that some offsets cannot be measured."""
    if missing := pack.verdicts.keys() - {one.expected.verdict for one in references}:
        yield f"No subject expects {listed(sorted(missing))}. Add one each."
    if unlisted := [name for name in pack.personas if not all(sides_of(name, references).values())]:
        yield f"It must list {listed(unlisted)} under both `for` and `against`. Add such subjects."


def tune(
    pack: Pack, settings: Settings, progress: Progress, into_pack: bool
) -> tuple[Path, list[Separation]]:
    source = pack.folder / "reference.jsonl"
    if not (references := load_reference(pack)):
        raise PackError(f"{source} is missing. Write it as the guide to packs describes.")
    if gap := next(gaps_in(pack, references), None):
        raise PackError(f"{source}: {gap}")
    measured: Offsets = {}
    with open_runtime(settings.model_copy(update={"sampling": "probability"}), progress) as runtime:
        for explain in (True, False):
            council = runtime.council(
                pack, explain=explain, offsets=measured, references=references
            )
            if failed := [role for role, own in council.offsets.items() if None in own]:
                raise CallError(
                    f"The reference was not judged by {listed(failed)}. Nothing was saved."
                )
            measured = {
                one.label: council.measured.get(one.label, {}) | one.offsets
                for one in council.models.values()
            }
        separations = list(_separations(council, references))
    file = shipped_offsets_file(pack.folder) if into_pack else own_offsets_file(pack, settings.home)
    save_offsets(file, measured)
    return file, separations


def _separations(council: Council, references: list[Reference]) -> Iterator[Separation]:
    pack = council.pack.model_copy(update={"policy": council.pack.reference_policy})
    samples = max(len(persona.wordings) for persona in pack.personas.values())
    batch = Batch(1, {at: one.subject for at, one in enumerate(references)})
    panel = HERE.score(replace(council, pack=pack, samples=samples), batch)
    for (name, persona), scores in zip(pack.personas.items(), panel, strict=True):
        sides = [
            [
                own.samples
                for at, own in scores.items()
                if own.samples and batch.subjects[at] in side
            ]
            for side in sides_of(name, references).values()
        ]
        for index, wording in enumerate(persona.wordings):
            high, low = ([one[index].score for one in side] for side in sides)
            right = sum(score > 50 for score in high) + sum(score < 50 for score in low)
            share = f"{right} of {len(high + low)}"
            yield Separation(name, wording.ask, round(fmean(high)), round(fmean(low)), share)
