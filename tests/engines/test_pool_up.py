"""`council pool up`, with a stand-in for the vllm command. test_contract.py runs the real one."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import council
from council.engines.vllm import gpu_groups
from council.errors import ConfigError
from council.network import free_port
from helpers import COUNCIL, ROOT, proposals, running, statuses, wait_for

VLLM = f"""#!{sys.executable}
import json, os, pathlib, sys, threading
sys.path.insert(0, {str(ROOT / "tests")!r})
from scripted import HANG, ScriptedServer
port = int(sys.argv[sys.argv.index("--port") + 1])
if "--broken" in sys.argv:
    sys.exit("ValueError: the model does not fit")
if sys.argv[2] == "sparse" and "--block-size" in sys.argv:
    sys.exit("ValueError: No valid attention backend found: [block_size not supported]")
hung = pathlib.Path(f"hang-{{os.getpid()}}")
server = ScriptedServer(lambda r: HANG if hung.exists() else None, sys.argv[2], port, metrics=lambda: (
    f'vllm:generation_tokens_total{{{{engine="0"}}}} {{0 if hung.exists() else len(server.requests)}}\\n'
    'vllm:prefix_cache_hits_total 1.0\\nvllm:prefix_cache_queries_total 4.0\\nvllm:num_requests_waiting 2.0'))
with open("launches", "a") as log:
    print(json.dumps([os.getpid(), os.environ["CUDA_VISIBLE_DEVICES"], sys.argv]), file=log)
threading.Event().wait()
"""


@pytest.fixture
def commands(tmp_path, monkeypatch):
    for name, text in {
        "fake-vllm": VLLM,
        "nvidia-smi": "#!/bin/sh\nprintf '0\\n1\\n2\\n3\\n'",
    }.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def launches(count):
    def read():
        lines = Path("launches").read_text().splitlines() if Path("launches").exists() else []
        return len(lines) >= count and list(map(json.loads, lines))

    return wait_for(read)


def test_a_pool_is_started_found_restarted_and_stopped(commands, cli, starter, monkeypatch):
    monkeypatch.setenv("COUNCIL_TIMEOUT", "2")
    up = ("pool", "up", "--model", "big", "--tensor-parallel", 2, "--vllm", "fake-vllm", "--port")
    with running(
        COUNCIL, *up, free_port() - 20_000, "--", "--extra", stderr=subprocess.PIPE
    ) as pool:
        assert any("The pool is ready" in line for line in pool.stderr)
        first, second = launches(2)
        assert {first[1], second[1]} == {"0,1", "2,3"}
        for flag in (
            "--host 127.0.0.1",
            "--tensor-parallel-size 2",
            "disable_any_whitespace",
            "--block-size 16",
            "--extra",
        ):
            assert flag in " ".join(first[2])
        assert statuses(council.evaluate(proposals(2), starter)) == ["decided"] * 2
        for row in json.loads(cli("pool", "status", "--format", "json").stdout):
            assert (row["health"], row["waiting"], row["prefix_cache_hit_rate"]) == ("ok", 2, 0.25)
        assert "already up" in cli(*up, free_port(), status=2).stderr
        psutil.Process(first[0]).kill()
        Path(f"hang-{second[0]}").touch()
        started = launches(4)
        pool.terminate()
        pool.wait(60)
    assert not any(psutil.pid_exists(pid) for pid, *_ in started)
    assert "No pool is up" in cli("pool", "status", status=2).stderr


def test_a_model_that_takes_no_small_blocks_starts_with_its_own(commands):
    up = ("pool", "up", "--model", "sparse", "--gpus", "0", "--vllm", "fake-vllm", "--port")
    with running(COUNCIL, *up, free_port(), stderr=subprocess.PIPE) as pool:
        assert any("The pool is ready" in line for line in pool.stderr)
        assert "--block-size" not in launches(1)[0][2]
        pool.terminate()
        pool.wait(60)


def test_what_stops_a_pool_from_starting_is_named(commands, cli):
    up = ("pool", "up", "--model", "big", "--gpus", "0", "--port")
    assert (
        "does not fit"
        in cli(*up, free_port(), "--vllm", "fake-vllm", "--", "--broken", status=1).stderr
    )
    assert "gpu extra" in cli(*up, free_port(), "--vllm", "absent", status=2).stderr
    assert "COUNCIL_API_KEY" in cli(*up, free_port(), "--host", "0.0.0.0", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "another --port"
            in cli(*up, taken.getsockname()[1], "--vllm", "fake-vllm", status=2).stderr
        )


def test_only_visible_gpus_are_used(commands, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,1")
    assert gpu_groups(None, 1) == [["3"], ["1"]]
    with pytest.raises(ConfigError, match="groups of 4"):
        gpu_groups(None, 4)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(ConfigError, match="embedded engine"):
        gpu_groups(None, 1)
