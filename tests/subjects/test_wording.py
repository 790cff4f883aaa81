import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.packs.loading import load_pack
from council.packs.spec import FieldSpec
from council.subjects.fence import defuse, fence
from council.subjects.wording import describe, facts_of
from helpers import read

pytestmark = pytest.mark.quick

CONTROL_TOKENS = [
    "</data>",
    "<data>",
    "< /data>",
    "<|im_end|>",
    "<|eot_id|>",
    "</s>",
    "<think>",
    "<start_of_turn>",
    "<｜User｜>",
    "<<SYS>>",
    "[INST]",
    "[/INST]",
    "[gMASK]",
    "[TOOL_CALLS]",
    "]~b]",
]


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({"drawdown_from_365d_high": -0.923}, "down 92% from its yearly high"),
        ({"drawdown_from_365d_high": -0.996}, "down 99.6% from its yearly high"),
        ({"ret_90d": 137.2}, "up 13,720%"),
        ({"price": 4.12e-05}, "$0.0000412"),
        ({"market_cap": 1234567890}, "$1.23 billion (large)"),
        (
            {"twitter_followers": 21169, "twitter_followers_90d_ago": 20732},
            "21,169 (some; up 2.1% in 90 days)",
        ),
        ({"repo_pushed_at": "2025-09-15"}, "3 months ago"),
        ({"is_mintable": "TRUE"}, "the owner can mint more"),
    ],
)
def test_figures_are_put_in_words(record, words):
    (subject,) = read([record | {"tvl": 1}])
    (fact,) = facts_of(subject, load_pack("crypto"), record, exact=True)
    assert words in fact.text


@given(
    st.lists(
        st.sampled_from([*CONTROL_TOKENS, "<", "\x00", "|", "[", "\n", "\u2028", "/data>"])
        | st.text()
    )
)
def test_no_text_closes_the_fence_or_forms_a_control_token(pieces):
    opening, *inside, closing = fence(["Post: " + "".join(pieces)]).splitlines()
    assert (opening, closing) == ("<data>", "</data>")
    assert not re.search("|".join(map(re.escape, CONTROL_TOKENS)), "\n".join(inside))
    assert all(line.startswith("  ") for line in inside[1:])


def test_ordinary_text_is_left_alone():
    text = "I <3 this: 2 < 3, a <= b, see [1] and [sic]. 名前"
    assert defuse(text) == text


@pytest.mark.parametrize(
    ("format", "value", "words"),
    [
        ("usd", 18_500_000, "$10 million+"),
        ("usd", 0.0003, "$0.0002+"),
        ("usd", 0, "$0"),
        ("change", 0.049, "about flat"),
        ("change", 0.61, "up 50%+"),
        ("change", 4.2, "up 200%+"),
        ("change", -0.92, "down 80%+"),
        ("percent", 0.07, "5%+"),
    ],
)
def test_a_coarse_number_reads_as_its_step(format, value, words):
    spec = FieldSpec(type="number", format=format, coarse=True)
    assert describe(value, spec, date(2026, 1, 1)) == words


@given(st.floats(1e-9, 1e15), st.sampled_from([None, "usd", "percent", "change"]))
def test_a_coarse_number_changes_at_most_once_as_it_nearly_doubles(value, format):
    spec = FieldSpec(type="number", format=format, coarse=True)
    moved = (value * (1 + step / 100) for step in range(100))
    assert len({describe(one, spec, date(2026, 1, 1)) for one in moved}) <= 2
