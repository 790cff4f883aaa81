"""Personas that search a document, and the list of what they flag."""

import csv
import io
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import council
from council.panel.search import Clauses
from council.plugins import InvalidReplyError
from function_model import FunctionModel
from helpers import rows

WORDS = ["delivery", "colour", "warehouse", "invoice", "parcel", "catalogue", "holiday", "address"]


def plain(seed):
    return f"The {' '.join(random.Random(seed).choices(WORDS, k=6))} is described here."


def harsh(seed):
    return f"We may terminate your account at whim over the {random.Random(seed).choice(WORDS)}."


def contract(count, unfair):
    return "\n".join(f"{n + 1}.1 {harsh(n) if n in unfair else plain(n)}" for n in range(count))


def lawyer(request):
    text = (
        request.messages[-1].content
        if hasattr(request, "messages")
        else request.body["messages"][-1]["content"]
    )
    bad = "at whim" in text
    answer = "yes" if bad and "termination" in request.name else "no"
    return {"answer": answer, "quote": "at whim", "verdict": "unfair" if bad else "fair"}


@pytest.mark.quick
@given(st.text("ab .\n!é。", max_size=200))
def test_clauses_hold_every_word_once_and_in_order(text):
    found = "".join(text[start:end] for start, end in Clauses(text).spans)
    assert "".join(found.split()) == "".join(text.split())


def test_a_persona_reads_on_while_it_finds_faults_and_every_flag_is_listed(serve, cli):
    unfair = range(5, 400, 20)
    text, server = contract(400, unfair), serve(lawyer)
    results = council.evaluate({"id": "terms", "text": text}, "contracts", endpoint=server.url)
    (result,), table = results, results.clauses_to_pandas()
    assert table["section"].tolist() == [f"{n + 1}.1" for n in unfair]
    assert all(text[one.start : one.end].strip() == one.text for one in result.clauses)
    assert [one.parts for one in result.personas] == [8, 8, 8, 8, 28, 8, 8, 8, 8]
    assert "20 clauses are flagged" in result.reason
    assert rows("SELECT DISTINCT persona_id, score FROM clauses") == [["termination", 10]]
    assert "At section 6.1: Termination, 10" in cli("show", "terms").stdout
    printed = csv.DictReader(
        io.StringIO(cli("show", "terms", "--clauses", "--format", "csv").stdout)
    )
    assert [row["text"] for row in printed] == table["text"].tolist()


def test_a_fair_verdict_on_a_part_is_no_full_review():
    (result,) = council.evaluate(
        {"text": contract(400, ())}, "contracts", model=FunctionModel(lawyer)
    )
    assert (result.verdict, result.action, result.clauses) == ("fair", "review", [])
    assert result.share_read < 0.2
    assert "no full review" in result.reason


@pytest.mark.parametrize(("odd", "status"), [([3], "decided"), (range(20), "incomplete")])
def test_a_clause_that_the_model_balks_at_is_stated_and_many_are_a_failure(odd, status):
    def script(request):
        balks = "termination" in request.name and "at whim" in request.messages[-1].content
        return InvalidReplyError("it rambles") if balks else lawyer(request)

    (result,) = council.evaluate(
        {"text": contract(100, odd)}, "contracts", model=FunctionModel(script)
    )
    assert result.status == status
    assert ("no valid answer on 1 of its clauses" in result.reason) == (status == "decided")


def test_a_huge_document_costs_no_more_than_is_stated_first(serve, cli, on_prefect, tmp_path):
    (tmp_path / "huge.txt").write_text(contract(8000, range(0, 8000, 400)))
    server = serve(lawyer)
    done = cli(
        "scan",
        "huge.txt",
        "--pack",
        "contracts",
        "--endpoint",
        server.url,
        "--clauses",
        "--format",
        "csv",
    )
    assert done.stderr.index("Reading 1 document takes about") < done.stderr.index("Scan 2")
    assert len(done.stdout.splitlines()) == 21
    assert len(server.requests) < 2000


def test_a_fit_on_labelled_clauses_flags_what_no_persona_found():
    def waiver(seed):
        return f"The customer forfeits every remedy about the {random.Random(seed).choice(WORDS)}."

    labelled = [
        {"id": n, "text": write(n), "unfair": write is not plain}
        for n, write in enumerate([plain, plain, harsh, waiver] * 30)
    ]
    model = FunctionModel(lawyer)
    council.fit(labelled, "contracts", label="unfair", favourable="False", model=model)
    text = f"{contract(100, [7])}\n{waiver(999)}"
    (result,) = council.evaluate({"text": text}, "contracts", model=model)
    assert [(one.persona_id, one.section) for one in result.clauses] == [
        ("termination", "8.1"),
        ("fit", "100.1"),
    ]
    assert (result.verdict, result.fit) == ("unfair", None)
