"""No verdict rests on noise, on a name, or on another model's answers."""

import math
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import council
from council.errors import ConfigError
from council.inference.requests import wire_forms
from helpers import edit, proposals, statuses
from scripted import Raw, sized

VLLM, RECENT_VLLM = "0.20.0", "0.36.0"


def tokens(written, logprob, **top):
    listed = [{"token": token, "logprob": value} for token, value in top.items()]
    content = [{"token": written, "logprob": logprob, "top_logprobs": listed}]
    choice = {"message": {"content": written}, "finish_reason": "length"}
    choices = [choice | {"logprobs": {"content": content}}]
    return Raw(200, {"choices": choices, "usage": {"prompt_tokens": 0}})


def judged_as(serve, reply, vllm=VLLM):
    server = serve(
        lambda r: reply if "Is this post fine" in r.body["messages"][-1]["content"] else None,
        vllm=vllm,
    )
    return council.evaluate({"text": "Hello"}, "moderation", endpoint=server.url)[0]


@pytest.mark.parametrize(
    "reply",
    [
        tokens("fine", -20, Sorry=0, fine=-20, toxic=-23),
        tokens("fine", -0.01, Sorry=-0.1, The=-3),
        tokens("fine", None, Sorry=0, t=-100),
        tokens("fine", -9999, toxic=-0.1, Sorry=-3),
    ],
)
@pytest.mark.parametrize("vllm", [VLLM, RECENT_VLLM])
def test_answers_that_hold_no_probability_are_an_invalid_reply(serve, reply, vllm):
    result = judged_as(serve, reply, vllm)
    assert (result.status, result.verdict, result.action) == ("incomplete", None, None)


@pytest.mark.parametrize(
    "shares",
    [
        dict.fromkeys(["fine", "toxic", "spam", "misleading", "dangerous", "no_decision"], 1 / 6),
        {"fine": 0.5, "toxic": 0.5},
        {"fine": 0.35, "toxic": 0.33, "spam": 0.32},
    ],
)
@pytest.mark.parametrize("vllm", [VLLM, RECENT_VLLM])
def test_a_tie_is_an_abstention(serve, shares, vllm):
    logs = {word: math.log(share) for word, share in shares.items()}
    result = judged_as(serve, tokens("fine", logs["fine"], **logs), vllm)
    assert (result.status, result.action) == ("judge_uncertain", None)


@pytest.mark.parametrize("names", [("risky", "reject"), ("approve", "approve_with_conditions")])
@pytest.mark.parametrize("vllm", [VLLM, RECENT_VLLM, None])
def test_any_verdict_names_work(serve, starter, names, vllm):
    for old, new in zip(("  worthwhile:", "  flawed:"), names, strict=True):
        edit(starter / "pack.yaml", old, f"  {new}:")
    first, second, _ = wire_forms((*names, "no_decision")).values()

    def script(request):
        if f"{first}, {second}" not in request.body["messages"][-1]["content"]:
            return None
        # A tokenizer that splits both after their first letter.
        split = tokens(
            second[0], math.log(0.6), **{second[0]: math.log(0.6), first[0]: math.log(0.4)}
        )
        return split if vllm else {"verdict": second, "p": 0.6}

    (result,) = council.evaluate(proposals(1), starter, endpoint=serve(script, vllm=vllm).url)
    assert (result.verdict, result.conviction) == (names[1], pytest.approx(0.6))
    # Without vLLM, no_decision has half of the rest, and is on neither side.
    assert result.p_favourable == pytest.approx(0.4 if vllm else 0.2 / 0.8)


@pytest.mark.parametrize("vllm", [VLLM, RECENT_VLLM])
def test_a_personas_answers_may_start_alike(serve, starter, vllm):
    edit(
        starter / "pack.yaml",
        "    bias: for\n",
        "    bias: for\n    answers: {much: 100, middling: 50}\n",
    )
    (result,) = council.evaluate(proposals(1), starter, endpoint=serve(vllm=vllm).url)
    assert result.personas[0].samples[0].probabilities == pytest.approx(
        {"much": 0.9, "middling": 0.1}
    )


@given(st.lists(st.text("abc_", min_size=1), min_size=2, max_size=16, unique=True))
def test_the_first_letter_tells_any_options_apart(options):
    assert len({form[0].lower() for form in wire_forms(tuple(options)).values()}) == len(options)


@pytest.mark.parametrize("sampling", ["probability", "classic"])
def test_another_model_behind_the_same_name_gives_its_own_verdict(serve, starter, sampling):
    chance = random.Random(0)
    server = serve(lambda request: {"p": chance.uniform(0.88, 0.92)})

    def scan(**options):
        return council.evaluate(
            proposals(1), starter, endpoint=server.url, sampling=sampling, **options
        )[0]

    assert scan().verdict == "worthwhile"
    assert all(persona.reused for persona in scan().personas), "noise is no other model"
    server.script = lambda request: {"answer": "no", "score": 20, "verdict": "flawed"}
    with pytest.raises(ConfigError, match="weights"):
        scan(resume=True)
    assert scan().verdict == "flawed"


def test_a_pool_whose_servers_hold_different_weights_is_refused(serve, starter):
    urls = [serve().url, serve(lambda request: {"answer": "no"}).url]
    with pytest.raises(ConfigError, match="other weights"):
        council.evaluate(proposals(1), starter, endpoint=urls)


@pytest.mark.parametrize("other", ["Llama-3.2-1B-Instruct", "qwen-1m", "huge-405B"])
def test_a_name_never_chooses_the_judge(serve, starter, caplog, other):
    first, second = serve(model="gpt-4o"), serve(model=other, card=sized(1))
    assert statuses(council.evaluate(proposals(1), starter, endpoint=[first.url, second.url])) == [
        "decided"
    ]
    assert (bool(first.named("judge")), bool(second.named("judge"))) == (True, False)
    assert "The judge is gpt-4o" in caplog.text
    assert "[roles]" in caplog.text


def test_a_stated_capability_chooses_the_judge_without_a_word(serve, starter, caplog):
    first, second = serve(model="one"), serve(model="two")
    table = '[models.{0}]\nendpoints = ["{1}"]\ncapability = {2}\n'
    Path("council.toml").write_text(
        table.format("a", first.url, 1) + table.format("b", second.url, 2)
    )
    council.evaluate(proposals(1), starter)
    assert (bool(second.named("judge")), "The judge is" in caplog.text) == (True, False)
