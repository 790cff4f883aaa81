"""The plain pattern: asyncio, 27 persona calls and 3 judge calls a subject."""

import asyncio
import json
import sys
from collections import Counter
from pathlib import Path

import aiohttp
from rules import ATTEMPTS, SAMPLES, Json, judge_asks, outcome, shape_of, valid


async def main(job: Json) -> Json:
    spent: Counter[str] = Counter()
    results = []
    waiting = iter(job["subjects"])

    async def call(ask: Json) -> Json | None:
        body = {
            "model": job["model"],
            "messages": [{"role": role, "content": ask[role]} for role in ("system", "user")],
            "temperature": ask["temperature"],
            "max_tokens": ask["max_tokens"],
            **shape_of(ask),
        }
        for _ in range(ATTEMPTS):
            async with session.post(f"{job['url']}/chat/completions", json=body) as response:
                reply = await response.json(content_type=None)
            usage = reply["usage"]
            cached = usage.get("prompt_tokens_details", {}).get("cached_tokens", 0)
            spent.update(
                requests=1,
                uncached=usage["prompt_tokens"] - cached,
                output=usage["completion_tokens"],
            )
            if answer := valid(reply["choices"][0]["message"]["content"]):
                return answer
        return None

    async def sample(ask: Json) -> list[Json]:
        return list(filter(None, await asyncio.gather(*(call(ask) for _ in range(SAMPLES)))))

    async def work() -> None:
        for subject in waiting:
            drawn = await asyncio.gather(*map(sample, subject["asks"].values()))
            panel, runs = dict(zip(subject["asks"], drawn, strict=True)), []
            if all(len(samples) == SAMPLES for samples in drawn):
                runs = await asyncio.gather(*map(call, judge_asks(job, subject, panel)))
            results.append(outcome(panel, runs))

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=job["concurrency"], keepalive_timeout=3),
        headers={"Authorization": f"Bearer {job['key']}"},
        timeout=aiohttp.ClientTimeout(),
        raise_for_status=True,
    ) as session:
        await asyncio.gather(*(work() for _ in range(job["concurrency"])))
    return {"results": results, **spent}


if __name__ == "__main__":
    job_file, result_file = map(Path, sys.argv[1:])
    result_file.write_text(json.dumps(asyncio.run(main(json.loads(job_file.read_text())))))
