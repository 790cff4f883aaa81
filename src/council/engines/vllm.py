"""Running one `vllm serve` a GPU, and keeping each alive."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

import httpx

from council.engines.metrics import parse_metrics
from council.engines.registry import RunningPool, registered
from council.errors import ConfigError, EngineError
from council.network import is_loopback, responds, why_taken
from council.processes import Child
from council.progress import Progress
from council.settings import Settings

FLAGS = (
    # A model's own generation config would cap every reply and fill in sampling defaults.
    *("--generation-config", "vllm"),
    # Free whitespace lets a model pad its JSON until it runs out of tokens.
    "--structured-outputs-config",
    json.dumps({"backend": "xgrammar", "disable_any_whitespace": True}),
    "--enable-prompt-tokens-details",
    # By default vLLM lets any web page that the user opens call it.
    *("--allowed-origins", "[]"),
)
# Prefixes are shared by whole blocks. At vLLM's 64, a verdict reads about half as much again.
_SMALL_BLOCKS = ("--block-size", "16")
_NEEDS_OTHER_BLOCKS = re.compile(r"block.size.*(not supported|multiples? of)", re.IGNORECASE)
_START_SECONDS = 3600
_NO_GPU = (
    "Found no NVIDIA GPU. Without one, `council scan` runs its embedded engine by itself, and "
    "--endpoint reaches servers elsewhere. If this machine has GPUs, check that nvidia-smi lists "
    "them and that CUDA_VISIBLE_DEVICES does not hide them, or name them with --gpus 0,1."
)


@dataclass(frozen=True)
class PoolOptions:
    """Which vLLM servers `council pool up` starts, and how."""

    model: str
    gpu_groups: list[list[str]]
    host: str
    port: int
    vllm: str | None
    extra_flags: Sequence[str]


def run_pool(options: PoolOptions, settings: Settings, progress: Progress) -> None:
    """Start the servers and supervise them until interrupted. All of them stop with it."""
    if not is_loopback(options.host) and not settings.api_key:
        raise ConfigError(
            f"--host {options.host} opens the servers to the network. Set COUNCIL_API_KEY."
        )
    command = [_find_vllm(options.vllm), "serve", options.model, *FLAGS]
    stopping = threading.Event()
    keepers = [
        _Keeper(command, gpus, options.port + offset, options, settings, progress, stopping)
        for offset, gpus in enumerate(options.gpu_groups)
    ]
    pool = RunningPool(model=options.model, endpoints=[f"{keeper.root}/v1" for keeper in keepers])
    with registered(settings.home, pool), ThreadPoolExecutor(len(keepers)) as threads:
        for keeper in keepers:
            keeper.require_free_port()
        running = [threads.submit(keeper.run) for keeper in keepers]
        try:
            announced = False
            while not (ended := wait(running, timeout=0.2, return_when=FIRST_EXCEPTION).done):
                if not announced and all(keeper.has_been_ready for keeper in keepers):
                    announced = True
                    progress.note(
                        "The pool is ready, and scans on this machine will use it. Ctrl-C stops it."
                    )
            ended.pop().result()
        finally:
            stopping.set()


def gpu_groups(chosen: str | None, tensor_parallel: int) -> list[list[str]]:
    gpus = _split(chosen) if chosen else _visible_gpus()
    if not gpus:
        raise ConfigError(_NO_GPU)
    if len(gpus) % tensor_parallel:
        raise ConfigError(
            f"{len(gpus)} GPUs do not make groups of {tensor_parallel}. Change --tensor-parallel or --gpus."
        )
    return [gpus[start : start + tensor_parallel] for start in range(0, len(gpus), tensor_parallel)]


def _split(devices: str) -> list[str]:
    return [device for device in devices.replace(",", " ").split() if device != "-1"]


def _visible_gpus() -> list[str]:
    try:
        query = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
        present = subprocess.run(
            query, capture_output=True, text=True, check=True, timeout=60
        ).stdout
    except OSError, subprocess.SubprocessError:
        return []
    return _split(os.environ.get("CUDA_VISIBLE_DEVICES", present))


def _find_vllm(named: str | None) -> str:
    search = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    if found := shutil.which(named or "vllm", path=search):
        return found
    raise ConfigError(
        f"There is no command {named or 'vllm'}. Install the gpu extra (`uv sync --extra gpu`), "
        "or pass --vllm with the path of one in another environment."
    )


@dataclass
class _Keeper:
    """Keeps one server running."""

    command: list[str]
    gpus: list[str]
    port: int
    options: PoolOptions
    settings: Settings
    progress: Progress
    stopping: threading.Event
    has_been_ready: bool = False
    blocks: tuple[str, ...] = _SMALL_BLOCKS

    @property
    def root(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.options.host, self.options.host)
        return str(httpx.URL(scheme="http", host=host, port=self.port))

    @property
    def name(self) -> str:
        return f"vLLM on GPU {','.join(self.gpus)} at {self.root}"

    def require_free_port(self) -> None:
        """Or another program's server would pass for ours."""
        if cause := why_taken(self.options.host, self.port):
            raise ConfigError(f"Cannot listen at {self.root}: {cause}. Pass another --port.")

    def run(self) -> None:
        key = self.settings.api_key.get_secret_value() if self.settings.api_key else None
        headers = {"Authorization": f"Bearer {key}"} if key else None
        failed_starts = 0
        with httpx.Client(base_url=self.root, headers=headers, trust_env=False) as client:
            while not self.stopping.wait(min(2**failed_starts - 1, 60)):
                child = self._launch(key)
                try:
                    with child:
                        self._await_ready(child, client)
                        failed_starts = 0
                        if fate := self._watch(child, client):
                            self.progress.warn(f"{self.name} {fate} Restarting it.")
                except EngineError as error:
                    if self.has_been_ready:
                        failed_starts += 1
                        self.progress.warn(str(error))
                    elif self.blocks and _NEEDS_OTHER_BLOCKS.search(child.recent_output()):
                        self.blocks = ()
                        self.progress.note(f"{self.name} needs its own size of cache block.")
                    else:  # One that never came up is misconfigured, and no restart can help.
                        raise

    def _launch(self, key: str | None) -> Child:
        log = self.settings.home / "logs" / f"vllm-{self.port}.log"
        self.progress.note(f"Starting {self.name}. Its log: {log}")
        place = ["--host", self.options.host, "--port", str(self.port)]
        place += ["--tensor-parallel-size", str(len(self.gpus))]
        env = {
            "CUDA_VISIBLE_DEVICES": ",".join(self.gpus),
            "CUDA_DEVICE_ORDER": os.environ.get("CUDA_DEVICE_ORDER", "PCI_BUS_ID"),
            # vLLM's inner sockets have no key, and would listen on the network.
            "VLLM_HOST_IP": "127.0.0.1",
            "GLOO_SOCKET_IFNAME": "lo",
        }
        # The key goes in the environment, since anyone can read a command line.
        secret = {"VLLM_API_KEY": key} if key else {}
        command = [*self.command, *self.blocks, *place, *self.options.extra_flags]
        return Child(command, log, env | secret)

    def _await_ready(self, child: Child, client: httpx.Client) -> None:
        child.wait_until(
            lambda: self.stopping.is_set() or responds(client, "/health"),
            _START_SECONDS,
            self.name,
            "If it ran out of memory, add `-- --max-model-len 8192`, or use --tensor-parallel.",
        )
        if not self.stopping.is_set():
            self.has_been_ready = True
            self.progress.note(f"{self.name} is ready.")

    def _watch(self, child: Child, client: httpx.Client) -> str | None:
        """What became of the server, or None when the pool is stopping."""
        patience = self.settings.timeout
        worked_at, tokens = time.monotonic(), self._tokens(client)
        while not self.stopping.wait(0.5):
            if not child.running:
                return f"has died: {child.last_words()}"
            if time.monotonic() - worked_at > patience / 4:
                # /health stays green when the engine hangs, and a probe may queue behind real
                # work. So it hangs only if it neither gets on with that work nor answers.
                silent = self._tokens(client) == tokens and not self._answers(client, patience)
                if silent and self._tokens(client) == tokens and child.running:
                    return f"has done nothing for {patience:.0f} s."
                worked_at, tokens = time.monotonic(), self._tokens(client)
        return None

    def _tokens(self, client: httpx.Client) -> float | None:
        try:
            load = parse_metrics(client.get("/metrics").text)
        except httpx.HTTPError:
            return None
        return (load.prompt_tokens or 0) + (load.output_tokens or 0)

    def _answers(self, client: httpx.Client, seconds: float) -> bool:
        body = {"messages": [{"role": "user", "content": "Hello"}], "max_tokens": 1}
        try:
            return client.post("/v1/chat/completions", json=body, timeout=seconds).status_code < 500
        except httpx.HTTPError:
            return False
