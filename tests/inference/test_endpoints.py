"""Servers that are not vLLM: what they lack, refuse or do silently."""

import itertools
import json
from pathlib import Path

import pytest

import council
from council.errors import ConfigError
from council.network import free_port
from helpers import edit, proposals, rows, statuses
from scripted import content, error, sized


@pytest.fixture
def scan(starter):
    return lambda server, count=2, **options: council.evaluate(
        proposals(count), starter, endpoint=server.url, **options
    )


def test_a_bad_reply_is_retried_with_a_seed_that_no_sample_had(serve, scan):
    turn = itertools.count()

    def script(request):
        if "sceptic" in request.name and (attempt := next(turn)) < 3:
            partly = [{"score": 40}, {"score": 400}, {"score": 60}]
            return [partly, content('{"score": 5', "length"), content("{}")][attempt]
        return None

    server = serve(script)
    (result,) = scan(server, 1, sampling="classic")
    assert [sample.score for sample in result.personas[1].samples] == [40, 70, 60]
    first, *retries = (request.body for request in server.named("persona_sceptic"))
    seeds = [first["seed"] + index for index in range(3)] + [body["seed"] for body in retries]
    assert len(set(seeds)) == len(seeds) == 6
    assert not any("n" in body for body in retries)
    assert retries[1]["max_tokens"] == 2 * first["max_tokens"]


@pytest.mark.parametrize("how", ["ignored", "refused"])
def test_without_n_each_sample_is_a_request(serve, scan, how):
    refusal = error(400, "n must be 1")
    server = serve(
        lambda r: refusal if how == "refused" and "n" in r.body else None, honours_n=False
    )
    for result in scan(server, sampling="classic"):
        assert [len({s.call.seed for s in persona.samples}) for persona in result.personas] == [
            3
        ] * 3


@pytest.mark.parametrize("how", ["ignored", "refused"])
def test_without_logprobs_sampling_is_classic(serve, scan, how):
    refusal = error(400, "logprobs is not supported with this model")
    server = serve(
        lambda r: refusal if how == "refused" and "logprobs" in r.body else None, logprobs=False
    )
    assert statuses(scan(server)) == ["decided"] * 2
    assert rows("SELECT sampling FROM scans") == [["classic"]]
    assert sum("logprobs" in request.body for request in server.received) <= 3
    with pytest.raises(ConfigError, match="--sampling classic"):
        scan(server, sampling="probability")


def test_one_reply_without_logprobs_does_not_change_the_sampling(serve, scan):
    turn = itertools.count()
    scan(serve(lambda request: content('{"answer": "yes"}') if next(turn) in (0, 5) else None))
    assert rows("SELECT sampling, decided FROM scans") == [["probability", 2]]


@pytest.mark.parametrize(
    ("parameter", "message"),
    [
        ("temperature", "Unsupported value: 'temperature' does not support 0.5 with this model."),
        ("max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        ("seed", "Unknown name seed"),
    ],
)
def test_a_refused_parameter_is_learnt_once(serve, scan, parameter, message):
    server = serve(lambda request: error(400, message) if parameter in request.body else None)
    assert statuses(scan(server)) == ["decided"] * 2
    assert sum(parameter in request.body for request in server.received) == 1


def test_an_endpoint_that_takes_no_bounds_in_a_schema(serve, scan):
    refusal = error(400, "For 'array' type, property 'maxItems' is not supported")
    server = serve(lambda request: refusal if "maxItems" in str(request.schema) else None)
    assert statuses(scan(server)) == ["decided"] * 2


def test_a_model_that_must_think_gets_room(serve, scan):
    def script(request):
        if "chat_template_kwargs" in request.body:
            return error(400, "Unrecognized request argument: chat_template_kwargs")
        return (
            content(None, "length", reasoning="Hm") if request.body["max_tokens"] < 2000 else None
        )

    assert statuses(scan(serve(script))) == ["decided"] * 2


def test_thoughts_and_fences_around_a_reply_are_left(serve, scan):
    wrapped = content('<think>{"score": 1}</think>\n```json\n{"score": 33}\n```')
    server = serve(lambda request: wrapped if request.name != "judge" else None)
    (result,) = scan(server, 1, sampling="classic", explain=False)
    assert {persona.median for persona in result.personas} == {33}


def test_a_prompt_that_the_server_cuts_is_never_scored(serve, starter):
    records = [{"summary": "Short."}, {"summary": "Short.", "owner_experience": "long " * 3000}]
    results = council.evaluate(records, starter, endpoint=serve(card={}, cuts_at=2048).url)
    assert statuses(results) == ["decided", "incomplete"]
    assert "cut the prompt to 2,048 tokens" in results[1].reason


def test_a_long_text_is_split_until_the_server_stops_cutting(serve, starter):
    server = serve(card={}, cuts_at=1024)
    (result,) = council.evaluate({"summary": "many words. " * 900}, starter, endpoint=server.url)
    assert (result.status, result.personas[0].parts > 2) == ("decided", True)
    assert max(sample.call.prompt_tokens for sample in result.personas[0].samples) < 1024


def test_an_overlong_prompt_is_sent_once(serve, starter):
    server = serve(card={"max_model_len": 2048})
    record = {"summary": "Short.", "owner_experience": "x" * 20_000}
    (result,) = council.evaluate(record, starter, endpoint=server.url)
    assert "longer than the model's context" in result.reason
    assert len(server.named("persona_sceptic")) == 1


def test_the_key_comes_from_the_environment_and_is_kept_nowhere(serve, scan, monkeypatch, home):
    server = serve(api_key="sk-right")
    monkeypatch.setenv("COUNCIL_API_KEY", "sk-wrong")
    with pytest.raises(ConfigError, match=r"refused the key.*COUNCIL_API_KEY") as refusal:
        scan(server)
    assert "sk-wrong" not in str(refusal.value)
    monkeypatch.setenv("COUNCIL_API_KEY", "sk-right")
    assert statuses(scan(server)) == ["decided"] * 2
    assert not any(b"sk-right" in file.read_bytes() for file in home.rglob("*") if file.is_file())


@pytest.mark.parametrize("status", [401, 404])
def test_what_cannot_succeed_is_not_retried(serve, scan, status):
    server = serve(lambda request: error(status, "no"))
    with pytest.raises(ConfigError):
        scan(server, 20)
    assert len(server.received) <= 3
    assert rows("FROM verdicts") == []


def test_a_key_in_a_url_is_refused_unprinted():
    with pytest.raises(ConfigError, match="COUNCIL_API_KEY") as refusal:
        council.evaluate(endpoint="http://me:hunter2@127.0.0.1:1/v1")
    assert "hunter2" not in str(refusal.value)


def test_a_proxy_is_not_used_for_loopback(serve, scan, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    assert statuses(scan(serve(), 1)) == ["decided"]


def test_an_endpoint_with_several_models_needs_one_named(serve, scan):
    server = serve()
    server.models.append("other")
    with pytest.raises(ConfigError, match=r"pass --model.*scripted, other"):
        scan(server)
    scan(server, model="other")
    assert {request.body["model"] for request in server.requests} == {"other"}


def configure(**servers):
    tables = (
        f"[models.{name}]\nendpoints = {json.dumps([s.url])}\n" for name, s in servers.items()
    )
    Path("council.toml").write_text("".join(tables))


def test_each_pair_spans_two_families_and_the_larger_judges(serve):
    small, large = serve(model="little", card=sized(8)), serve(model="big", card=sized(70))
    configure(small=small, large=large)
    (result,) = council.evaluate(limit=1)
    models = {persona.persona_id: persona.model for persona in result.personas}
    assert all(models[pair.first] != models[pair.second] for pair in result.tensions)
    assert large.named("judge")
    assert not small.named("judge")


def test_roles_and_keys_go_only_where_they_are_sent(serve, monkeypatch):
    local, hosted = serve(model="local-70B"), serve(model="hosted", api_key="sk-hosted")
    configure(local=local, hosted=hosted)
    with Path("council.toml").open("a") as file:
        file.write('api_key_env = "HOSTED_KEY"\n[roles]\njudge = "hosted"\nsceptic = "local"\n')
    monkeypatch.setenv("HOSTED_KEY", "sk-hosted")
    monkeypatch.setenv("COUNCIL_API_KEY", "sk-general")
    council.evaluate(limit=1)
    assert hosted.named("judge")
    assert not hosted.named("persona_tokenomics")
    assert not any("authorization" in request.headers for request in local.requests)


def test_a_failed_model_is_not_replaced_by_another(serve, starter):
    working, broken = serve(model="a-8B"), serve(lambda request: content("rubbish"), model="b-7B")
    configure(working=working, broken=broken)
    assert statuses(council.evaluate(proposals(1), starter)) == ["incomplete"]
    assert not {r.name for r in working.requests} & {r.name for r in broken.requests}
    broken.stop()
    with pytest.raises(ConfigError, match=f"No answer from {broken.url}"):
        council.evaluate(proposals(1), starter)


def test_a_stated_rate_is_kept(serve, starter):
    configure(hosted=(server := serve()))
    edit(Path("council.toml"), "endpoints", "requests_per_minute = 1200\nendpoints")
    council.evaluate(proposals(1), starter)
    assert server.requests[-1].at - server.requests[0].at >= (len(server.requests) - 2) * 0.05
