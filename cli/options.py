"""Options that several commands share."""

import sys
from enum import StrEnum
from typing import Annotated, Any, Literal

import typer

from council.errors import InputError


class Format(StrEnum):
    """How a command prints its rows."""

    table = "table"
    json = "json"
    csv = "csv"
    parquet = "parquet"


def _printable(format: Format) -> Format:
    if format == Format.parquet and sys.stdout.isatty():
        raise typer.BadParameter("Parquet is not text. Send it to a file, with > FILE.parquet")
    return format


FormatOption = Annotated[
    Format, typer.Option("--format", callback=_printable, help="How to print the results.")
]
EndpointOption = Annotated[
    list[str] | None,
    typer.Option(
        "--endpoint",
        metavar="URL",
        help="An OpenAI-style base URL. Repeat it for a pool. With none, a running "
        "`council pool up` or the embedded engine is used.",
    ),
]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME",
        help="The model at the endpoint or, with no endpoint, a GGUF file or a hub repository.",
    ),
]
PackOption = Annotated[str, typer.Option(metavar="NAME_OR_DIR", help="The domain pack.")]
MapOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FIELD=COLUMN", help="Fill a field from a column. Repeatable."),
]
LimitOption = Annotated[int | None, typer.Option(min=1, help="Take only the first so many rows.")]
SamplingOption = Annotated[
    Literal["probability", "classic"] | None,
    typer.Option(help="The default is probability wherever the endpoint allows it."),
]
ExplainOption = Annotated[bool, typer.Option(help="Write findings and a rationale.")]
FitOption = Annotated[bool, typer.Option(help="Use the pack's fit, if it has one.")]
WatchlistOption = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Pull these assets from the feeds. `default` is built in."),
]
TopOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Pull the largest assets by market cap.")
]
JoinOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="Add this file's columns to the pull, by id. Repeatable."),
]
TrendingOption = Annotated[bool, typer.Option("--trending", help="Pull the trending assets.")]
FinishByOption = Annotated[
    str | None, typer.Option(metavar="HH:MM", help="Stop at this time, and keep what is done.")
]
InvestigateOption = Annotated[
    bool, typer.Option("--investigate", help="Let personas use tools on unsettled subjects.")
]
InvestigateAllOption = Annotated[
    bool, typer.Option("--investigate-all", help="Let personas use tools on every subject.")
]
ClausesOption = Annotated[
    bool, typer.Option("--clauses", help="Print a row for each flagged clause of a document.")
]
EscalateOption = Annotated[
    bool, typer.Option("--escalate", help="Hold a discussion where the judge could not settle.")
]
EncodingOption = Annotated[
    str | None, typer.Option(help="Of text files, if it is detected wrongly.")
]
SheetOption = Annotated[str | None, typer.Option(help="The workbook's sheet, if several fit.")]
DecimalOption = Annotated[
    Literal[".", ","] | None,
    typer.Option(help="The decimal mark, if the file does not show it."),
]
DateOrderOption = Annotated[
    Literal["dmy", "mdy"] | None,
    typer.Option(help="For 01/02/2024, if the file does not show it."),
]
LabelledArgument = Annotated[str, typer.Argument(help="A file in any format that a scan reads.")]
LabelOption = Annotated[
    str, typer.Option(metavar="COLUMN", help="The column that holds the outcome.")
]
FavourableOption = Annotated[
    list[str] | None,
    typer.Option(metavar="LABEL", help="A label that is good for the subject. Repeatable."),
]
UnfavourableOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LABEL", help="A label that is bad. If given, labels in neither list are left out."
    ),
]
AboveOption = Annotated[
    float | None, typer.Option(help="For numbers: an outcome above this is good.")
]
MaskOption = Annotated[
    bool | None,
    typer.Option(help="Hide names and dates. It is the default if the pack's subjects have names."),
]
QuestionOption = Annotated[
    str | None, typer.Option(help="The single prompt's question, to which yes is unfavourable.")
]
RepeatsOption = Annotated[int, typer.Option(min=0, help="Rows to run again with another seed.")]
SampledOption = Annotated[bool, typer.Option(help="Run the two single prompts that write text.")]
MostJudgedOption = Annotated[
    int,
    typer.Option(min=0, metavar="ROWS", help="The most rows to judge. The fields of all teach."),
]
BaseRateOption = Annotated[
    float | None,
    typer.Option(help="The real share of unfavourable subjects, if the labels' differs."),
]
ErrorRatesOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[ACTION=]RATE", help="The most wrong verdicts, by default 0.1. Repeatable."
    ),
]
ConfidenceOption = Annotated[float, typer.Option(min=0.5, max=0.999, help="In that promise.")]
ReviewedOption = Annotated[
    bool, typer.Option("--reviewed", help="These were labelled because they went to review.")
]


def read_options(
    map: list[str] | None,
    limit: int | None,
    encoding: str | None,
    sheet: str | None,
    decimal: str | None,
    date_order: str | None,
) -> dict[str, Any]:
    """The keywords of `ReadOptions`."""
    given = {"limit": limit, "encoding": encoding, "sheet": sheet, "decimal": decimal}
    return {"map": column_map(map), "date_order": date_order, **given}


def column_map(pairs: list[str] | None) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs or ():
        field, equals, column = (part.strip() for part in pair.partition("="))
        if not equals or mapping.setdefault(field, column) != column:
            raise InputError(f"--map {pair}: write FIELD=COLUMN, once for each field.")
    return mapping
