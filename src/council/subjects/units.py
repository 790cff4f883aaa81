"""The unit that a column's header names: `(%)`, `in millions`, `EUR`."""

import re
from functools import lru_cache
from typing import NamedTuple

DOLLARS = "USD"
SCALES = {
    word: power
    for power, words in {
        3: "k thousand thousands 000 000s",
        5: "lakh lakhs",
        6: "m mm mn mln mio million millions",
        7: "crore crores",
        9: "b bn bln billion billions",
        12: "t tn trn trillion trillions",
    }.items()
    for word in words.split()
}
"""The power of ten that each word stands for."""
CURRENCY_SIGN = r"(?:US|AU?|CA?|NZ|HK|SG?|R|MX|NT)?\$|[£¥\u20a0-\u20c0]"

_SHARES = dict.fromkeys(("%", "percent", "percentage", "pct", "perc"), -2) | {
    "bps": -4,
    "fraction": 0,
}
_CODES = (
    "eur gbp jpy cny rmb chf cad aud nzd hkd sgd inr krw brl mxn rub sek nok dkk pln czk huf zar "
    "try thb idr myr php vnd twd aed sar ils ngn uah ars clp pkr"
)
_FIAT = (
    {code: code.upper() for code in _CODES.split()}
    | dict.fromkeys(("usd", "$", "us$", "dollars"), DOLLARS)
    | {"€": "EUR", "euro": "EUR", "euros": "EUR", "£": "GBP", "pounds": "GBP", "sterling": "GBP"}
    | {"yen": "JPY", "yuan": "CNY", "₹": "INR", "rupees": "INR", "francs": "CHF"}
)
_COINS = {code: code.upper() for code in ("btc", "eth", "bnb", "sol", "sats")}
_FILLERS = {"in", "of", "us", "x"}
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=USD|EUR|GBP|CHF)(?=[kmbKMB])")
_TOKEN = re.compile(rf"[(\[]|[)\]]|%|{CURRENCY_SIGN}|[^\W_]+")


class Unit(NamedTuple):
    """What a header or a cell says of its numbers: a share, a scale or a currency."""

    share: int | None = None
    """The power of ten that turns its figures into fractions: -2 for percent."""
    scale: int = 0
    """The power of ten of `thousands` or `millions`."""
    currency: str | None = None

    @property
    def is_foreign(self) -> bool:
        return self.currency not in (None, DOLLARS)


PERCENT = Unit(share=-2)


class Heading(NamedTuple):
    """A header, taken apart."""

    unit: Unit
    name: str
    """Its other words, run together."""
    name_in_dollars: str
    """The same, with `usd` where it names a currency."""


class Formatted(float):
    """A spreadsheet's number, with the percent or currency sign that its cell shows."""

    unit: Unit


def currency_named(word: str) -> str | None:
    """The currency that a code, a name or a sign stands for."""
    return _FIAT.get(word.lower()) or (word if re.fullmatch(CURRENCY_SIGN, word) else None)


def currency_in_words(currency: str | None) -> str:
    return {"EUR": "euros (EUR, €)", "GBP": "pounds (GBP, £)"}.get(currency or "", str(currency))


@lru_cache(maxsize=4096)
def read_heading(header: str) -> Heading:
    tokens = _TOKEN.findall(_WORD_BREAK.sub(" ", re.sub("(?i)per cent", "%", header)))
    share, scale, currency = None, 0, None
    words: list[str] = []
    in_dollars: list[str] = []
    bracketed = False
    for at, token in enumerate(tokens):
        word = token.lower()
        if token in "([)]":
            bracketed = token in "(["
        elif word in _SHARES:
            share = _SHARES[word]
        # At the start of a name, a coin is its topic, as in btc_volume.
        elif named := currency_named(token) or (_COINS.get(word) if words else None):
            currency = named if currency in (None, DOLLARS) else currency
            in_dollars.append("usd")
        elif word in SCALES and (len(word) > 1 or bracketed or _is_scale(tokens, at)):
            scale += SCALES[word]
        elif word not in _FILLERS:
            words.append(word)
            in_dollars.append(word)
    return Heading(Unit(share, scale, currency), "".join(words), "".join(in_dollars))


def _is_scale(tokens: list[str], at: int) -> bool:
    """Whether a lone letter is one, as in `$M` and `volume_k`, and not in `series_b`."""
    by_currency = any(map(currency_named, tokens[max(at - 1, 0) : at + 2]))
    return by_currency or (0 < at == len(tokens) - 1 and tokens[at].lower() in "km")
