"""The servers of the side-by-side benchmark. Each is handed out with an empty prefix cache."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from common import COUNCIL, instant_server, timed
from council.engines.llama_cpp import start_llama
from council.engines.metrics import parse_metrics
from council.engines.weights import DEFAULT_CONTEXT, file_for
from council.network import free_port, responds
from council.processes import Child
from council.progress import Progress
from council.settings import Settings, load_settings


@dataclass(frozen=True)
class Served:
    root: str
    model: str
    key: str = "unused"
    is_llama: bool = False
    concurrency: int = Settings.model_fields["max_concurrency"].default

    def tokens(self) -> tuple[float, float]:
        """The uncached prompt tokens and the output tokens that the server itself has counted."""
        headers = {"Authorization": f"Bearer {self.key}"}
        load = parse_metrics(
            httpx.get(f"{self.root}/metrics", headers=headers, trust_env=False).text
        )
        read = load.prompt_tokens or 0  # llama.cpp counts only what it had to read.
        return (load.prefix_queries or read) - (load.prefix_hits or 0), load.output_tokens or 0

    def count_tokens(self, text: str) -> int:
        """By vLLM's tokenizer. Other servers give 0."""
        asked = {"model": self.model, "prompt": text}
        reply = httpx.post(f"{self.root}/tokenize", json=asked, trust_env=False, timeout=60)
        return int(reply.json().get("count", 0))


Cold = Callable[[], AbstractContextManager[Served]]


@contextmanager
def vllm(model: str, pool_arguments: list[str]) -> Iterator[Cold]:
    root = f"http://127.0.0.1:{(port := free_port())}"
    command = [COUNCIL, "pool", "up", "--model", model, "--port", str(port), *pool_arguments]

    @contextmanager
    def cold() -> Iterator[Served]:
        if client.post(f"{root}/reset_prefix_cache").is_error:
            sys.exit("vLLM did not empty its prefix cache.")
        yield Served(root, model)
        if "Restarting" in pool.log.read_text():
            sys.exit(f"vLLM failed, so the run does not count:\n{pool.log.read_text()}")

    with (
        TemporaryDirectory() as home,
        Child(
            command, Path(home) / "log", {"COUNCIL_HOME": home, "VLLM_SERVER_DEV_MODE": "1"}
        ) as pool,
        httpx.Client(trust_env=False, timeout=60) as client,
    ):
        pool.wait_until(lambda: responds(client, f"{root}/health"), 3600, "vLLM", "")
        timed(
            COUNCIL, "doctor", "--endpoint", root
        )  # No contestant should pay for its first requests.
        yield cold


@contextmanager
def gguf(model: str, _arguments: list[str]) -> Iterator[Cold]:
    settings = load_settings()
    file = file_for(model, settings.cache, Progress())

    @contextmanager
    def cold() -> Iterator[Served]:
        with start_llama(file, model, DEFAULT_CONTEXT, settings.home) as engine:
            root, key = (
                engine.url.removesuffix("/v1"),
                {"Authorization": f"Bearer {engine.api_key}"},
            )
            slots = httpx.get(f"{root}/props", headers=key, trust_env=False).json()["total_slots"]
            yield Served(root, model, engine.api_key, True, slots)

    yield cold


@contextmanager
def instant(_model: str, _arguments: list[str]) -> Iterator[Cold]:
    @contextmanager
    def cold() -> Iterator[Served]:
        with instant_server() as root:
            yield Served(root, "scripted")

    yield cold
