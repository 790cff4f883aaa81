import csv
import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.errors import InputError
from council.subjects import limits
from council.subjects.numbers import take_apart
from council.text import encoding_of, read_text
from helpers import read, write_jsonl

HEADER = "id,name,as_of,market_cap,ret_30d\n"
CLEAN = HEADER + "007,Ünï 名前,2024-12-25,1234567.5,-0.125\nNA,Б,2024-02-01,1234,0.5\n"
EXPECTED = [
    ("007", "2024-12-25", {"name": "Ünï 名前", "market_cap": 1234567.5, "ret_30d": -0.125}),
    ("NA", "2024-02-01", {"name": "Б", "market_cap": 1234, "ret_30d": 0.5}),
]
RECORDS = [{"id": id, "as_of": day, **fields} for id, day, fields in EXPECTED]
SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "title": "Watchlist, by name\n\nExported 2025\n" + CLEAN,
    "totals": CLEAN + "Total,,,1235801.5,\n",
    "pasted": f"```csv\n{CLEAN}```\n",
    "full-width": CLEAN.replace("1234567.5", "１２３４５６７．５"),
    "empty rows": CLEAN.replace("\n", "\n,,,,\n\n,,,-,---\n"),
    "headers": CLEAN.replace(HEADER, " ID ,Name,As Of,MarketCap,RET-30D\n"),
    "decimal commas": HEADER.replace(",", ";")
    + "007;Ünï 名前;25.12.2024;1.234.567,5;-0,125\nNA;Б;01.02.2024;1.234;0,5\n",
    "separators": HEADER
    + '007,Ünï 名前,12/25/2024,"$1,234,567.50",(12.5%)\nNA,Б,2/1/2024,"1,234",50 %\n',
    "day first": CLEAN.replace("2024-12-25", "25/12/2024").replace("2024-02-01", "01/02/2024"),
    "month names": CLEAN.replace("2024-12-25", '"Dec 25, 2024"').replace("2024-02-01", "1-Feb-24"),
}


def saved(name, text):
    Path(name).write_bytes(text.encode())
    return name


def summary(subjects):
    assert not any(subject.unreadable for subject in subjects)
    return [(s.id, s.as_of.date().isoformat(), s.fields) for s in subjects]


def workbook(*sheets):
    book = openpyxl.Workbook()
    for grid in sheets:
        sheet = book.create_sheet()
        for row in grid:
            sheet.append(row)
    return book


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(way):
    assert summary(read(saved("in.csv", SAVED[way]))) == EXPECTED


def test_every_format_reads_the_same():
    pd.DataFrame(RECORDS).to_parquet("in.parquet")
    for source in (
        saved("in.JSON", "\ufeff" + json.dumps(RECORDS)),
        saved("wrapped.json", json.dumps({"count": 2, "data": RECORDS})),
        saved("in.txt", SAVED["tabs"]),
        write_jsonl("in.jsonl", RECORDS),
        write_jsonl("lines.json", RECORDS),
        "in.parquet",
        pd.DataFrame(RECORDS),
    ):
        assert summary(read(source)) == EXPECTED


def test_a_workbook_reads_as_it_looks():
    book = workbook(
        [["Notes on this file"]],
        [
            ["Watchlist"],
            [],
            ["ID", "Name", "As of", "Market cap", "ret_30d"],
            [7, "Ünï 名前", date(2024, 12, 25), 1234567.5, -0.125],
            ["NA", "Б", 45323, "1234", "50%"],
        ],
    )
    book.worksheets[2]["A4"].number_format = "000"
    book.save("in.xlsx")
    assert summary(read("in.xlsx")) == EXPECTED


def test_a_workbook_is_not_guessed_at():
    workbook([["tvl"], [1]], [["tvl"], ["=1+1"]]).save("in.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        read("in.xlsx")
    assert read("in.xlsx", sheet="Sheet1")[0].fields == {"tvl": 1}
    with pytest.raises(InputError, match="A2: its formula has no saved result"):
        read("in.xlsx", sheet="Sheet2")


def test_a_folder_is_one_subject_a_text_file():
    Path("deals/old").mkdir(parents=True)
    saved("deals/a.txt", "\ufeffOne,\r\ntwo")
    saved("deals/old/b.md", "Три")
    saved("deals/.hidden.txt", "no")
    found = [(subject.id, subject.fields["text"]) for subject in read("deals", "contracts")]
    assert found == [("a.txt", "One,\ntwo"), ("old/b.md", "Три")]


def test_a_lone_column_is_not_split():
    subjects = read(saved("in.csv", 'text\nWell, yes; no\n"Two\nlines"\nNA\n'), "moderation")
    assert [subject.fields["text"] for subject in subjects] == ["Well, yes; no", "Two\nlines", "NA"]


@pytest.mark.parametrize(
    ("text", "cause", "options", "value"),
    [
        ('tvl,name\n"1,234",A', "--decimal", {"decimal": ","}, 1.234),
        ("tvl;name\n1.234;A", "--decimal", {"decimal": ","}, 1234),
        ("repo_pushed_at,name\n01/02/2024,A", "--date-order", {"date_order": "dmy"}, "2024-02-01"),
    ],
)
def test_what_is_ambiguous_is_asked_about(text, cause, options, value):
    (subject,) = read(saved("in.csv", text))
    assert cause in str(subject.unreadable)
    assert subject.fields == {"name": "A"}
    assert value in read("in.csv", **options)[0].fields.values()


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("tvl", "€5", "in EUR, and not in US dollars"),
        ("tvl", "5%", "is a percentage"),
        ("tvl", "1e999", "not a finite number"),
        ("tvl", "1,23,4", "not a number"),
        ("tvl", True, "not a number"),
        ("audits", 1.5, "not a whole number"),
        ("is_mintable", "maybe", "not true or false"),
        ("as_of", "March", "not a whole date"),
        ("as_of", "2024-13-01", "not a whole date"),
    ],
)
def test_a_cell_is_never_bent_into_a_value(column, cell, cause):
    (subject,) = read([{"ret_7d": 0, column: cell}])
    assert cause in subject.unreadable[column]
    assert subject.fields == {"ret_7d": 0}


def test_missing_is_unknown_and_not_zero():
    (subject,) = read(
        [{"tvl": "N/A", "audits": "", "twitter_followers": 0, "team": [], "commits_90d": 0}]
    )
    assert subject.fields == {"commits_90d": 0}


def test_a_broken_row_is_kept_with_its_cause():
    assert "3 cells" in read(saved("in.csv", "name,tvl\nA,1,5\nB,2\n"))[0].unreadable["row"]
    first, second = read(saved("in.jsonl", '{"tvl": \n{"tvl": 2}\n'))
    assert "not valid JSON" in first.unreadable["row"]
    assert second.fields == {"tvl": 2}


def test_a_derived_id_follows_the_content_and_is_unique():
    one, two, again = (subject.id for subject in read([{"tvl": 1}, {"tvl": 2}, {"tvl": "1"}]))
    assert again == f"{one}-2"
    assert read([{"TVL": 2.0, "label": "x"}])[0].id == two


def test_map_wins_over_a_name_and_reaches_nested_keys():
    record = {"text": "label", "post": {"body": "real"}, "topic": "secret"}
    (subject,) = read([record], "moderation", map={"text": "post.body", "topic": ""})
    assert subject.fields == {"text": "real"}


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("in.csv", "a,b\n1,2", {}, "No column of in.csv matches.*Its columns: a, b"),
        ("in.csv", "tvl,b\n1,2", {"map": {"tlv": "b"}}, "no field 'tlv'"),
        ("in.csv", "tvl,cap\n1,2", {"map": {"market_cap": "caps"}}, "Did you mean 'cap'"),
        ("in.csv", "tvl,tvl\n1,2", {}, "two columns named 'tvl'"),
        ("in.csv", 'tvl,name\n1,"open\n2,b', {}, "line 2.*quote"),
        ("in.csv", "", {}, "holds no rows"),
        ("in.csv", "tvl\n", {}, "holds no rows"),
        ("in.csv", "tvl\n1", {"encoding": "klingon"}, "Unknown --encoding"),
        ("in.json", '[{"tvl": 1}', {}, "not valid JSON"),
        ("in.json", "[" * 100_000, {}, "nests deeper than 32"),
        ("in.jsonl", '{"a":' * 40 + "1" + "}" * 40, {}, "nests deeper than 32"),
        ("in.parquet", "no", {}, "not valid Parquet"),
        ("in.xlsx", "no", {}, "not a readable workbook"),
        ("in.odt", "no", {}, "not a format"),
        (
            "in.csv",
            "description\n" + "x" * (limits.FIELD_CHARACTERS + 1),
            {},
            "5,000,000 characters",
        ),
        ("in.csv", "x" * (limits.ROW_CHARACTERS + 1), {}, "20,000,000 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_its_cause(name, text, options, message):
    with pytest.raises(InputError, match=message):
        read(saved(name, text), **options)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Café – it’s “great”, €5"),
        ("cp1252", "It costs £5"),
        ("cp1252", "Grüße aus München"),
        ("cp1251", "Привет, как дела? Это хороший пост"),
        ("cp1250", "Zażółć gęślą jaźń, dzień dobry"),
        ("cp932", "こんにちは、元気ですか"),
        ("utf-16", "Café – it’s “great”, €5"),
        ("utf-16-le", "Café, and a few more words"),
        ("utf-8", "a +AGEAYgBj- b ~{ab~} \x1b[2J"),
    ],
)
@pytest.mark.parametrize("name", ["in.csv", "in.json", "in.jsonl", "in.txt", "in"])
def test_every_reader_finds_the_encoding(name, encoding, text):
    table, record = f'id,text\r\np1,"{text}"\r\n', json.dumps({"text": text}, ensure_ascii=False)
    written = {"in.csv": table, "in.txt": text}.get(name, record)
    Path(name).write_bytes(written.encode(encoding))
    assert read(name, "moderation")[0].fields == {"text": text}


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff\0")), st.integers(1, 30))
def test_utf_8_is_never_taken_for_anything_else(text, lines):
    text = "The committee met on Monday, and said that it would think about it.\n" * lines + text
    Path("in.txt").write_bytes(text.encode())
    assert read_text(Path("in.txt")) == text


def test_ascii_is_utf_8():
    assert encoding_of(Path(saved("in.csv", "id,text\n1,Plain\n"))) == "utf-8"


def test_a_named_encoding_wins():
    Path("in.csv").write_bytes("name,tvl\nCafé,1".encode("cp850"))
    assert read("in.csv", encoding="cp850")[0].fields["name"] == "Café"
    with pytest.raises(InputError, match="--encoding"):
        read("in.csv", encoding="utf-8")


@pytest.mark.parametrize(
    "texts",
    [
        ['"You are an idiot', "fine post", 'he is 6 foot 2"', "last"],
        ['"Great" he said, you idiot', "fine"],
        ["plain", '"never closed'],
    ],
)
def test_a_quote_in_unquoted_tabs_is_text(texts):
    table = "Posts\nid\ttext\n" + "".join(f"p{at}\t{text}\n" for at, text in enumerate(texts))
    assert [one.fields["text"] for one in read(saved("in.tsv", table), "moderation")] == texts


@given(st.lists(st.text('ab ",\n', min_size=1).map(lambda text: f"x{text}y"), min_size=1))
def test_tabs_that_a_spreadsheet_quoted_read_as_quoted(texts):
    with Path("in.tsv").open("w", newline="") as file:
        csv.writer(file, "excel-tab").writerows([["id", "text"], *enumerate(texts)])
    assert [one.fields["text"] for one in read("in.tsv", "moderation")] == texts


def test_rows_that_an_open_quote_took_in_are_never_judged_as_one():
    table = 'id,text\np1,"You are\np2,fine\np3,6 foot 2"\np4,"Hello\nwell, yes"\n'
    swallowing, sound = read(saved("in.csv", table), "moderation")
    assert "takes in the rows up to line 4" in swallowing.unreadable["row"]
    assert (sound.fields, sound.unreadable) == ({"text": "Hello\nwell, yes"}, {})


def test_the_jigsaw_columns_need_no_map():
    table = saved("in.csv", "id,comment_text,toxic,insult\n00a1,Thanks.,0,0\n")
    assert read(table, "moderation")[0].fields == {"text": "Thanks."}


@given(
    st.lists(st.decimals(0, 10**9, places=3).map(Decimal.normalize), min_size=1, max_size=4),
    st.sampled_from(
        [("", ".", ","), (",", ".", ","), (".", ",", ";"), ("", ",", ";"), ("\xa0", ",", ";")]
    ),
)
def test_a_number_is_read_right_or_refused(numbers, style):
    thousands, mark, separator = style
    with Path("in.csv").open("w", newline="", encoding="utf-8") as file:
        written = [f"{number:,f}".translate({44: thousands, 46: mark}) for number in numbers]
        csv.writer(file, delimiter=separator).writerows(
            [["tvl", "name"], *([w, "x"] for w in written)]
        )
    for subject, number in zip(read("in.csv"), numbers, strict=True):
        assert (
            subject.fields.get("tvl") == float(number) or "--decimal" in subject.unreadable["tvl"]
        )


@given(st.from_regex(r"-?[0-9]{0,12}(\.[0-9]{0,20})?", fullmatch=True))
def test_a_space_before_a_number_changes_nothing(text):
    assert take_apart(text) == take_apart(f" {text}")


@given(
    st.lists(st.dates(date(1990, 1, 1), date(2060, 1, 1)), min_size=1, max_size=3),
    st.sampled_from(
        ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y%m%d", "%d %B %Y", "%Y/%m/%d 08:00"]
    ),
)
def test_a_date_is_read_right_or_refused(days, form):
    for subject, day in zip(
        read([{"tvl": 1, "as_of": d.strftime(form)} for d in days]), days, strict=True
    ):
        assert datetime.date(subject.as_of) == day or "--date-order" in subject.unreadable["as_of"]
