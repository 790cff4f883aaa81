"""The embedded default: llama.cpp's server, on loopback, for as long as a scan needs it."""

import json
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from council.engines.weights import gguf_for
from council.hashing import digest
from council.network import free_port, responds
from council.processes import Child
from council.progress import Progress
from council.settings import Settings

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT_CONTEXT = 8192
_START_SECONDS = 900


@dataclass(frozen=True)
class Engine:
    """A running embedded engine. Its identity is that of its weights."""

    identity: str
    url: str
    api_key: str = field(repr=False)


@contextmanager
def start_embedded(
    model: str, context: int | None, settings: Settings, progress: Progress
) -> Iterator[Engine]:
    file = gguf_for(model, settings.cache, progress)
    name = Path(model).name if Path(model).expanduser().exists() else model
    root = f"http://127.0.0.1:{(port := free_port())}"
    # Other users of this machine, and web pages, can reach a loopback port too.
    api_key = secrets.token_urlsafe()
    options = {"file": str(file), "name": name, "port": port, "context": context or DEFAULT_CONTEXT}
    command = [
        sys.executable,
        "-P",
        str(Path(__file__).with_name("_llama_server.py")),
        json.dumps(options),
    ]
    with (
        Child(
            command, settings.home / "logs" / "embedded.log", {"LLAMA_API_KEY": api_key}
        ) as child,
        httpx.Client(headers={"Authorization": f"Bearer {api_key}"}, trust_env=False) as client,
    ):
        child.wait_until(
            lambda: responds(client, f"{root}/health"),
            _START_SECONDS,
            f"The embedded engine, with {name},",
            "Check that the file is whole, and that the model fits in memory.",
        )
        yield Engine(_identity(file), f"{root}/v1", api_key)


def _identity(file: Path) -> str:
    """Two fine-tunes of one model have the same size, and differ all through their weights."""
    size = file.stat().st_size
    with file.open("rb") as weights:
        pieces = [
            weights.seek(size * eighth // 8) and weights.read(4096).hex() for eighth in range(1, 8)
        ]
    return digest("embedded", size, pieces)
