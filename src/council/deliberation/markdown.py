"""A discussion's outcome as Markdown."""

from collections.abc import Iterator

from council.deliberation.results import DiscussionResult, Line
from council.markup import as_markdown_text as plain


def headline(document: DiscussionResult) -> str:
    if document.status == "incomplete":
        return f"Incomplete: {document.error or 'it has not ended.'}"
    ayes = sum(vote.vote == "yes" for vote in document.votes)
    result = "No consensus" if document.status == "no_consensus" else "Recommendation"
    answer = f": {document.answer}" if document.answer else ""
    narrow = ", a narrow result" if document.narrow else ""
    return f"{result}{answer} ({ayes} of {len(document.votes)} voted for it{narrow})"


def sourcing(document: DiscussionResult) -> str:
    if not document.evidence:
        return "No evidence was given, so no claim has a source."
    low = " That is low: check them before you act." if document.thin_sources else ""
    return f"{document.source_density or 0:.0%} of the claims rest on the evidence that they cite.{low}"


def heading_of(line: Line) -> str:
    remarks = [line.answer, line.challenges and f"challenging {line.challenges}"]
    remarks += {"summary": ["summary"], "recommendation": ["proposal"]}.get(line.kind, [])
    return (
        f"{line.speaker} ({said})" if (said := ", ".join(filter(None, remarks))) else line.speaker
    )


def as_markdown(document: DiscussionResult, transcript: bool = True) -> str:
    blocks = [*_outcome(document), *(_transcript(document) if transcript else ())]
    return "\n\n".join(blocks) + "\n"


def _outcome(document: DiscussionResult) -> Iterator[str]:
    yield f"# {plain(document.question)}"
    yield f"**{plain(headline(document))}**"
    if document.recommendation:
        yield plain(document.recommendation)
    if document.rejected_proposal:
        yield f"The panel did not adopt this proposal: {plain(document.rejected_proposal)}"
    yield " ".join(filter(None, (sourcing(document), document.cut_short)))
    sections = {
        "Positions": [
            f"- **{plain(one.position)}** ({plain(', '.join(one.held_by) or 'held by nobody in the end')}): "
            f"{plain(one.argument)}\n  - To win: {plain(one.wins_if)}"
            for one in document.positions
        ],
        "Dissent": [f"- **{plain(one.seat)}**: {plain(one.text)}" for one in document.dissent],
        "Votes": [
            f"- **{plain(one.seat)}**, {one.vote}: {plain(one.reason)}" for one in document.votes
        ],
    }
    for title, items in sections.items():
        if items:
            yield f"## {title}"
            yield "\n".join(items)


def _transcript(document: DiscussionResult) -> Iterator[str]:
    yield "## Transcript"
    for line in document.transcript:
        if line.kind == "phase":
            yield f"### {line.text}"
        else:
            cites = f" ({', '.join(line.cites)})" if line.cites else ""
            yield f"**{plain(heading_of(line))}**: {plain(line.text)}{cites}"
    if cited := dict.fromkeys(name for line in document.transcript for name in line.cites):
        yield "## Cited evidence"
        passages = {name: document.evidence[name] for name in cited}
        yield "\n".join(
            f"- {name}, {plain(one.source)}: {plain(one.text)}" for name, one in passages.items()
        )
