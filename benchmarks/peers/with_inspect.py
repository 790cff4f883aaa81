# /// script
# requires-python = ">=3.14"
# dependencies = ["inspect-ai==0.3.299", "openai==3.77.0"]
# ///
"""The same council in Inspect AI: one request a persona, with `num_choices=3`."""

import json
import sys
from collections import Counter
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, GenerateConfig, get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import collect
from rules import ATTEMPTS, SAMPLES, Json, judge_asks, outcome, shape_of, valid

job_file, result_file = map(Path, sys.argv[1:])
job = json.loads(job_file.read_text())
spent: Counter[str] = Counter()
results: list[Json] = []


async def draw(ask: Json, count: int) -> list[Json]:
    messages = [ChatMessageSystem(content=ask["system"]), ChatMessageUser(content=ask["user"])]
    answers: list[Json] = []
    for _ in range(ATTEMPTS * (1 if job["takes_n"] else count)):
        config = GenerateConfig(
            temperature=ask["temperature"],
            max_tokens=ask["max_tokens"],
            num_choices=count - len(answers) if job["takes_n"] else None,
            # Inspect's own ResponseSchema has no maxItems, which bounds the findings.
            extra_body=shape_of(ask),
        )
        output = await get_model().generate(messages, config=config)
        spent.update(
            requests=1, uncached=output.usage.input_tokens, output=output.usage.output_tokens
        )
        answers += filter(None, (valid(choice.message.text) for choice in output.choices))
        if len(answers) == count:
            break
    return answers


@solver
def council() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        subject = job["subjects"][state.sample_id - 1]
        drawn = await collect(*(draw(ask, SAMPLES) for ask in subject["asks"].values()))
        panel, runs = dict(zip(subject["asks"], drawn, strict=True)), []
        if all(len(samples) == SAMPLES for samples in drawn):
            runs = await collect(*(draw(ask, 1) for ask in judge_asks(job, subject, panel)))
        results.append(outcome(panel, [next(iter(run), None) for run in runs]))
        state.output.completion = results[-1]["status"]
        return state

    return solve


(log,) = eval(
    Task([Sample(subject["data"]) for subject in job["subjects"]], solver=council()),
    model=get_model(
        f"openai-api/local/{job['model']}",
        base_url=job["url"],
        api_key=job["key"],
        client_timeout=86_400,
    ),
    max_connections=job["concurrency"],
    display="none",
    log_dir=str(result_file.with_suffix(".logs")),
    log_realtime=False,
    log_model_api=False,
)
if log.status != "success":
    sys.exit(log.error.traceback)
result_file.write_text(json.dumps({"results": results, **spent}))
