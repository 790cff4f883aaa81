"""A checkpoint that runs in this process, on the CPU."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from council.engines.decoder import Decoder, Reading
from council.engines.vocabulary import Vocabulary, Writer
from council.engines.weights import identity_of
from council.errors import RefusedError, TooLongError
from council.inference.faults import InvalidReplyError, TruncatedReplyError
from council.inference.grammar import as_json, grammar_for
from council.inference.model import Generated, Model, ModelProfile, ServerLease
from council.inference.probabilities import options_begun_by, shares_of
from council.inference.replies import validated
from council.inference.requests import Call, Messages, ModelRequest, ModelResponse, wire_forms

# More would gain nothing, and a kill loses the round that is under way.
_REQUESTS_A_ROUND = 54


@dataclass(eq=False)
class _Job:
    """A request that waits for its round."""

    request: ModelRequest
    prompt: list[int]
    priority: tuple[int, ...]
    answer: asyncio.Future[Generated] = field(default_factory=asyncio.Future)


class EmbeddedModel(Model):
    """Answers in rounds. A round's prompts are read together, and its texts written together."""

    def __init__(self, name: str, graph: Path, context: int) -> None:
        self._decoder = Decoder(graph, context)
        self._vocabulary = Vocabulary(self._decoder.checkpoint, name)
        weights = graph.with_suffix(".weights")
        profile = ModelProfile(
            plain=True,
            batches=True,
            context=self._decoder.context,
            billions=weights.stat().st_size / 1e9,  # A parameter takes a byte.
            capacity=1,
        )
        super().__init__(name, profile, identity_of(weights))
        self._waiting: list[_Job] = []
        self._serving: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "council-engine")
        self._tokens_of = lru_cache(self._find_tokens)

    async def generate(
        self, requests: Sequence[ModelRequest], lease: ServerLease | None = None
    ) -> list[Generated]:
        jobs = [self._admit(request, lease.priority if lease else ()) for request in requests]
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        return await asyncio.gather(*(job.answer for job in jobs))

    async def count_tokens(self, messages: Messages) -> int:
        return len(self._prompt(messages))

    async def close(self) -> None:
        self._decoder.interrupt()
        self._thread.shutdown()

    def _prompt(self, messages: Messages) -> list[int]:
        return self._vocabulary.prompt([{"role": m.role, "content": m.content} for m in messages])

    def _admit(self, request: ModelRequest, priority: tuple[int, ...]) -> _Job:
        job = _Job(request, self._prompt(request.messages), priority)
        if request.tools:
            job.answer.set_result(RefusedError("the embedded engine takes no tools"))
        elif _size(job) > (context := self._decoder.context):
            cause = f"the prompt is longer than the model's context of {context:,} tokens"
            job.answer.set_result(TooLongError(cause))
        else:
            self._waiting.append(job)
        return job

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        while jobs := self._next_round():
            try:
                answers = await loop.run_in_executor(self._thread, self._answer, jobs)
            except Exception as error:
                for job in jobs:
                    if not job.answer.done():
                        job.answer.set_exception(error)
                continue
            for job, answer in zip(jobs, answers, strict=True):
                if not job.answer.done():  # Its caller may have been cancelled meanwhile.
                    job.answer.set_result(answer)

    def _next_round(self) -> list[_Job]:
        """The most urgent job, with those of its kind that fit into the cache beside it.

        A batch's texts wait for its choices, since a step of writing costs the same for many.
        """
        waiting = sorted(
            (job for job in self._waiting if not job.answer.done()),
            key=lambda job: (job.priority[:1], not job.request.options, job.priority),
        )
        jobs: list[_Job] = []
        room = self._decoder.slots
        for job in waiting:
            if bool(job.request.options) == bool(waiting[0].request.options):
                if (room := room - _size(job)) < 0 or len(jobs) == _REQUESTS_A_ROUND:
                    break
                jobs.append(job)
        self._waiting = [job for job in waiting if job not in jobs]
        return jobs

    def _answer(self, jobs: list[_Job]) -> list[Generated]:
        started = time.monotonic()
        writers = {
            job: self._vocabulary.writer(grammar_for(one), one.temperature, one.seed)
            for job in jobs
            if not (one := job.request).options
        }
        forced = {job: writer.tokens for job, writer in writers.items()}
        readings = self._decoder.read([job.prompt + forced.get(job, []) for job in jobs])
        self._write(writers, dict(zip(jobs, readings, strict=True)))
        latency = (time.monotonic() - started) * 1000
        answers: list[Generated] = []
        for job, reading in zip(jobs, readings, strict=True):
            usage = {
                "prompt_tokens": len(job.prompt),
                "cached_tokens": min(reading.cached, len(job.prompt)),
                "output_tokens": len(writers[job].tokens) if job in writers else 1,
            }
            self.spent.update(usage, requests=1)
            call = Call(model=self.name, seed=job.request.seed, latency_ms=latency, **usage)
            try:
                answers.append(
                    _written(job.request, writers[job], call)
                    if job in writers
                    else self._chosen(job.request, reading.logits, call)
                )
            except InvalidReplyError as error:
                answers.append(error)
        return answers

    def _write(self, writers: dict[_Job, Writer], readings: dict[_Job, Reading]) -> None:
        """Each step draws one token of every text that is unfinished."""
        going = [job for job, writer in writers.items() if not writer.is_done]
        while going:
            for job in going:
                writers[job].draw(readings[job].logits)
            going = [
                job
                for job in going
                if not writers[job].is_done and len(writers[job].tokens) < job.request.max_tokens
            ]
            sequences = [job.prompt + writers[job].tokens for job in going]
            readings = dict(zip(going, self._decoder.read(sequences), strict=True))

    def _chosen(
        self, request: ModelRequest, logits: NDArray[np.float32], call: Call
    ) -> ModelResponse:
        """From the whole vocabulary, so that an unlikely option keeps its true log-odds."""
        weights = np.exp(logits.astype(np.float64) - logits.max())
        if not np.isfinite(total := weights.sum()):
            raise InvalidReplyError("the model's output is no number")
        tokens = self._tokens_of(request.options)
        mass = {name: float(weights[own].sum() / total) for name, own in tokens.items()}
        shares = shares_of(mass, sum(mass.values()))
        reply = dict.fromkeys(request.reply.model_fields, max(shares, key=shares.__getitem__))
        return ModelResponse(reply=reply, probabilities=shares, call=call)

    def _find_tokens(self, options: tuple[str, ...]) -> dict[str, list[int]]:
        """For each option, the tokens that can begin it and no other."""
        names = {form: name for name, form in wire_forms(options).items()}
        found: dict[str, list[int]] = {name: [] for name in options}
        initials, forms = {form[0].lower() for form in names}, tuple(names)
        for token, spelling in enumerate(self._vocabulary.spellings):
            if spelling.lstrip()[:1].lower() in initials and (
                begun := options_begun_by(spelling, forms)
            ):
                found[names[begun[0]]].append(token)
        return found


def _size(job: _Job) -> int:
    """Tokens that a grammar forces can take a reply a little past its limit."""
    return len(job.prompt) + (0 if job.request.options else job.request.max_tokens + 32)


def _written(request: ModelRequest, writer: Writer, call: Call) -> ModelResponse:
    if not writer.is_done:
        raise TruncatedReplyError("the reply was cut off at its token limit")
    reply = validated(as_json(writer.text, request), request.reply)
    return ModelResponse(reply=reply.model_dump(), call=call)
