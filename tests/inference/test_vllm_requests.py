"""What a recent vLLM offers: named tokens' probabilities, and many prompts in one request."""

import asyncio
import zlib

import pytest

import council
from helpers import proposals, rows, statuses
from scripted import Raw, error

RECENT, GRAMMARS_ONLY = "0.36.0", "0.20.0"
IDS = "logprob_token_ids"


def scores(results):
    return [
        figure
        for one in results
        for figure in (one.conviction, *(s.score for p in one.personas for s in p.samples))
    ]


def scanned(server, starter, count=3):
    return council.evaluate(proposals(count), starter, endpoint=server.url, fresh=True)


def test_batches_of_named_tokens_give_what_single_requests_under_a_grammar_give(serve, starter):
    recent, older = serve(vllm=RECENT), serve(vllm=GRAMMARS_ONLY)
    assert scores(scanned(recent, starter)) == pytest.approx(scores(scanned(older, starter)))
    choices = [one for one in recent.requests if one.body.get("logprobs")]
    assert all(one.body[IDS] and not one.grammar for one in choices)
    assert 0 == older.batches < recent.batches < len(choices) / 3
    assert sorted(one.prompt for one in recent.requests) == sorted(
        one.prompt for one in older.requests
    )


def test_a_batch_keeps_each_answer_with_its_prompt_and_the_sum_of_their_tokens(serve, starter):
    server = serve(lambda r: {"held": 0.5, "p": 0.5 + len(r.prompt) % 40 / 100}, vllm=RECENT)
    (result,) = council.evaluate(proposals(1), starter, endpoint=server.url, explain=False)
    wordings = [one for one in server.requests if result.personas[0].saw in one.prompt][:3]
    for sample in result.personas[0].samples:
        (asked,) = (
            one for one in wordings if sample.question in one.body["messages"][-1]["content"]
        )
        share = 0.5 + len(asked.prompt) % 40 / 100
        assert max(sample.probabilities.values()) == pytest.approx(share)
    assert rows("SELECT requests, prompt_tokens FROM scans") == [
        [len(server.received), sum(len(one.prompt) // 4 for one in server.received)]
    ]


def test_one_refused_prompt_fails_no_other_subject_of_its_batch(serve, starter):
    subjects = proposals(9)
    subjects[4]["summary"] = "A forbidden plan."
    server = serve(lambda r: error(400, "No") if "forbidden" in r.prompt else None, vllm=RECENT)
    results = council.evaluate(subjects, starter, endpoint=server.url)
    assert statuses(results) == ["decided"] * 4 + ["incomplete"] + ["decided"] * 4


def test_subjects_that_share_a_request_get_their_own_answers(serve, starter):
    def by_prompt(request):
        return {"p": 0.6 + zlib.crc32(request.prompt.encode()) % 35 / 100}

    together, alone = (serve(by_prompt, vllm=version) for version in (RECENT, "0.32.0"))
    assert scores(scanned(together, starter, 40)) == scores(scanned(alone, starter, 40))
    assert 0 == alone.batches < together.batches < 100


@pytest.mark.parametrize("status", [400, 403, 404, 405])
def test_behind_a_proxy_that_takes_no_batches_each_prompt_goes_alone(serve, starter, status):
    def proxy(path, _headers, _body):
        return Raw(status, "No such route") if path.endswith("/batch") else None

    assert statuses(scanned(serve(vllm=RECENT, routes=proxy), starter)) == ["decided"] * 3


@pytest.mark.parametrize(
    "reply",
    [{"held": 0.001, "wrote": "**"}, error(400, "logprob_token_ids is not supported here")],
)
def test_where_named_tokens_never_work_the_grammar_holds_the_reply(serve, starter, reply):
    server = serve(lambda request: reply if IDS in request.body else None, vllm=RECENT)
    assert statuses(scanned(server, starter)) == ["decided"] * 3
    assert sum(IDS in one.body for one in server.received) == 1


@pytest.mark.parametrize(("held", "status"), [(0.3, "decided"), (0.001, "incomplete")])
def test_an_answer_counts_only_if_the_options_were_likely_enough(serve, starter, held, status):
    server = serve(lambda r: None if r.is_probe else {"held": held, "wrote": "Sorry"}, vllm=RECENT)
    (result,) = scanned(server, starter, 1)
    assert result.status == status
    assert ("hold only 0.001" in (result.reason or "")) == (status == "incomplete")


def test_without_a_tokenizer_the_grammar_holds_the_reply(serve, starter):
    server = serve(vllm=RECENT, routes=lambda path, *_: path == "/tokenize" and Raw(404))
    assert statuses(scanned(server, starter)) == ["decided"] * 3
    assert all(one.grammar for one in server.received)


def test_subjects_that_share_a_slice_pay_for_it_once_even_on_one_place(serve, starter):
    async def slowly(_request):
        await asyncio.sleep(0.002)

    twins = [proposals(1)[0] | {"id": f"twin {number}"} for number in range(12)]
    one, many = serve(slowly, vllm=RECENT), serve(slowly, vllm=RECENT)
    council.evaluate(twins[:1], starter, endpoint=one.url, fresh=True)
    results = council.evaluate(twins, starter, endpoint=many.url, fresh=True, max_concurrency=2)
    assert statuses(results) == ["decided"] * 12
    assert len(many.requests) == len(one.requests)
