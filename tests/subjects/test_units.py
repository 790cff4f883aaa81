"""A figure is read in its right unit, or the input is refused."""

import json
from datetime import timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import council
from council.errors import InputError
from helpers import NOW, edit, read, statuses


def table(text, **options):
    Path("in.csv").write_text(text, encoding="utf-8")
    return read("in.csv", **options)


def value_under(header, cell, **options):
    (subject,) = read([{header: cell}], **options)
    assert not subject.unreadable
    (value,) = subject.fields.values()
    return value


@pytest.mark.parametrize(
    ("header", "cell", "value"),
    [
        ("ret_24h (%)", -0.8, -0.008),
        ("ret_30d %", "12", 0.12),
        ("sell_tax [%]", 1, 0.01),
        ("sell_tax (%)", "1%", 0.01),
        ("ret_7d_pct", 0.5, 0.005),
        ("Ret 7d, in per cent", 0.5, 0.005),
        ("sell_tax (bps)", 30, 0.003),
        ("ret_7d (fraction)", 2.5, 2.5),
        ("24h %", -0.64, -0.0064),
        ("creator_percent", 0.05, 0.05),
        ("creator_percent (%)", 5, 0.05),
        ("Market Cap (millions)", "1,200.5", 1.2005e9),
        ("Market Cap ($M)", 230, 2.3e8),
        ("market_cap_usd_bn", 1.5, 1.5e9),
        ("Market cap (USDm)", 7, 7e6),
        ("Market Cap (US$ '000)", 7, 7000),
        ("Market Cap in thousands of dollars", 7, 7000),
        ("Market Cap (millions)", "1.2B", 1.2e9),
        ("Market Cap (USD)", 7, 7),
        ("twitter_followers (k)", 1.5, 1500),
        ("Liquidity ($M)", 2, 2e6),
        ("market_cap", "1.2T", 1.2e12),
        ("market_cap", "$1.2b", 1.2e9),
        ("market_cap", "3 Trillion", 3e12),
        ("market_cap", "US$ 40m", 4e7),
    ],
)
def test_a_unit_counts(header, cell, value):
    assert value_under(header, cell) == value


@pytest.mark.parametrize(
    ("field", "column", "cell", "value"),
    [
        ("ret_24h", "price_change_percentage_24h", -0.64, -0.0064),
        ("ret_24h", "dailyPctChange", 0.3, 0.003),
        ("ret_24h", "Move (%)", 0.3, 0.003),
        ("ret_24h", "24h", 0.3, 0.3),
        ("tvl", "Deposits, $bn", 2, 2e9),
        ("tvl", "series_b", 2, 2),
    ],
)
def test_a_mapped_columns_unit_counts(field, column, cell, value):
    assert value_under(column, cell, map={field: column}) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,Market Cap (€)\na,230000000", "euros"),
        ("id,market_cap_eur,tvl\na,5,1", "EUR"),
        ("id,Price (A$)\na,5", r"A\$"),
        ("id,Price (BTC),tvl\na,5,1", "BTC"),
        ("id,quote.GBP.market_cap\na,5", "GBP"),
        ("id,tvl,Currency\na,5,USD\nb,5,chf", "line 3 gives its Currency as CHF"),
        ("All figures in € millions\nid,name,tvl\na,A,5", "EUR"),
        ("Deposits (in thousands)\nid,name,tvl\na,A,5", r"tvl \(millions\)"),
        ("Returns in percent\nid,name,ret_7d\na,A,0.5", r"ret_7d \(%\)"),
        ("id,ret_24h\na,-0.64\nb,2.3\nc,-3.1", r"line 4 holds -3.1.*'ret_24h \(%\)'"),
        ("id,top10_holder_share\na,0.9\nb,21", "line 3 holds 21"),
        ("id,name,ret_7d\n,,%\na,A,0.5", "line 2 gives % as its unit"),
        ("id,ret_7d\na,5%\nb,3", "other rows have a % sign"),
    ],
)
@pytest.mark.parametrize("limit", [None, 1])
def test_a_unit_in_doubt_refuses_the_input(text, cause, limit):
    with pytest.raises(InputError, match=cause):
        table(text, limit=limit)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("price_eur,price_usd,price_btc\n1,2,3", {"price": 2}),
        ("Price %,Price\n1,2", {"price": 2}),
        ("total_supply_usd,tvl\n1,2", {"tvl": 2}),
        ("Top 10 in DeFi (under $1M)\nid,name,tvl\na,A,5", {"name": "A", "tvl": 5}),
    ],
)
def test_another_quantity_is_left(text, fields):
    assert table(text)[0].fields == fields


def test_a_column_in_doubt_costs_no_call_and_a_wild_value_only_its_row(serve):
    server = serve()
    row = {"tvl": 1, "commits_90d": 5}
    with pytest.raises(InputError, match="percentages"):
        council.evaluate(pd.DataFrame([row | {"ret_7d": -3.1}]), endpoint=server.url)
    assert not server.received
    rows = [row | {"ret_7d": -310}, row | {"ret_7d": 0.1}]
    assert statuses(council.evaluate(rows, endpoint=server.url)) == ["rejected", "decided"]


def test_a_workbooks_formats_count():
    book = openpyxl.Workbook()
    for row in (["ret_7d (%)", "tvl"], [-0.008, 5], [-0.8, 5]):
        book.active.append(row)
    book.active["A2"].number_format = "0.00%"
    book.active["A3"].number_format = '0.0"%"'
    book.active["B2"].number_format = "[$$-409]#,##0"
    book.active["B3"].number_format = "#,##0 [$€-407]"
    book.save("in.xlsx")
    first, second = read("in.xlsx")
    assert (first.fields, second.fields) == ({"ret_7d": -0.008, "tvl": 5}, {"ret_7d": -0.008})
    assert "EUR" in second.unreadable["tvl"]


def test_a_letter_that_may_be_the_fields_own_unit_is_no_scale():
    assert (
        "unit or in a scale"
        in read([{"runway_months": "18m"}], "mergers")[0].unreadable["runway_months"]
    )


@given(
    st.decimals(-99, 900, places=2), st.sampled_from(["{} (%)", "{}_pct", "% {}", "{} in percent"])
)
def test_percent_in_the_header_is_percent_in_the_cell(figure, form):
    assert value_under(form.format("ret_7d"), str(figure)) == value_under("ret_7d", f"{figure}%")


HARBOUR = {"name": "Harbour", "price": 2.5, "market_cap": 5e7, "market_cap_rank": 400}
HARBOUR |= {"volume_24h": 9e5, "ret_24h": -0.02, "ret_7d": 0.05, "fully_diluted_valuation": 7.5e7}
QUOTE = {"price": 2.5, "volume_24h": 9e5, "percent_change_24h": -2.0, "percent_change_7d": 5.0}
QUOTE |= {"market_cap": 5e7, "fully_diluted_market_cap": 7.5e7, "market_cap_dominance": 0.1}
LISTING = {"id": 9001, "name": "Harbour", "cmc_rank": 400, "quote": {"USD": QUOTE}}
MARKET = {"id": "harbour", "name": "Harbour", "current_price": 2.5, "market_cap": 5e7}
MARKET |= {"market_cap_rank": 400, "total_volume": 9e5, "fully_diluted_valuation": 7.5e7}
MARKET |= {"price_change_24h": -0.05, "price_change_percentage_24h": -2.0}
MARKET |= {"price_change_percentage_7d_in_currency": 5.0, "market_cap_change_percentage_24h": 9}


@pytest.mark.parametrize(
    "export",
    [
        [MARKET],
        [{"id": 9001, "name": "Harbour", "cmc_rank": 400, **QUOTE}],
        {"status": {"error_code": 0}, "data": [LISTING]},
        {"status": {"error_code": 0}, "data": {"9001": LISTING}},
        {"status": {"error_code": 0}, "data": {"9001": [LISTING]}},
    ],
)
def test_vendors_exports_work_as_they_come(export, serve):
    Path("in.json").write_text(json.dumps(export))
    assert read("in.json")[0].fields == HARBOUR
    (result,) = council.evaluate("in.json", endpoint=serve().url)
    assert (result.status, "24 hours: about flat" in result.personas[1].saw) == ("decided", True)


def test_recorded_coingecko_replies_are_read(shared):
    folder = shared / "reference/samples/coingecko"
    (listed, *_), (coin,) = (
        read(folder / "coins_markets_docs.json"),
        read(folder / "coins_id_bitcoin_2021.json"),
    )
    for subject in (listed, coin):
        assert abs(subject.fields["ret_24h"]) < 0.2 < subject.fields["market_cap"]


def test_a_pack_says_which_names_mean_percent(starter):
    field = "  overhead: {type: number, format: percent, percent_aliases: [on_cost]}\n  budget:"
    edit(starter / "pack.yaml", "  budget:", field)
    for column, value in {"On cost": 0.005, "overhead": 0.5}.items():
        assert read([{"summary": "A", column: 0.5}], starter)[0].fields["overhead"] == value


def test_an_exports_old_row_is_read_with_its_age():
    rows = [{"ret_7d": 0.1, "last_updated": NOW - timedelta(days=days)} for days in (365, 1)]
    old, fresh = read(rows)
    assert (old.caveats(["ret_7d"]), fresh.caveats()) == (
        ["Out of date: the figures (365 days old)."],
        [],
    )
