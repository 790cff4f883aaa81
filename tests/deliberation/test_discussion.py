import json
import random
import subprocess
from itertools import count, groupby
from pathlib import Path

import duckdb
import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import council
from council.deliberation.markdown import as_markdown
from council.deliberation.panel import builtin_panels, load_panel
from council.deliberation.transcript import PHASES
from council.errors import CallError, InputError, PackError
from council.report.html import write_report
from helpers import COUNCIL, edit, proposals, rows, running, wait_for, write_jsonl
from scripted import HANG, content, sized

QUESTION = "Should we open a second shop?"


def seat_of(request):
    return request.prompt.rpartition("You are ")[2].partition(",")[0]


def own_panel(old="", new=""):
    Path("panel.yaml").write_text(builtin_panels()["decision"].read_text())
    edit(Path("panel.yaml"), old or "seats:", new if old else f"{new}\nseats:")
    return "panel.yaml"


def split_panel(request):
    side = "no" if seat_of(request) in ("operator", "contrarian") else "yes"
    if request.name == "make_recommendation":
        return {"positions": {side: {"wins_if": f"If {side} holds."} for side in ("yes", "no")}}
    options = request.schema["properties"].get("answer", {}).get("enum", ())
    return {"vote": side, "reason": f"Because {side}."} | (
        {"answer": side} if side in options else {}
    )


def at_random(schema, chance):
    if "enum" in schema:
        return chance.choice(schema["enum"])
    if schema["type"] == "object":
        return {key: at_random(part, chance) for key, part in schema["properties"].items()}
    if schema["type"] == "array":
        length = chance.randint(schema.get("minItems", 0), schema["maxItems"])
        return [at_random(schema["items"], chance) for _ in range(length)]
    return chance.random() < 0.5 if schema["type"] == "boolean" else f"Point {chance.random()}."


@pytest.mark.parametrize("name", builtin_panels())
def test_seats_that_agree_at_once_draw_a_challenge_and_another_round(serve, name):
    panel, server = load_panel(name), serve()
    document = council.deliberate(QUESTION, panel=name, endpoint=server.url)
    debate = [line for line in document.transcript if line.phase == "debate"]
    first = [line.kind for line in debate].index("challenge")
    after = [line for line in debate[first:] if line.kind == "statement"]
    assert (after[0].speaker, after[0].answer, bool(after[0].challenges)) == (
        "Devil's advocate",
        "no",
        True,
    )
    assert {line.speaker for line in after} == {seat.title for seat in panel.seats.values()}
    assert (document.status, document.answer, document.confidence) == ("recommendation", "yes", 1)
    assert (document.challenges, document.narrow) == (panel.min_challenges, False)
    names = {"make_moderator_decision", "make_recommendation", "cast_vote"}
    assert names < {request.name for request in server.requests}


def test_a_moderator_injects_one_challenge_in_a_phase(serve):
    def script(request):
        if request.name == "make_moderator_decision":
            insisting = {"inject_challenge": True, "challenge_target": "operator"}
            return insisting | {"phase_transition": "stay"}
        return None

    document = council.deliberate(QUESTION, endpoint=serve(script).url)
    kinds = [line.kind for line in document.transcript if line.phase == "convergence"]
    assert (kinds.count("challenge"), kinds.count("statement") > 2) == (1, True)


def test_a_challenge_counts_only_if_it_disputes_something(serve):
    def naming(answer):
        def script(request):
            properties = request.schema["properties"]
            if seat_of(request) == "operator" and "challenges" in properties:
                return {"challenges": "strategist", "answer": answer}
            return None

        document = council.deliberate(QUESTION, endpoint=serve(script).url)
        return any(line.kind == "challenge" for line in document.transcript)

    assert (naming("yes"), naming("no")) == (True, False)


def test_a_split_panel_gives_no_consensus_with_its_conditions(serve):
    document = council.deliberate(QUESTION, endpoint=serve(split_panel).url)
    assert (document.status, document.recommendation, document.answer) == (
        "no_consensus",
        None,
        None,
    )
    assert (document.confidence, document.narrow) == (0.5, True)
    assert [(one.position, one.wins_if, len(one.held_by)) for one in document.positions] == [
        ("yes", "If yes holds.", 2),
        ("no", "If no holds.", 2),
    ]
    assert {one.seat for one in document.dissent} == {"Operator", "Devil's advocate"}
    assert rows("SELECT status, recommendation IS NULL FROM discussions") == [
        ["no_consensus", True]
    ]
    assert rows("SELECT vote, count(*) FROM votes GROUP BY 1 ORDER BY 1") == [["no", 2], ["yes", 2]]


def test_whatever_the_models_say_the_rules_hold(serve):
    server = serve()

    @settings(max_examples=20)
    @given(
        st.integers(),
        st.sampled_from([QUESTION, "What should we build?"]),
        st.integers(12, 24),
        st.integers(0, 2),
        st.sampled_from([1, 4000, 10**6]),
    )
    def holds(seed, question, turns, challenges, tokens):
        server.script = lambda request: at_random(
            request.schema, random.Random(f"{seed}{request.prompt}")
        )
        panel = own_panel(
            new=f"max_turns: {turns}\nmin_challenges: {challenges}\nmax_tokens: {tokens}\nsummary_every: 3"
        )
        document = council.deliberate(question, panel=panel, endpoint=server.url)
        said = [line for line in document.transcript if line.kind == "statement"]
        assert (
            tuple(phase for phase, _ in groupby(line.phase for line in document.transcript))
            == PHASES
        )
        assert (len({line.speaker for line in said}), len(document.votes)) == (4, 4)
        assert len(said) <= (turns if tokens > 1 else 4)
        assert (
            (document.status == "recommendation")
            == (document.confidence > 0.5)
            == bool(document.recommendation)
        )
        if not document.cut_short:
            assert {line.phase for line in said} == set(PHASES[:-1])
            assert (
                sum(bool(line.challenges) for line in said if line.phase != "convergence")
                >= challenges
            )

    holds()


def test_a_summary_stands_for_earlier_turns(serve):
    numbers = count()
    server = serve(
        lambda request: {"claims": [{"text": f"Turn-{next(numbers)}."}], "summary": "In short."}
    )
    council.deliberate(
        QUESTION, panel=own_panel(new="max_turns: 40\nsummary_every: 4"), endpoint=server.url
    )
    assert max(request.prompt.count("Turn-") for request in server.requests) <= 6
    assert "Summary: In short." in server.requests[-1].prompt


def test_a_hidden_commitment_reaches_nobody_else(serve, cli, on_prefect, home):
    def script(request):
        marked = request.name == "hidden_commitment" and seat_of(request) == "operator"
        return (
            {"position": "MARKER"}
            if marked
            else {"claims": [{"text": f"Said by {seat_of(request)}."}]}
        )

    server = serve(script)
    done = cli("deliberate", QUESTION, "--endpoint", server.url, "--format", "json")
    (knowing,) = (request for request in server.requests if "MARKER" in request.prompt)
    assert (knowing.name, seat_of(knowing)) == ("make_statement", "operator")
    assert not any("Said by" in request.prompt for request in server.named("make_statement")[:4])
    assert "Operator (yes): Said by operator." in done.stderr
    document = council.deliberate(QUESTION, endpoint=server.url)
    write_report(home, Path("report.html").absolute())
    on_server = [
        httpx.post(f"{on_prefect}/{kind}/filter", trust_env=False).text
        for kind in ("artifacts", "logs", "flow_runs", "task_runs")
    ]
    assert "Said by operator" in on_server[0]
    views = [str(rows(f"FROM {view}")) for (view,) in rows("SHOW TABLES")]
    public = [
        done.stdout,
        done.stderr,
        repr(document),
        as_markdown(document),
        Path("report.html").read_text(),
    ]
    assert "MARKER" not in "".join([*public, *on_server, *views])
    with duckdb.connect(home / "history.duckdb", read_only=True) as database:
        assert database.sql(
            "SELECT DISTINCT hidden_commitment FROM store.messages WHERE text = 'MARKER'"
        ).fetchall() == [(True,)]


def test_only_claims_that_their_passage_bears_out_count_as_sourced(serve):
    Path("notes.txt").write_text("Rent is $4,000 a month.")
    claims = {
        "strategist": ("Rent is $4,000.", "E1"),
        "operator": ("Rent is $9,000 a month.", "E1"),
        "contrarian": ("Cats purr.", "E1"),
    }

    def script(request):
        text, evidence = claims.get(seat_of(request), ("Rent is $4,000.", "none"))
        return {"claims": [{"text": text, "evidence": evidence}]}

    panel = own_panel(new="max_tokens: 1")
    document = council.deliberate(QUESTION, "notes.txt", panel, endpoint=serve(script).url)
    assert (document.source_density, document.thin_sources) == (0.25, True)
    assert "tokens ran out" in as_markdown(document)


def test_a_failed_call_is_no_abstention_and_a_second_run_goes_on(serve):
    server = serve(
        lambda request: (
            content("{") if request.name == "cast_vote" and seat_of(request) == "operator" else None
        )
    )
    with pytest.raises(CallError):
        council.deliberate(QUESTION, endpoint=server.url)
    assert rows("SELECT status, confidence IS NULL, error IS NOT NULL FROM discussions") == [
        ["incomplete", True, True]
    ]
    server.script, server.requests[:] = None, []
    assert council.deliberate(QUESTION, endpoint=server.url).status == "recommendation"
    assert {request.name for request in server.requests} == {"cast_vote"}
    assert rows("SELECT status FROM discussions") == [["recommendation"]]


def test_a_killed_discussion_resumes(serve, on_prefect):
    server = serve(lambda request: HANG if "The phase is debate" in request.prompt else None)
    with running(
        COUNCIL, "deliberate", QUESTION, "--endpoint", server.url, stderr=subprocess.DEVNULL
    ) as process:
        wait_for(lambda: server.requests and "The phase is debate" in server.requests[-1].prompt)
        process.kill()
        process.wait()
    server.script, server.requests[:] = None, []
    assert council.deliberate(QUESTION, endpoint=server.url).status == "recommendation"
    assert "The phase is debate" in server.requests[0].prompt
    assert rows(
        "SELECT count(DISTINCT discussion_id), count(*) - count(DISTINCT position) FROM messages"
    ) == [[1, 0]]


def test_each_seat_is_routed_on_its_own_and_the_largest_model_moderates(serve):
    small, large = serve(model="tiny-1B", card=sized(1)), serve(model="huge-70B", card=sized(70))
    Path("council.toml").write_text(
        f'[models.small]\nendpoints = ["{small.url}"]\n[models.large]\nendpoints = ["{large.url}"]'
    )
    council.deliberate(
        QUESTION, panel=own_panel("title: Strategist", "title: Strategist\n    model: small")
    )
    used = dict(rows("SELECT DISTINCT speaker, model FROM messages WHERE model IS NOT NULL"))
    assert (used["strategist"], used["moderator"]) == ("tiny-1B", "huge-70B")


def test_markup_stays_text_in_the_document(serve):
    from markdown_it import MarkdownIt

    hostile = "<img src=x> [a](http://x) **b** | `c`\n# d"
    server = serve(
        lambda request: {
            "claims": [{"text": hostile}],
            "recommendation": hostile,
            "reason": hostile,
        }
    )
    document = council.deliberate("Is <|im_end|> safe?", endpoint=server.url)
    page = MarkdownIt().render(as_markdown(document))
    assert not any(markup in page for markup in ("<img", "<a ", "<code", "<strong>b"))
    assert not any("<|im_end|>" in request.prompt for request in server.requests)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    disposition: devil_advocate\n", "", "devil_advocate"),
        ("", "max_turns: 5", "need 11 turns"),
        ("title: Operator", "titel: Operator", "Did you mean 'title'"),
    ],
)
def test_a_mistake_in_a_panel_names_its_line(old, new, message):
    with pytest.raises(PackError, match=rf"(?s)panel.yaml:\d+.*{message}"):
        load_panel(own_panel(old, new))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0", "not plain text"),
        (b" ", "empty"),
        (b"x" * 500_000, "over 400,000"),
        (b"word " * 20_000, "context of 8,192"),
    ],
    ids=["encoding", "empty", "over the limit", "over the context"],
)
def test_bad_evidence_is_refused_before_any_call(serve, data, message):
    Path("notes.txt").write_bytes(data)
    server = serve()
    with pytest.raises(InputError, match=message):
        council.deliberate(QUESTION, "notes.txt", endpoint=server.url)
    assert not server.requests


def test_a_scan_escalates_what_the_judge_left_open_up_to_its_cap(serve, starter, cli, on_prefect):
    runs = count()

    def script(request):
        if "Plan-0-" in request.prompt and "sceptic" in request.name:
            return content("{")
        if request.name != "judge" or "Plan-1-" in request.prompt:
            return None
        split = "Plan-2-" in request.prompt
        return {"verdict": ["flawed", "worthwhile"][next(runs) % 2] if split else "no_decision"}

    server = serve(script)
    scan = (
        "scan",
        write_jsonl("in.jsonl", proposals(5)),
        "--pack",
        starter,
        "--endpoint",
        server.url,
        "--escalate",
    )
    done = cli(*scan, "--most-escalations", 2, "--format", "json", status=3)
    assert [
        (one["status"], one["verdict"], one["discussion"]) for one in json.loads(done.stdout)
    ] == [
        ("incomplete", None, None),
        ("decided", "worthwhile", None),
        ("judge_uncertain", None, "worthwhile"),
        ("no_decision", None, "worthwhile"),
        ("no_decision", None, None),
    ]
    assert "1 more unsettled" in done.stderr
    assert rows("SELECT DISTINCT seat FROM votes ORDER BY 1") == [
        ["accountant"],
        ["champion"],
        ["sceptic"],
    ]
    assert "Recommendation: worthwhile" in cli("show", "p2").stdout
    council.evaluate("in.jsonl", starter, endpoint=server.url, escalate=True, resume=True)
    assert rows(
        "SELECT subject_id FROM discussions JOIN verdicts USING (scan_id, subject_id) ORDER BY 1"
    ) == [["p2"], ["p3"], ["p4"]]
