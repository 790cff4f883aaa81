import asyncio
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.inference.assignment import assign_roles
from council.inference.cache import CacheScope, ResponseCache
from council.inference.faults import InvalidReplyError
from council.inference.probabilities import option_probabilities
from council.inference.requests import Call, ModelResponse
from council.packs.loading import builtin_packs, load_pack

pytestmark = pytest.mark.quick


def token(text, **alternatives):
    top = [{"token": word, "logprob": math.log(p)} for word, p in alternatives.items()]
    return {"token": text, "logprob": math.log(alternatives.get(text, 1)), "top_logprobs": top}


def test_spellings_add_up_and_other_words_are_left_out():
    tokens = [token("Yes", **{"Yes": 0.3, " yes": 0.3, "No": 0.2, "Not": 0.1, "The": 0.1})]
    assert option_probabilities(tokens, "answer", ("yes", "no")) == pytest.approx(
        {"yes": 0.75, "no": 0.25}
    )


def test_the_value_is_found_after_thoughts_and_inside_a_token():
    start = [token('<think>"answer": "no"</think>'), token('{"answer":')]
    tokens = [*start, token(' "yes', **{' "yes': 0.8, ' "no': 0.2}), token('"}')]
    assert option_probabilities(tokens, "answer", ("yes", "no"))["yes"] == pytest.approx(0.8)


def test_a_token_that_starts_two_options_is_followed():
    tokens = [token("s", s=0.5, hype=0.5), token("pam", pam=0.8, cam=0.2)]
    found = option_probabilities(tokens, "verdict", ("spam", "scam", "hype"))
    assert found == pytest.approx({"spam": 0.4, "scam": 0.1, "hype": 0.5})


def test_no_probability_is_made_up():
    with pytest.raises(InvalidReplyError):
        option_probabilities([token("Maybe", Maybe=0.9, The=0.1)], "answer", ("yes", "no"))


@given(
    st.sampled_from(list(map(load_pack, builtin_packs()))),
    st.lists(st.floats(0, 99), min_size=2, max_size=5),
)
def test_pairs_span_families_and_the_best_model_judges(pack, capabilities):
    models = {f"m{n}": capability for n, capability in enumerate(capabilities)}
    assigned = assign_roles(
        dict.fromkeys(pack.personas), [pair.between for pair in pack.pairs], models, {}
    )
    assert models[assigned["judge"]] == max(capabilities)
    assert all(assigned[pair.between[0]] != assigned[pair.between[1]] for pair in pack.pairs)
    assert {assigned[name] for name in pack.personas} == set(models)


def test_the_answer_store_keeps_to_its_size_and_keeps_what_is_used(tmp_path):
    store, scope = ResponseCache(tmp_path, most_megabytes=1), CacheScope("scan")
    answer = ModelResponse(reply={"text": "x" * 300}, call=Call(model="m", seed=0, latency_ms=1))
    for number in range(20_000):
        store.put(str(number), scope, answer)
        asyncio.run(store.flush())
        assert store.get(["0"], scope) == [answer]
    assert store.get(["1"], scope) == [None]
    store.close()
    assert sum(file.stat().st_size for file in tmp_path.glob("answers*")) < 1.5e6
