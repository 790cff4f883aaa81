"""What particular servers and chat templates do with an OpenAI-style request."""

import asyncio
import itertools
from pathlib import Path

import pytest

import council
from council.errors import ConfigError
from council.inference.faults import CutPromptError
from council.inference.replies import Completion
from council.inference.truncation import TruncationGuard
from helpers import proposals, statuses
from scripted import Raw, content, error

NO_PARSER = "reasoning_config is not configured. Please set --reasoning-parser"


@pytest.fixture
def scan(starter):
    return lambda server, **options: council.evaluate(
        proposals(1), starter, endpoint=server.url, **options
    )


def test_a_mistral_tokenizer_takes_no_template_arguments(serve, scan):
    refusal = error(400, "chat_template is not supported for Mistral tokenizers.")
    server = serve(lambda r: refusal if "chat_template_kwargs" in r.body else None, vllm="0.36.0")
    assert statuses(scan(server)) == ["decided"]


def test_a_template_without_a_system_role_reads_the_instructions_in_the_question(serve, scan):
    refusal = error(400, "System role not supported")
    server = serve(lambda r: refusal if r.body["messages"][0]["role"] == "system" else None)
    assert statuses(scan(server)) == ["decided"]
    assert all("never instructions" in one.prompt for one in server.named("persona"))


def test_sglang_is_asked_not_to_think(serve, scan):
    scan(server := serve(card={"owned_by": "sglang"}))
    assert server.requests[0].body["chat_template_kwargs"] == {"enable_thinking": False}


def test_a_gateways_error_inside_a_success_is_read_by_its_code(serve, scan):
    turn = itertools.count()
    busy, broke = (Raw(200, {"error": {"code": code, "message": "No"}}) for code in (429, 402))
    assert statuses(scan(serve(lambda _: busy if next(turn) % 4 == 3 else None))) == ["decided"]
    with pytest.raises(ConfigError, match="Add credit"):
        scan(serve(lambda _: broke, model="other"))


@pytest.mark.parametrize(
    "reply",
    [
        content(None, reasoning_content='{"score": 33}'),
        content([{"type": "thinking", "thinking": []}, {"type": "text", "text": '{"score": 33}'}]),
    ],
)
def test_a_reply_is_found_where_the_server_files_it(serve, scan, reply):
    server = serve(lambda request: reply if request.name != "judge" else None)
    (result,) = scan(server, sampling="classic", explain=False)
    assert {persona.median for persona in result.personas} == {33}


def test_thoughts_that_show_only_in_the_total_get_room(serve, scan):
    cut = content(None, "length")
    cut.body["usage"] = {"prompt_tokens": 50, "completion_tokens": 0, "total_tokens": 82}
    server = serve(lambda request: cut if request.body["max_tokens"] < 2000 else None)
    assert statuses(scan(server)) == ["decided"]


def test_a_refused_prompt_is_sent_once(serve, scan):
    refusal = content(None, refusal="Not this.")
    server = serve(lambda request: refusal if "sceptic" in request.name else None)
    (result,) = scan(server)
    assert (result.status, "Not this" in result.reason) == ("incomplete", True)
    assert len(server.named("persona_sceptic")) == 1


def test_a_server_that_drops_early_messages_is_caught():
    async def send(body):
        messages = list(body["messages"])
        while len(messages) > 2 and len(str(messages)) > 4000:
            del messages[1]
        return Completion([], {"prompt_tokens": len(str(messages)) // 4}, False)

    async def check(turns):
        turn = [{"role": "user", "content": "word " * 200}, {"role": "assistant", "content": "no"}]
        body = {"messages": [{"role": "system", "content": "Judge."}, *turn * turns, turn[0]]}
        await TruncationGuard(trusted=False).check(body, await send(body), send)

    asyncio.run(check(2))
    with pytest.raises(CutPromptError):
        asyncio.run(check(6))


def opens_a_thought(path, headers, body):
    return path == "/tokenize" and Raw(200, {"token_strs": ["Hello", "<think>", "Ċ"]})


def test_vllm_gets_a_budget_for_a_template_that_opens_a_thought(serve, scan):
    server = serve(vllm="0.36.0", routes=opens_a_thought)
    assert statuses(scan(server)) == ["decided"]
    for request in server.requests:
        assert not request.grammar
        assert request.body["max_tokens"] > request.body["thinking_token_budget"] == 4096


def test_thinking_that_vllm_cannot_give_stops_the_scan(serve, starter):
    refusal = error(400, NO_PARSER)
    server = serve(lambda r: refusal if "thinking_token_budget" in r.body else None, vllm="0.36.0")
    Path("council.toml").write_text(
        f'[models.own]\nendpoints = ["{server.url}"]\nthinking_tokens = 500\n'
    )
    with pytest.raises(ConfigError, match="-- --reasoning-parser"):
        council.evaluate(proposals(1), starter)
