from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.deliberation.grounding import rests_on
from council.packs.spec import FieldSpec
from council.subjects.wording import describe

pytestmark = pytest.mark.quick
PRICE, CAP = "Price: down 92% from its high", "Market cap: $1.24 million"


@pytest.mark.parametrize(
    ("passage", "claim", "supported"),
    [
        (PRICE, "It fell 92%.", True),
        (PRICE, "It is 92 percent off its high.", True),
        (PRICE, "It fell 29%.", False),
        (PRICE, "It is up 92%.", False),
        (PRICE, "It has 92 holders.", False),
        (CAP, "It is worth $1,240,000.", True),
        (CAP, "It is worth $1.24 billion.", False),
        ("Followers: 21,169", "About 21,000 follow it.", True),
        ("Followers: 21,169", "About 30,000 follow it.", False),
        (PRICE, "The team is anonymous.", False),
    ],
)
def test_a_claim_is_held_to_its_passage(passage, claim, supported):
    assert rests_on(claim, passage) is supported


@given(st.floats(-1e15, 1e15), st.sampled_from([None, "usd", "percent", "change", "plain"]))
def test_a_quoted_figure_is_always_supported(value, format):
    text = describe(value, FieldSpec(type="number", format=format), date(2026, 1, 1))
    assert rests_on(f"The size is {text}.", f"Size: {text}")
