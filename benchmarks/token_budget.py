"""What an explained crypto verdict costs, in the default model's own tokens.

uv run python benchmarks/token_budget.py WORK [SUBJECTS]

The real model answers. A prefix cache with vLLM's blocks is then simulated over its prompts.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import council
from assets import assets, next_night
from common import Record
from council.engines.weights import DEFAULT_CONTEXT, DEFAULT_MODEL, file_for
from council.inference.embedded import EmbeddedModel
from council.plugins import Generated, ModelRequest, ServerLease
from council.progress import Progress
from council.settings import load_settings

BLOCK = 16


class Counted(EmbeddedModel):
    def __init__(self, graph: Path) -> None:
        super().__init__(DEFAULT_MODEL, graph, DEFAULT_CONTEXT)
        self._blocks: set[tuple[int, ...]] = set()

    async def generate(
        self, requests: Sequence[ModelRequest], lease: ServerLease | None = None
    ) -> list[Generated]:
        for request in requests:
            tokens = self._vocabulary.prompt([message._asdict() for message in request.messages])
            blocks = {tuple(tokens[:end]) for end in range(BLOCK, len(tokens), BLOCK)}
            self.spent["uncached"] += len(tokens) - BLOCK * len(blocks & self._blocks)
            self._blocks |= blocks
        return await super().generate(requests, lease)


def cost(name: str, model: Counted, subjects: list[Record], fresh: bool) -> None:
    before = model.spent.copy()
    foretold = council.estimate(subjects, "crypto", model=model, fresh=fresh)
    council.evaluate(subjects, "crypto", model=model, fresh=fresh)
    each = {kind: count / len(subjects) for kind, count in (model.spent - before).items()}
    print(
        f"{name}: {each['requests']:.0f} requests, {each['uncached']:,.0f} uncached prompt tokens, "
        f"{each['prompt_tokens']:,.0f} with no cache, {each['output_tokens']:.0f} output tokens"
    )
    for kind in ("requests", "prompt_tokens", "output_tokens"):
        print(
            f"  a dry run's {kind}: {getattr(foretold, kind) / len(subjects) / each[kind]:.2f} of that"
        )


def main(work: str, count: str = "10") -> None:
    os.environ["COUNCIL_HOME"] = str(Path(work).absolute() / "home")
    model = Counted(file_for(DEFAULT_MODEL, load_settings().cache, Progress()))
    first, *subjects = assets(1 + int(count))
    cost("the first verdict", model, [first], fresh=True)
    cost("a further verdict", model, subjects, fresh=True)
    cost("a second night", model, next_night(subjects), fresh=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
