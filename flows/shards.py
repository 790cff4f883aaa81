"""One scan across a work pool. Workers share only Prefect's server and its result storage."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from secrets import token_hex
from typing import Any
from uuid import UUID

import httpx
from council.flows.scan import prefect_steps
from council.tasks.artifacts import showing_progress
from council.tasks.common import RunLog
from council.tasks.ticking import ticking
from prefect import flow, get_client, states
from prefect.client.orchestration import SyncPrefectClient
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.results import get_default_result_storage
from prefect.runtime import flow_run

from council.errors import ConfigError, EngineError
from council.inference.loop import is_past
from council.interpreter import tuned_for_scanning
from council.judging.gates import OUT_OF_TIME, why_unfit
from council.judging.results import Decision, result_for
from council.pipeline import run_batches
from council.progress import Counting
from council.runtime import open_runtime
from council.scanning.job import open_toolbox
from council.scanning.scan import Scan
from council.scanning.shards import Shard, ShardInput
from council.scanning.sink import BatchResult
from council.settings import load_settings

_DEPLOYMENT = "council-shard/shard"
_ATTEMPTS = 3
_LOOK_EVERY_SECONDS = 2
_BEAT, _SENT = "council.beat", "council.sent"


class _Storage:
    def __init__(self) -> None:
        self._block: Any = get_default_result_storage()

    def write(self, key: str, text: str) -> None:
        self._block.write_path(f"council/{key}", text.encode())

    def take(self, key: str) -> bytes:
        """Prefect's storage cannot delete, so what was read is emptied."""
        try:
            content: bytes = self._block.read_path(f"council/{key}")
        except ValueError, OSError:
            raise ConfigError(
                f"Prefect's result storage has no council/{key}. Give the scan and every worker the "
                "same PREFECT_DEFAULT_RESULT_STORAGE_BLOCK, or a shared PREFECT_LOCAL_STORAGE_PATH."
            ) from None
        self.write(key, "")
        return content

    def empty_from(self, key: str, first: int) -> None:
        """The batches that a killed worker wrote, and did not live to announce."""
        with suppress(Exception):  # Each kind of storage has its own error for a missing key.
            for number in count(first):
                self.take(f"{key}.{number}")


@flow(name="council-shard", retries=0, persist_result=False)
def shard_flow(key: str) -> None:
    """Judge one shard. A scan with `shards` starts it: it is not for running by hand."""
    storage, shards = _Storage(), list[Shard]()
    with _beating(shards), tuned_for_scanning():
        given = ShardInput.model_validate_json(storage.take(key))
        shards.append(
            Shard(given, lambda at, batch: storage.write(f"{key}.{at}", batch.model_dump_json()))
        )
        with open_runtime(load_settings().model_copy(update=given.settings), RunLog()) as runtime:
            council = runtime.council(
                given.pack,
                given.scope,
                explain=given.explain,
                fitted=given.fitted,
                offsets=given.offsets,
                references=given.references,
                deadline=given.deadline,
            )
            with open_toolbox(given.pack, runtime, given.reach) as toolbox:
                run_batches(council, list(given.subjects), shards[0], prefect_steps(), toolbox)


@contextmanager
def _beating(shards: list[Shard]) -> Iterator[None]:
    """A killed worker leaves its run as Running, so a live one keeps changing the run's labels."""
    own, beats = UUID(flow_run.id), count()

    def beat() -> None:
        client.update_flow_run_labels(
            own, {_BEAT: next(beats), _SENT: sum(one.sent for one in shards)}
        )

    # The last beat announces the last results, so it must not be given up on.
    with get_client(sync_client=True) as client, ticking(beat, _LOOK_EVERY_SECONDS, last_wait=None):
        yield


@dataclass
class _Attempt:
    shard: int
    number: int
    left: list[int]
    key: str
    run_id: UUID
    received: int = 0
    sign_of_life: object = None
    heard_at: float = field(default_factory=time.monotonic)


def judge_in_shards(scan: Scan, shards: int) -> None:
    """Subjects are dealt out in turn, so that every worker begins with those of highest priority."""
    unfinished = scan.unfinished()
    counting = Counting(scan.progress, "Judging", len(unfinished))
    with get_client(sync_client=True) as client, showing_progress(counting):
        dispatcher = _Dispatcher(scan, client, counting)
        try:
            for shard in range(min(shards, len(unfinished))):
                dispatcher.start(shard + 1, 1, unfinished[shard::shards])
            dispatcher.wait()
        finally:
            dispatcher.cancel_all()


class _Dispatcher:
    def __init__(self, scan: Scan, client: SyncPrefectClient, counting: Counting) -> None:
        self._scan = scan
        self._client = client
        self._counting = counting
        self._storage = _Storage()
        self._attempts: list[_Attempt] = []
        self._busy_at = time.monotonic()

    def start(self, shard: int, number: int, positions: list[int]) -> None:
        key = f"{self._scan.id}/{shard}-{token_hex(4)}"
        self._storage.write(key, ShardInput.of(self._scan, positions).model_dump_json())
        name = f"shard {shard}" + f", attempt {number}" * (number > 1)
        try:
            run: Any = run_deployment(
                _DEPLOYMENT, parameters={"key": key}, flow_run_name=name, timeout=0
            )
        except ObjectNotFound:
            self._storage.write(key, "")
            raise ConfigError(
                f"Prefect has no deployment {_DEPLOYMENT}. Run `council nightly`, or `prefect deploy --all`."
            ) from None
        self._attempts.append(_Attempt(shard, number, positions, key, run.id))

    def wait(self) -> None:
        while self._attempts:
            time.sleep(_LOOK_EVERY_SECONDS)
            for attempt in list(self._attempts):
                self._look_at(attempt)
            if (idle := time.monotonic() - self._busy_at) > max(
                self._scan.runtime.settings.outage_wait, 60
            ):
                raise EngineError(
                    f"No worker has taken a shard for {idle:.0f} s. Start one: "
                    "prefect worker start --pool council --work-queue shards --limit 1"
                )

    def cancel_all(self) -> None:
        for attempt in list(self._attempts):
            with suppress(httpx.HTTPError):
                self._client.set_flow_run_state(attempt.run_id, states.Cancelling())
                self._receive(attempt, self._client.read_flow_run(attempt.run_id).labels)
            self._storage.write(attempt.key, "")

    def _look_at(self, attempt: _Attempt) -> None:
        run, now = self._client.read_flow_run(attempt.run_id), time.monotonic()
        assert run.state is not None
        self._receive(attempt, run.labels)
        sign = (run.state.type, run.labels.get(_BEAT))
        if sign != attempt.sign_of_life or run.state.is_scheduled():
            attempt.sign_of_life, attempt.heard_at = sign, now
        if not run.state.is_scheduled():
            self._busy_at = now
        late = is_past(self._scan.options.deadline)
        if run.state.is_final():
            self._end(attempt, late, run.state.message or str(run.state.name))
        elif late and run.state.is_scheduled():
            self._client.set_flow_run_state(run.id, states.Cancelled(), force=True)
        elif now - attempt.heard_at > self._scan.runtime.settings.shard_silence:
            self._client.set_flow_run_state(
                run.id, states.Crashed(message="Its worker went silent."), force=True
            )

    def _receive(self, attempt: _Attempt, labels: dict[str, Any]) -> None:
        while attempt.received < labels.get(_SENT, 0):
            attempt.received += 1
            sent = self._storage.take(f"{attempt.key}.{attempt.received}")
            self._scan.record(batch := BatchResult.model_validate_json(sent))
            attempt.left = [at for at in attempt.left if at not in batch.results]
            self._counting.advance(len(batch.results))

    def _end(self, attempt: _Attempt, late: bool, cause: str) -> None:
        self._attempts.remove(attempt)
        self._storage.write(attempt.key, "")
        if not attempt.left:
            return
        self._storage.empty_from(attempt.key, attempt.received + 1)
        if late or attempt.number == _ATTEMPTS:
            reason = f"Its shard failed {_ATTEMPTS} times: {cause}"
            lost = OUT_OF_TIME if late else Decision(status="incomplete", reason=reason)
            scan = self._scan
            subjects = {at: scan.subject(at) for at in attempt.left}
            results = {
                at: result_for(scan.id, one, why_unfit(scan.pack, one) or lost)
                for at, one in subjects.items()
            }
            scan.record(BatchResult(results=results))
        else:
            self._scan.progress.warn(
                f"Shard {attempt.shard} ended early, so {len(attempt.left):,} subjects go to "
                f"another run. {cause}"
            )
            self.start(attempt.shard, attempt.number + 1, attempt.left)
