"""Servers that follow a grammar: words and sentences come without JSON around them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import council
from council.inference.grammar import as_json, grammar_for
from council.panel.findings import Evidence
from council.panel.prompts import PersonaPrompts
from council.subjects.wording import Fact
from helpers import built_in, proposals, rows, statuses
from scripted import content, error

VLLM = "0.20.0"


def cites_budget(request):
    return '("Budget")' in request.grammar


def test_on_vllm_a_word_takes_one_token_and_gives_the_same_result_as_json(serve, starter):
    plain, in_json = serve(vllm=VLLM), serve()
    (first,), (second,) = (
        council.evaluate(proposals(1), starter, endpoint=one.url) for one in (plain, in_json)
    )
    assert len(plain.requests) == len(in_json.requests), "they share no stored answer"
    assert all(one.grammar and not one.schema for one in plain.requests)
    assert all(one.body["max_tokens"] == 1 for one in plain.requests if one.body.get("logprobs"))
    assert [one.median for one in first.personas] == [one.median for one in second.personas]
    assert [one.findings for one in first.personas] == [one.findings for one in second.personas]
    assert (first.verdict, first.rationale) == (second.verdict, second.rationale)


def test_a_finding_can_cite_only_data_that_the_subject_has(serve, starter):
    server = serve(vllm=VLLM)
    council.evaluate(proposals(1), starter, endpoint=server.url)
    citing = [one.grammar.partition("\n")[0] for one in server.requests if "Effect" in one.grammar]
    assert sorted(root.split()[2] for root in citing) == ['("Budget")', *['("Summary")'] * 2]


@pytest.mark.parametrize("text", ["No label here.", "Salary\nEffect: Too high", "Budget", ""])
def test_a_finding_outside_its_grammar_is_a_failure(serve, starter, text):
    server = serve(lambda r: {"text": text} if cites_budget(r) else None, vllm=VLLM)
    assert statuses(council.evaluate(proposals(1), starter, endpoint=server.url)) == ["incomplete"]
    assert rows("SELECT count(*) FROM judge_runs") == [[0]]


def test_a_plain_finding_is_quoted_by_the_code(serve, starter):
    text = "Budget\nEffect: It costs $9"
    server = serve(lambda r: {"text": text} if cites_budget(r) else None, vllm=VLLM)
    (result,) = council.evaluate(proposals(1), starter, endpoint=server.url)
    assert [one.text for one in result.personas[2].findings] == ["Budget: $1,000."]


@pytest.mark.parametrize("version", ["0.9.2", "dev"])
def test_an_older_vllm_is_asked_for_json(serve, starter, version):
    server = serve(vllm=version)
    assert statuses(council.evaluate(proposals(1), starter, endpoint=server.url)) == ["decided"]
    assert all(one.schema for one in server.requests)


def test_a_pool_with_one_older_server_is_asked_for_json(serve, starter):
    servers = [serve(vllm=VLLM), serve(vllm="0.9.2")]
    council.evaluate(proposals(9), starter, endpoint=serve(vllm=VLLM).url)
    results = council.evaluate(proposals(9), starter, endpoint=[one.url for one in servers])
    assert not any(persona.reused for result in results for persona in result.personas)
    assert all(one.schema for server in servers for one in server.requests)


@pytest.mark.parametrize(
    "reply", [error(400, "This backend takes no grammar"), content("", "length", reasoning="Well")]
)
def test_a_refused_grammar_or_a_model_that_must_think_goes_back_to_json(serve, starter, reply):
    server = serve(lambda request: reply if request.grammar else None, vllm=VLLM)
    assert statuses(council.evaluate(proposals(2), starter, endpoint=server.url)) == ["decided"] * 2
    assert sum(bool(one.grammar) for one in server.received) == 1


labels = st.lists(st.sampled_from(["Price", "in", "7", "70", "(est.)"]), min_size=1).map(" ".join)


@given(st.lists(labels, min_size=1, max_size=6, unique=True))
def test_each_label_is_read_back_from_the_beginning_that_the_grammar_allows(labels):
    evidence = [Evidence(Fact("field", label, "text"), []) for label in labels]
    request = PersonaPrompts(built_in("crypto"), "traction", plain=True).finding("", evidence, 70)
    choices = grammar_for(request).removeprefix("root ::= (").partition(') "\\n')[0]
    written = (f"{json.loads(one)}\nEffect: Draws buyers" for one in choices.split(" | "))
    assert [json.loads(as_json(one, request)) for one in written] == [
        {"line": label, "effect": "Draws buyers"} for label in labels
    ]
