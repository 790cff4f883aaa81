"""How much of a pool's capacity a scan uses. The servers are simulations of GPUs, and one is slow.

uv run python benchmarks/simulated_pool.py [SUBJECTS [TOKENS_A_SECOND]]
"""

import asyncio
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass

import httpx

from assets import assets, write_assets
from common import COUNCIL, Record, in_a_process, prefect_server, scratch_home, timed, wait_for
from council.network import free_port
from scripted import Request, ScriptedServer

SPEEDS = (1, 1, 1, 1, 1, 1, 1, 1 / 3)
_WEIGHTS_SECONDS = 0.015
_TOKENS_A_STEP = 2048
_MOST_SEQUENCES = 256
_BLOCK_TOKENS = 16
_CHARACTERS_A_TOKEN = 3
_TOKENS_A_TEXT = 8


@dataclass
class _Sequence:
    unread: int
    unwritten: int
    done: asyncio.Future[None]


class Gpu:
    """Continuous batching with a prefix cache. A step takes the longer of reading the weights and
    computing its tokens, so a small batch wastes capacity, as on a real GPU."""

    def __init__(self, speed: float, tokens_a_second: float, pools_blocks: set[int]) -> None:
        self._pools_blocks = pools_blocks
        self._speed, self._rate = speed, tokens_a_second
        self._blocks: set[int] = set()
        self._queue: deque[_Sequence] = deque()
        self._stepping: asyncio.Task[None] | None = None
        self.seen = {"tokens": 0.0, "needed": 0.0}

    async def answer(self, request: Request) -> None:
        self.seen.setdefault("first", time.time())
        written = 1 if request.body.get("logprobs") else _TOKENS_A_TEXT
        done = asyncio.get_running_loop().create_future()
        prompt = request.prompt
        # What one cache for the whole pool would have read. Anything more counts as waste.
        self.seen["needed"] += _uncached(prompt, self._pools_blocks) + written - 1
        self._queue.append(_Sequence(_uncached(prompt, self._blocks), written - 1, done))
        if not self._stepping or self._stepping.done():
            self._stepping = asyncio.create_task(self._step())
        await done
        self.seen["last"] = time.time()

    async def _step(self) -> None:
        running: list[_Sequence] = []
        clock = time.monotonic()  # Its own, so that a late timer is not the GPU's loss.
        while running or self._queue:
            while self._queue and len(running) < _MOST_SEQUENCES:
                running.append(self._queue.popleft())
            tokens = 0
            for one in running:
                read = min(one.unread, max(0, _TOKENS_A_STEP - tokens))
                wrote = not one.unread
                one.unread, one.unwritten = one.unread - read, one.unwritten - wrote
                tokens += read + wrote
            self.seen["tokens"] += tokens
            clock += max(_WEIGHTS_SECONDS, tokens / self._rate) / self._speed
            await asyncio.sleep(clock - time.monotonic())
            for one in running:
                if not (one.unread or one.unwritten):
                    one.done.set_result(None)
            running = [one for one in running if not one.done.done()]


def _uncached(prompt: str, blocks: set[int]) -> int:
    size, chain, cached = _BLOCK_TOKENS * _CHARACTERS_A_TOKEN, 0, 0
    for end in range(size, len(prompt), size):
        chain = hash((chain, prompt[end - size : end]))
        cached += chain in blocks
        blocks.add(chain)
    return -(-len(prompt) // _CHARACTERS_A_TOKEN) - cached * _BLOCK_TOKENS


def _serve(speeds: dict[int, float], tokens_a_second: float) -> None:
    pools_blocks: set[int] = set()
    for port, speed in speeds.items():
        gpu = Gpu(speed, tokens_a_second, pools_blocks)
        server = ScriptedServer(gpu.answer, port=port, vllm="0.36.0", metrics=gpu.seen.copy)
        server.requests = deque(maxlen=0)
    threading.Event().wait()


def scan(subjects: int, tokens_a_second: float) -> list[Record]:
    """What each server saw."""
    ports = {free_port(): speed for speed in SPEEDS}
    roots = [f"http://127.0.0.1:{port}" for port in ports]
    with scratch_home() as home, in_a_process(_serve, ports, tokens_a_second):
        wait_for(f"{roots[-1]}/health")
        file = write_assets(home / "in.jsonl", assets(subjects))
        timed(COUNCIL, "scan", file, *(f"--endpoint={root}" for root in roots))
        return [httpx.get(f"{root}/metrics", trust_env=False).json() for root in roots]


def main(subjects: int = 4000, tokens_a_second: int = 8000) -> None:
    with prefect_server():
        pool = scan(subjects, tokens_a_second)
    needed = sum(one["needed"] for one in pool)
    seconds = max(one["last"] for one in pool) - min(one["first"] for one in pool)
    capacity = sum(SPEEDS) * tokens_a_second * seconds
    busy = (
        one["tokens"] / (speed * tokens_a_second * seconds)
        for one, speed in zip(pool, SPEEDS, strict=True)
    )
    print(
        f"Simulated: {subjects / seconds:.1f} verdicts a second, {needed / capacity:.1%} of capacity"
    )
    print(
        f"{needed / subjects:,.0f} tokens a verdict; each server was busy for",
        *(f"{share:.0%}" for share in busy),
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
