"""Servers that follow a grammar: words and sentences come without JSON around them."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import council
from council.errors import PackError
from council.inference.grammar import as_json
from council.packs.loading import load_pack
from council.packs.scaffold import create_pack
from council.panel.prompts import PersonaPrompts
from helpers import built_in, edit, proposals, rows, statuses
from scripted import content, error

VLLM = "0.32.0"


def follow_ups(server):
    return [one for one in server.requests if one.body["messages"][-1]["content"] == "Why?"]


def test_on_vllm_a_word_takes_one_token_and_gives_the_same_result_as_json(serve):
    plain, in_json = serve(vllm=VLLM), serve()
    (first,), (second,) = (council.evaluate(limit=1, endpoint=one.url) for one in (plain, in_json))
    assert len(plain.requests) == len(in_json.requests) == 40, "they share no stored answer"
    assert all(one.grammar and not one.schema for one in plain.requests)
    assert [one.body["max_tokens"] for one in plain.requests].count(1) == 30
    assert [one.median for one in first.personas] == [one.median for one in second.personas]
    assert (first.verdict, first.rationale) == (second.verdict, "Scripted words.")
    assert "Why?" not in "".join(one.prompt for one in in_json.requests)


def test_findings_follow_a_prompt_that_the_server_has_just_read(serve):
    server = serve(vllm=VLLM)
    (result,) = council.evaluate(limit=1, endpoint=server.url)
    asked = [one.body["messages"] for one in server.requests]
    assert [one.body["messages"][:-2] in asked for one in follow_ups(server)] == [True] * 9
    assert all(one.supported for persona in result.personas for one in persona.findings)
    # The scripted model says yes: against the subject for a sceptic, and for it for an advocate.
    seller = next(
        one
        for one in follow_ups(server)
        if "lose most of their money" in one.body["messages"][-3]["content"]
    )
    assert (result.personas[0].median, seller.body["messages"][-2]["content"]) == (10, "yes")


def test_a_finding_can_cite_only_data_that_the_subject_has(serve, starter):
    server = serve(vllm=VLLM)
    council.evaluate(proposals(1), starter, endpoint=server.url)
    citing = [one.grammar for one in server.requests if "line ::=" in one.grammar]
    assert len(citing) == 3
    assert not any("Owner's experience" in grammar for grammar in citing)
    assert not follow_ups(server), "no example of this pack shows a finding"


@pytest.mark.parametrize("text", ["No label here.", "Cites a stranger. (Salary)", ""])
def test_a_finding_outside_its_grammar_is_a_failure(serve, starter, text):
    server = serve(lambda r: {"text": text} if "line ::=" in r.grammar else None, vllm=VLLM)
    assert statuses(council.evaluate(proposals(1), starter, endpoint=server.url)) == ["incomplete"]
    assert rows("SELECT count(*) FROM judge_runs") == [[0]]


def test_a_plain_finding_is_grounded(serve, starter):
    text = "It costs $1,000. (Budget)\nIt costs $9,000. (Budget)"
    server = serve(lambda r: {"text": text} if '"Budget"' in r.grammar else None, vllm=VLLM)
    (result,) = council.evaluate(proposals(1), starter, endpoint=server.url)
    assert [one.supported for one in result.personas[2].findings] == [True, False]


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


words = st.text("abc$%(),'9", min_size=1, max_size=6)
sentences = st.builds(
    lambda ws, end: " ".join(ws) + end, st.lists(words, min_size=2), st.sampled_from(".!?")
)
labels = st.sampled_from(["Price", "Fees (a month)", "Approx. size (est.)", "No. (of) staff"])


@given(
    st.lists(
        st.tuples(sentences | st.just("The U.S. (and others) banned it."), labels),
        min_size=1,
        max_size=2,
    )
)
def test_cited_sentences_are_read_back_whole(lines):
    ask = PersonaPrompts(built_in("crypto"), "traction", plain=True).findings("", [], 70, 3)
    ask = replace(ask, cites=tuple(label for _, label in lines))
    written = "\n".join(f"{sentence} ({label})" for sentence, label in lines)
    read = json.loads(as_json(written, ask))["findings"]
    assert [(one["reason"], one["field"]) for one in read] == lines


def test_an_examples_finding_must_cite_one_of_its_lines(tmp_path):
    create_pack(tmp_path / "mine", "crypto")
    edit(tmp_path / "mine" / "pack.yaml", "310 holders. (Holders)", "310 holders.")
    with pytest.raises(PackError, match=r"End it with the label .* \(Holders\)"):
        load_pack(tmp_path / "mine")
