from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.packs.spec import FieldSpec
from council.panel.grounding import ground
from council.panel.parts import split
from council.subjects.wording import Fact, describe

pytestmark = pytest.mark.quick

FACTS = [
    Fact(field="price", label="Price", text="down 92% from its high"),
    Fact(field="cap", label="Market cap", text="$1.24 million"),
    Fact(field="followers", label="Twitter followers", text="21,169 (up 2% in 90 days)"),
]


@pytest.mark.parametrize(
    ("cited", "text", "supported"),
    [
        ("price", "It fell 92%.", True),
        ("price", "It is 92 percent off its high.", True),
        ("price", "It has collapsed.", True),
        ("price", "It fell 29%.", False),
        ("price", "It is up 92%.", False),
        ("price", "It has 92 holders.", False),
        ("price", "It is worth $1.24 million.", False),
        ("price", "It fell 92%, to a market cap of $1.2M.", True),
        ("cap", "It is worth $1,240,000.", True),
        ("cap", "It is worth $1.24 billion.", False),
        ("followers", "About 21,000 follow it.", True),
        ("followers", "About 30,000 follow it.", False),
        ("team", "The team is anonymous.", False),
        ("price", " ", False),
    ],
)
def test_a_finding_is_held_to_its_fields(cited, text, supported):
    assert ground(text, cited, FACTS).supported is supported


@given(st.floats(-1e15, 1e15), st.sampled_from([None, "usd", "percent", "change", "plain"]))
def test_a_quoted_figure_is_always_supported(value, format):
    text = describe(value, FieldSpec(type="number", format=format), date(2026, 1, 1))
    assert ground(f"It is {text}.", "x", [Fact(field="x", label="X", text=text)]).supported


@given(st.text("ab .\n", max_size=400), st.integers(2, 60))
def test_parts_hold_the_whole_text_once(text, longest):
    parts = [text[start:end] for start, end in split(text, longest)]
    assert "".join(parts) == text
    assert max(map(len, parts)) <= longest
