"""A GGUF file on llama.cpp's server, on loopback, for as long as a scan needs it."""

import json
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from council.network import free_port, responds
from council.processes import Child, usable_cores

_START_SECONDS = 900


@dataclass(frozen=True)
class Engine:
    """A running server."""

    url: str
    api_key: str = field(repr=False)


@contextmanager
def start_llama(file: Path, name: str, context: int, home: Path) -> Iterator[Engine]:
    root = f"http://127.0.0.1:{(port := free_port())}"
    # Other users of this machine, and web pages, can reach a loopback port too.
    api_key = secrets.token_urlsafe()
    options = {"file": str(file), "name": name, "port": port, "context": context}
    options["cores"] = usable_cores()
    command = [
        sys.executable,
        "-P",
        str(Path(__file__).with_name("_llama_server.py")),
        json.dumps(options),
    ]
    with (
        Child(command, home / "logs" / "embedded.log", {"LLAMA_API_KEY": api_key}) as child,
        httpx.Client(headers={"Authorization": f"Bearer {api_key}"}, trust_env=False) as client,
    ):
        child.wait_until(
            lambda: responds(client, f"{root}/health"),
            _START_SECONDS,
            f"The embedded engine, with {name},",
            "Check that the file is whole, and that the model fits in memory.",
        )
        yield Engine(f"{root}/v1", api_key)
