"""Whole terms of service as PDF and Word: which unfair sentences are flagged, and at what cost.

uv run python benchmarks/documents.py DATA WORK flags|fitted|tuning
uv run python benchmarks/documents.py DATA WORK cost OTHER_COMMAND
uv run python benchmarks/documents.py DATA WORK huge

`fitted` first learns from the clauses of the documents that are for tuning. `cost` counts the uncached
tokens of another install, and `huge` scans 600 pages, both on a scripted server.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from itertools import accumulate, groupby
from pathlib import Path

import docx
import pypdfium2
from fpdf import FPDF

import council
from common import COUNCIL, ScriptedServer, instant_server, one_row, scratch_home, timed
from council.judging.results import Result
from council.subjects.documents import read_document
from labelled import Row, half

DOCUMENTS, SENTENCES_A_PARAGRAPH, BLOCK = 6, 4, 16
PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--")


def letters(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", text)


def drawn(data: Path, reported: bool) -> dict[str, list[Row]]:
    every = {
        name: list(own)
        for name, own in groupby(half(data, "contracts", reported), lambda row: row["document"])
    }
    return {name: every[name] for name in random.Random(0).sample(sorted(every), DOCUMENTS)}


def paragraphs(rows: list[Row]) -> list[str]:
    """The corpus has a sentence a line. Whole sentences that follow one another are joined again."""
    joined: list[list[str]] = []
    for text in (row["sentence"].translate(PLAIN_MARKS).strip() for row in rows):
        follows = (
            joined and joined[-1][-1].endswith(".") and len(joined[-1]) < SENTENCES_A_PARAGRAPH
        )
        if not (follows and text[:1].isupper() and text.endswith(".")):
            joined.append([])
        joined[-1].append(text.encode("latin-1", "replace").decode("latin-1"))
    return list(map(" ".join, joined))


def write(file: Path, texts: list[str]) -> Path:
    if file.suffix == ".docx":
        document = docx.Document()
        for text in texts:
            document.add_paragraph(text)
        document.save(str(file))
        return file
    pdf = FPDF()
    pdf.set_font("helvetica", size=11)
    pdf.add_page()
    for text in texts:
        pdf.multi_cell(0, 5.5, text, new_x="LMARGIN", align="L")
        pdf.ln(3)
    pdf.output(str(file))
    return file


def tally(file: Path, rows: list[Row], result: Result) -> Counter[str]:
    """A labelled sentence counts as flagged if a flagged clause covers any of its letters."""
    text = read_document(file, None, 10**8).text
    ends = list(accumulate(len(letters(row["sentence"])) for row in rows))
    source = "".join(letters(row["sentence"]) for row in rows)
    pages = (
        [letters(page.get_textpage().get_text_range()) for page in pypdfium2.PdfDocument(file)]
        if file.suffix == ".pdf"
        else []
    )
    counts, flagged = Counter[str](), set()
    for clause in result.clauses or ():
        own, near = letters(clause.text), len(letters(text[: clause.start]))
        start = min(
            (found.start() for found in re.finditer(own, source)),
            key=lambda at: abs(at - near),
            default=-1,
        )
        flagged |= {
            at
            for at, (first, last) in enumerate(zip([0, *ends], ends, strict=False))
            if start >= 0 and max(first, start) < min(last, start + len(own))
        }
        first = (clause.page or 1) - 1
        on_page = not pages or 0 <= "".join(pages[first : first + 2]).find(own) < len(pages[first])
        number = re.escape((clause.section or "").partition("(")[0])
        in_section = re.search(
            rf"(?im)^\W*(section |article |clause )?{number}", text[: clause.end]
        )
        counts.update(pointers=1, wrong_pointers=not (start >= 0 and on_page and in_section))
    unfair = {at for at, row in enumerate(rows) if int(row["worst_level"]) > 1}
    counts.update(unfair=len(unfair), flagged=len(flagged), found=len(flagged & unfair))
    return counts


def flags(documents: dict[str, list[Row]], work: Path, fit: bool) -> None:
    for suffix in ("pdf", "docx"):
        total = Counter[str]()
        (folder := work / f"{'-'.join(documents)}-{suffix}").mkdir(exist_ok=True)
        files = {
            write(folder / f"{name}.{suffix}", paragraphs(rows)): rows
            for name, rows in documents.items()
        }
        results = council.evaluate(folder, "contracts", fit=fit)
        for result in results:
            file = folder / result.subject_id
            total.update(own := tally(file, files[file], result))
            print(f"{file.name}: {result.verdict or result.status}. {result.reason} {dict(own)}")
        total.update(
            one_row(
                "SELECT coalesce(prompt_tokens - cached_tokens, 0) AS tokens FROM scans "
                f"WHERE scan_id = '{results[0].scan_id}'"
            )
        )
        recall, precision = total["found"] / total["unfair"], total["found"] / total["flagged"]
        print(
            f"{suffix}: recall {recall:.2f}, precision {precision:.2f}, "
            f"F1 {2 * recall * precision / (recall + precision):.2f}, {dict(total)}"
        )


def cost(documents: dict[str, list[Row]], work: Path, other: str) -> None:
    """As text, which every release reads. A token counts as four characters."""
    records = [
        {"id": name, "text": "\n".join(paragraphs(rows))} for name, rows in documents.items()
    ]
    (file := work / "documents.json").write_text(json.dumps(records))
    server, blocks, uncached = ScriptedServer(vllm="0.32.0"), set(), 0
    with scratch_home():
        subprocess.run(
            [other, "scan", str(file), "--pack", "contracts", "--endpoint", server.url],
            check=True,
            capture_output=True,
        )
    for prompt in (request.prompt for request in server.requests):
        own = {hash(prompt[:end]) for end in range(4 * BLOCK, len(prompt), 4 * BLOCK)}
        uncached += len(prompt) // 4 - BLOCK * len(own & blocks)
        blocks |= own
    print(f"{other}: {uncached:,} uncached prompt tokens")


def huge(data: Path, work: Path) -> None:
    every = paragraphs(half(data, "contracts", True) + half(data, "contracts", False))
    file = write(work / "huge.pdf", (every * 2)[: len(every) * 13 // 10])
    with scratch_home(), instant_server() as server:
        seconds, megabytes = timed(
            COUNCIL, "scan", str(file), "--pack", "contracts", "--endpoint", server
        )
        print(
            f"{len(pypdfium2.PdfDocument(file))} pages: {seconds:.0f} s, {megabytes:,.0f} MB",
            one_row("SELECT reason FROM verdicts"),
        )


def main(data: Path, work: Path, trial: str, other: str = "") -> None:
    os.environ["COUNCIL_HOME"] = str(work / "home")
    documents = drawn(data, reported=trial != "tuning")
    if trial == "fitted":
        shutil.rmtree(work / "home" / "calibrations", ignore_errors=True)
        labelled = [
            row | {"fair": int(row["worst_level"]) < 2} for row in half(data, "contracts", False)
        ]
        print(
            council.fit(
                labelled, "contracts", label="fair", favourable="True", most_judged=40
            ).message
        )
    if trial == "cost":
        cost(documents, work, other)
    elif trial == "huge":
        huge(data, work)
    else:
        flags(documents, work, fit=trial == "fitted")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).absolute(), *sys.argv[3:])
