"""PDF, Word and HTML, with their pages, sections and tables."""

from pathlib import Path

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from fpdf import FPDF
from PIL import Image

import council
from council.deliberation.topic import topic_of
from council.subjects.documents import read_document
from council.subjects.layout import section_at
from function_model import FunctionModel
from helpers import rows

UNFAIR = "We may close your account at any time, for any reason and with no refund of what you have paid."
PLAIN = "The customer keeps a record of each order, and tells us of any change to the address for deliveries"
TABLE = [["Plan", "Monthly fee"], ["Basic", "$10"]]
W = nsdecls("w")


class Headed(FPDF):
    def header(self):
        self.cell(text="Acme terms", new_x="LMARGIN", new_y="NEXT")

    def footer(self):
        self.set_y(-15)
        self.cell(text=f"Page {self.page_no()}")


def clauses():
    return [
        f"{n // 10 + 1}.{n % 10 + 1} {PLAIN} {'abcdefg'[n % 7] * 3}. "
        f"{UNFAIR if n == 41 else PLAIN + '.'} {PLAIN}."
        for n in range(50)
    ]


def write_pdf(name, paragraphs, picture=False, password=None):
    pdf = Headed()
    pdf.set_font("helvetica", size=11)
    if password:
        pdf.set_encryption(owner_password="owner", user_password=password)
    pages = []
    if paragraphs:
        pdf.add_page()
        for paragraph in paragraphs:
            pdf.multi_cell(0, 6, paragraph, new_x="LMARGIN")
            pages.append(pdf.page_no())
        with pdf.table(TABLE):
            pass
    if picture:
        pdf.add_page()
        pdf.image(Image.new("L", (20, 25)), w=180)
    pdf.output(name)
    return pages


def condemning(request):
    bad = "close your account at any time, for" in request.messages[-1].content
    return {"answer": "yes" if bad else "no", "quote": "close your account", "verdict": "unfair"}


def test_a_pdfs_paragraphs_are_whole_across_lines_and_pages():
    write_pdf("a.pdf", clauses())
    text, layout = read_document(Path("a.pdf"), None, 10**6)
    margins = ["Acme terms", f"Page {len(layout.page_starts)}"]
    lines = text.splitlines()
    assert (lines[:-2], sorted(lines[-2:])) == ([*clauses(), *map(" | ".join, TABLE)], margins)


def test_a_finding_points_to_its_page_and_section(cli):
    pages = write_pdf("a.pdf", clauses())
    (result,) = council.evaluate("a.pdf", "contracts", model=FunctionModel(condemning))
    assert result.personas[4].findings[0].passage.text == UNFAIR
    assert rows("SELECT page, section FROM findings WHERE persona_id = 'termination'") == [
        [pages[41], "5.2"]
    ]
    assert f"At page {pages[41]}, section 5.2" in cli("show", "a.pdf").stdout
    evidence = topic_of("Should we sign?", ["a.pdf"], (), None).evidence.values()
    assert {one.source for one in evidence if "close your" in one.text} == {
        f"a.pdf, page {pages[41]}"
    }


def test_a_document_with_an_unread_page_is_never_cleared():
    write_pdf("a.pdf", clauses()[:3], picture=True)
    (fair,) = council.evaluate("a.pdf", "contracts", model=FunctionModel())
    assert (fair.status, fair.action, fair.judge_verdict) == ("no_decision", None, "fair")
    (unfair,) = council.evaluate("a.pdf", "contracts", model=FunctionModel(condemning), fresh=True)
    assert (unfair.verdict, "Only 1 of its 2 pages were read" in unfair.reason) == ("unfair", True)


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.pdf", lambda name: write_pdf(name, [], picture=True), "no text layer"),
        ("a.pdf", lambda name: write_pdf(name, [UNFAIR], password="secret"), "locked"),
        ("a.pdf", lambda name: Path(name).write_bytes(b"%PDF-1.7\n1 0 obj"), "damaged"),
        ("a.docx", lambda name: Path(name).write_bytes(b"\xd0\xcf\x11\xe0\xa1"), "locked"),
        ("a.docx", lambda name: Path(name).write_bytes(b"PK\x03\x04"), "damaged"),
        ("a.docx", lambda name: docx.Document().save(name), "holds no text"),
        ("a.html", lambda name: Path(name).write_text("A" + "<div>" * 300 + "B"), "read whole"),
        ("a.html", lambda name: Path(name).write_text("<script>x()</script>"), "holds no text"),
    ],
)
def test_an_unreadable_document_is_rejected_with_its_cause(name, write, cause):
    write(name)
    (result,) = council.evaluate(name, "contracts", model=(model := FunctionModel()))
    assert (result.status, cause in result.reason, model.requests) == ("rejected", True, [])


def test_word_gives_its_numbers_tables_pages_and_accepted_changes():
    document = docx.Document()
    levels = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/>'
        f'<w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for at, (form, text) in enumerate(
            [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")]
        )
    )
    numbering = document.part.numbering_part.element
    numbering.append(parse_xml(f'<w:abstractNum {W} w:abstractNumId="90">{levels}</w:abstractNum>'))
    numbering.append(parse_xml(f'<w:num {W} w:numId="90"><w:abstractNumId w:val="90"/></w:num>'))
    for level, text in [
        (0, "Use"),
        (1, "Be kind."),
        (0, "Ending"),
        (1, "We may end it:"),
        (2, "with "),
    ]:
        last = document.add_paragraph(text)._p
        own = last.get_or_add_pPr().get_or_add_numPr()
        own.get_or_add_ilvl().val, own.get_or_add_numId().val = level, 90
    last.append(parse_xml(f"<w:del {W}><w:r><w:delText>due</w:delText></w:r></w:del>"))
    last.append(
        parse_xml(f"<w:ins {W}><w:r><w:lastRenderedPageBreak/><w:t>no notice.</w:t></w:r></w:ins>")
    )
    for row, cells in zip(document.add_table(2, 2).rows, TABLE, strict=True):
        row.cells[0].text, row.cells[1].text = cells
    document.sections[0].footer.paragraphs[0].text = "Small print."
    document.save("a.docx")
    text, layout = read_document(Path("a.docx"), None, 10**6)
    assert text.splitlines() == [
        *("1. Use", "1.1 Be kind.", "2. Ending", "2.1 We may end it:", "(a) with no notice."),
        *map(" | ".join, TABLE),
        "Small print.",
    ]
    assert [layout.page_at(text.index(words)) for words in ("with", "no notice")] == [1, 2]
    assert section_at(text, text.index("no notice")) == "2.1(a)"


def test_html_gives_what_a_browser_shows():
    table = "".join(
        f"<tr><td><p>{left}</p></td><td>{right.replace(' ', '<br>')}</td></tr>"
        for left, right in TABLE
    )
    page = f"<style>p{{}}</style><ol><li>Café &amp;\n<b>bar</b></li></ol><table>{table}</table>"
    Path("a.HTML").write_text(page)
    text = read_document(Path("a.HTML"), None, 10**6).text
    assert text.splitlines() == ["1. Café & bar", *map(" | ".join, TABLE)]


@pytest.mark.parametrize(
    ("before", "section"),
    [
        ("7. Fees\n", "7"),
        ("7.2 ", "7.2"),
        ("## Article IV: Fees\n", "IV"),
        ("§ 12 Fees\n(b) ", "12(b)"),
        ("7.2 Fees\n(b) Tax.\n", "7.2"),
        (
            "7. Fees\n1.5 million users agree.\n2021. Then\n5 Market Street\nSection 9 applies.\n",
            "7",
        ),
        ("", None),
    ],
)
def test_a_section_is_a_number_that_the_text_itself_gives(before, section):
    assert section_at(f"{before}Here.\n99. Later", len(before)) == section
