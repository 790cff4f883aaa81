"""The few figures that council reads from a server's /metrics."""

import re
from typing import NamedTuple


class Load(NamedTuple):
    """None where the server does not tell."""

    running: float | None
    waiting: float | None
    prompt_tokens: float | None
    output_tokens: float | None
    prefix_hits: float | None
    prefix_queries: float | None


_NAMES = {
    "running": "vllm:num_requests_running|llamacpp:requests_processing",
    "waiting": "vllm:num_requests_waiting|llamacpp:requests_deferred",
    "prompt_tokens": "vllm:prompt_tokens|llamacpp:prompt_tokens",
    "output_tokens": "vllm:generation_tokens|llamacpp:tokens_predicted",
    "prefix_hits": "vllm:prefix_cache_hits",
    "prefix_queries": "vllm:prefix_cache_queries",
}


def parse_metrics(text: str) -> Load:
    def total(names: str) -> float | None:
        values = re.findall(rf"(?m)^(?:{names})(?:_total)?(?:\{{.*\}})? (\d[\d.e+-]*)", text)
        return sum(map(float, values)) if values else None

    return Load(**{field: total(names) for field, names in _NAMES.items()})
