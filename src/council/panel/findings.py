"""Findings: the model picks a fact or a passage and says why, and the code quotes it."""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from council.inference.grammar import PHRASE_WORDS
from council.packs.spec import Pack
from council.panel.parts import Span, sentences
from council.panel.results import Finding, Passage
from council.subjects.layout import Layout, section_at
from council.subjects.subject import Subject
from council.subjects.wording import Fact, slice_of

_LONGEST_QUOTE = 400
_CONVINCING_MATCH = 20
# "One" is left out, since it is seldom a figure: "no one", "one-sided".
_NUMBER_WORD = re.compile(
    r"\b(zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|"
    r"(twen|thir|for|four|fif|six|seven|eigh|nine)(ty|teen)|hundred|thousand|[mb]illion|trillion|"
    r"dozen|percent|per cent|half|halved|twice|doubled?|tripled?)(s|fold)?\b",
    re.IGNORECASE,
)
# A phrase ends at its first comma, which may stand between two adjectives: "with a known,".
_BROKEN_OFF = re.compile(r"\b(an?|to) [\w-]+,$")


class Evidence(NamedTuple):
    """A fact that a persona may cite, with its exact value."""

    fact: Fact
    pieces: list[Span]
    """The sentences that it read of a long text. Any other fact has none."""
    layout: Layout = Layout()


def own_words(written: str, repeating: str = "") -> str | None:
    """A model's few words as a sentence.

    None if they break off, hold a figure, or add nothing to `repeating`.
    """
    words = written.strip(" .,;:!").split()
    phrase = " ".join(words[:PHRASE_WORDS])
    if any(map(str.isnumeric, phrase)) or _NUMBER_WORD.search(phrase):
        return None
    if _BROKEN_OFF.search(written) or _words(phrase) <= _words(repeating):
        return None
    return phrase[0].upper() + phrase[1:] + ("…" if words[PHRASE_WORDS:] else ".")


def quoted(reply: Mapping[str, str], evidence: Sequence[Evidence], conclusion: str) -> Finding:
    """From a reply that names a `line` or holds a `quote`, and may give its `effect`."""
    if "quote" in reply:
        quote = " ".join(reply["quote"].strip('"').split())
        matched, cited, span = _best_match(quote, evidence)
        if matched < min(_CONVINCING_MATCH, len(quote) / 2) or not matched:
            problem = "the words that it quotes are not in the data"
            return Finding(text="No passage.", fields=[cited.fact.field], problem=problem)
    else:
        cited = next(one for one in evidence if one.fact.label == reply["line"])
        span = cited.pieces[0] if cited.pieces else (0, 0)
    fact = cited.fact
    passage = passage_at(fact.text, span, cited.layout) if cited.pieces else None
    shown = evidence_in_words(fact, passage)
    why = own_words(reply.get("effect", ""), f"{conclusion} {'' if passage else shown}")
    text = " ".join(filter(None, (shown, why)))
    return Finding(text=text, fields=[fact.field], why=why, passage=passage)


def passage_at(text: str, span: Span, layout: Layout | None) -> Passage:
    start, end = span
    page, section = layout.page_at(start) if layout else None, section_at(text, start)
    return Passage(start=start, end=end, text=text[start:end].strip(), page=page, section=section)


def evidence_in_words(fact: Fact, passage: Passage | None) -> str:
    if passage:
        return f"“{' '.join(passage.text.split())}”"
    text = " ".join(fact.text.split())
    if len(text) > _LONGEST_QUOTE:
        return f"{fact.label}: {text[:_LONGEST_QUOTE].rsplit(maxsplit=1)[0]} …"
    return f"{fact.label}: {text}" + "." * (text[-1:] not in ".!?")


def citable(
    pack: Pack, persona_id: str, subject: Subject, score: float, read: Mapping[str, Span]
) -> list[Evidence]:
    """`read` holds the part that was read of a text in parts."""
    evidence, persona = [], pack.personas[persona_id]
    for fact in slice_of(subject, pack, persona_id, exact=True):
        if score > 50 and fact.field in subject.empty:
            continue  # What is missing shows no merit.
        is_context = fact.field in pack.fields and pack.fields[fact.field].context
        # No passage shows that a fault is absent. Asked for one, a model makes up a fault.
        if not is_context and not (fact.is_long and persona.finds_no_fault(score)):
            span = read.get(fact.field, (0, len(fact.text)))
            pieces = sentences(fact.text, span) if fact.is_long else []
            evidence.append(Evidence(fact, pieces, subject.layouts.get(fact.field, Layout())))
    return evidence


def needs_a_quote(evidence: Sequence[Evidence]) -> bool:
    """Whether a label would not say which words are meant."""
    return any(
        len(one.pieces) > 1 or any(end - start > _LONGEST_QUOTE for start, end in one.pieces)
        for one in evidence
    )


def _best_match(quote: str, evidence: Sequence[Evidence]) -> tuple[int, Evidence, Span]:
    """The most characters that the quote shares with one sentence or fact, and where that is."""
    matcher = SequenceMatcher(b=quote.lower(), autojunk=False)
    found = []
    for one in evidence:
        for start, end in one.pieces or [(0, 0)]:
            matcher.set_seq1((one.fact.text[start:end] if one.pieces else one.fact.line).lower())
            match = matcher.find_longest_match()
            shown = _within_limit(one.fact.text, (start, end), start + match.a)
            found.append((match.size, one, shown))
    return max(found, key=lambda match: match[0])


def _within_limit(text: str, sentence: Span, around: int) -> Span:
    """Of an overlong sentence, the whole words near `around`."""
    first, last = sentence
    start = max(first, min(around - _LONGEST_QUOTE // 4, last - _LONGEST_QUOTE))
    if start > first:
        start = max(start, text.find(" ", start, around) + 1)
    if (end := start + _LONGEST_QUOTE) >= last:
        return start, last
    return start, space if (space := text.rfind(" ", around, end)) > around else end


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
