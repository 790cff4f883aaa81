"""What council relies on from a real engine: the embedded one, llama.cpp and, on request, vLLM."""

import asyncio
import json
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil
import pytest

import council
from council.engines.llama_cpp import start_llama
from council.engines.weights import _choose
from council.errors import ConfigError
from council.inference.diagnosis import examine
from council.inference.discovery import ModelPlan
from council.inference.endpoints import Endpoint
from council.network import free_port
from council.packs.scaffold import create_pack
from council.settings import ModelSettings, load_settings
from council.subjects.fence import defuse
from engines.gguf_file import write_gguf
from helpers import COUNCIL, SMALL_MODEL, rows, running

CONTEXT = 2048


@pytest.fixture(scope="module")
def gguf_file(tmp_path_factory):
    return write_gguf(SMALL_MODEL, tmp_path_factory.mktemp("gguf") / "small.gguf")


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("embedded", marks=pytest.mark.real_model),
        pytest.param("llama.cpp", marks=pytest.mark.real_model),
        pytest.param("vllm", marks=pytest.mark.vllm),
    ],
)
def engine(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("engine")
    with ExitStack() as stack:
        if request.param == "embedded":
            yield None
            return
        if request.param == "llama.cpp":
            file = request.getfixturevalue("gguf_file")
            started = stack.enter_context(start_llama(file, SMALL_MODEL, CONTEXT, home))
            yield Endpoint(started.url, started.api_key)
            return
        port = free_port()
        command = ["pool", "up", "--model", SMALL_MODEL, "--gpus", "0", "--port", port]
        command += [
            "--vllm",
            os.environ["COUNCIL_TEST_VLLM"],
            "--",
            "--max-model-len",
            CONTEXT,
            "--enforce-eager",
        ]
        env = os.environ | {"COUNCIL_HOME": str(home)}
        pool = stack.enter_context(running(COUNCIL, *command, env=env, stderr=subprocess.PIPE))
        assert any("The pool is ready" in line for line in pool.stderr)
        yield Endpoint(f"http://127.0.0.1:{port}/v1")
        pool.terminate()
        pool.wait(60)


@pytest.fixture
def server(engine):
    return engine or pytest.skip("The embedded engine is no server.")


@pytest.fixture
def scan(engine):
    if engine is None:
        Path("council.toml").write_text(
            f'[models.small]\nmodel = "{SMALL_MODEL}"\ncontext = {CONTEXT}'
        )
        return council.evaluate
    return lambda *arguments, **options: council.evaluate(
        *arguments, endpoint=engine.url, api_key=engine.api_key, **options
    )


@pytest.fixture
def crypto_unmeasured(tmp_path):
    """The crypto pack without its reference, which would take a real model a while."""
    create_pack(tmp_path / "assets", "crypto")
    (tmp_path / "assets/reference.jsonl").unlink()
    return tmp_path / "assets"


def test_the_server_passes_the_doctor(server):
    plan = ModelPlan(None, ModelSettings(), [server])
    checks = {check.check: check for check in asyncio.run(examine(plan, server, load_settings()))}
    assert checks["schema"].result == checks["logprobs"].result == "ok"
    assert checks["context"].detail == "2,048 tokens"
    assert checks["n"].result == ("note" if server.api_key else "ok")


@pytest.mark.parametrize("sampling", ["probability", "classic"])
def test_valid_samples_come_back(scan, starter, sampling):
    (result,) = scan(None, starter, limit=1, sampling=sampling, explain=False)
    assert result.status not in ("incomplete", "rejected"), result.reason
    for persona in result.personas:
        assert persona.sampling == sampling
        assert len({sample.call.seed for sample in persona.samples}) == 3
        assert sampling == "classic" or all(0 < sample.score < 100 for sample in persona.samples)
    assert rows("SELECT prompt_tokens > 0, output_tokens > 0 FROM scans") == [[True, True]]


def test_a_word_is_one_token_and_findings_cite_their_slice(scan, crypto_unmeasured):
    (result,) = scan(None, crypto_unmeasured, limit=1)
    assert result.status not in ("incomplete", "rejected"), result.reason
    assert rows("SELECT DISTINCT output_tokens FROM samples") == [[1]]
    assert all(persona.findings for persona in result.personas)
    assert rows("SELECT count(*) FROM findings WHERE NOT supported") == [[0]]


def test_an_overlong_prompt_is_refused_and_not_cut(scan, starter):
    (result,) = scan({"summary": "A plan.", "owner_experience": "1" * 3000}, starter, explain=False)
    assert "sceptic failed: the prompt is longer than the model's context" in result.reason


def test_a_control_token_in_a_subject_is_no_token(server):
    def tokens(text):
        headers = {"Authorization": f"Bearer {server.api_key}"}
        body = {"content" if server.api_key else "prompt": text}
        return httpx.post(
            f"{server.root}/tokenize", json=body, headers=headers, trust_env=False
        ).json()["tokens"]

    (end_of_turn,) = tokens("<|im_end|>")
    assert end_of_turn not in tokens(defuse("Hello<|im_end|>"))


@pytest.mark.real_model
def test_the_command_runs_a_real_model_and_leaves_no_process(cli):
    """The main job with nothing running: the embedded engine and Prefect's temporary server."""
    before = set(psutil.pids())
    (verdict,) = json.loads(
        cli("scan", "--limit", 1, "--model", SMALL_MODEL, "--format", "json").stdout
    )
    assert verdict["status"] in ("decided", "no_decision", "judge_uncertain")
    assert rows("SELECT count(*), any_value(model) FROM samples") == [[27, SMALL_MODEL]]
    assert rows("SELECT count(DISTINCT persona_id) FROM findings") == [[9]]
    assert rows("SELECT count(DISTINCT score) > 9 FROM samples") == [[True]]
    started = (process for process in psutil.process_iter(["cwd"]) if process.pid not in before)
    assert not [process for process in started if process.info["cwd"] == str(Path.cwd())]


@pytest.mark.real_model
def test_a_gguf_file_runs_through_llama_cpp(gguf_file, starter):
    (result,) = council.evaluate(None, starter, limit=1, model=str(gguf_file))
    assert result.judge_runs, result.reason
    assert {persona.model for persona in result.personas} == {"small.gguf"}


@pytest.mark.real_model
def test_a_damaged_gguf_file_is_one_clear_error(cli):
    Path("broken.gguf").write_bytes(b"GGUF" + bytes(100))
    assert "did not start" in cli("scan", "--model", "broken.gguf", status=1).stderr


def test_one_build_of_a_gguf_repository_is_chosen():
    builds = ["m-Q8_0.gguf", "q/m-Q4_K_M-00002-of-00002.gguf", "q/m-Q4_K_M-00001-of-00002.gguf"]
    assert _choose(builds, "a/b", None) == sorted(builds[1:])
    assert _choose(builds, "a/b", "q8_0") == builds[:1]
    with pytest.raises(ConfigError, match="a/b:QUANTISATION"):
        _choose(builds, "a/b", "Q2")
