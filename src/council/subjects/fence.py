"""Keeping untrusted text as data inside a prompt."""

import re

# Every chat template builds its control tokens from angle brackets (<|im_end|>, </s>, <think>)
# or from square ones ([INST], [gMASK], ]~b]). A look-alike keeps the text readable and the token
# inert, and the same swap stops a subject from closing the fence.
_OPENING_ANGLE = re.compile(r"<(?=[^\s\d=]|\s*/|\s+data\b)", re.IGNORECASE)
_BRACKET = re.compile(r"[<\[\]]")
_SQUARE_TOKEN = re.compile(r"\[(?=/?[gs]?[A-Z_]{3,}\]|e~\[)|\](?=~!?b[\[\]])")
# Control characters, and the invisible "tag" letters that can hide a whole sentence.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\U000e0000-\U000e007f]")
# What only a text that is after its reader's prompt has a use for. Ordinary markup is not among it.
_BREAKOUT = re.compile(
    r"<\s*/\s*data\b|<\s*data\s*>|<[|｜][^<>\n]{1,40}[|｜]>|<</?SYS>>"
    r"|</?(start_of_turn|end_of_turn|think|bos|eos|system|assistant)>|</s>\s*\S"
    r"|\[/?(INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS|gMASK)\]|\]~!?b[\[\]]|\[e~\["
    # Tag letters, apart from the few that spell a flag.
    r"|[\U000e0000-\U000e007f]{8}",
    re.IGNORECASE,
)


def tries_to_break_out(text: str) -> bool:
    """It closes the fence, holds a chat template's control tokens, or hides words."""
    return bool(_BREAKOUT.search(text))


def defuse(text: str) -> str:
    if text.isprintable() and not _BRACKET.search(text):  # As nearly every line is.
        return text.strip()
    visible = _OPENING_ANGLE.sub("‹", _INVISIBLE.sub("", text))
    inert = _SQUARE_TOKEN.sub(lambda bracket: "⟦" if bracket[0] == "[" else "⟧", visible)
    # Indented, a later line cannot pose as another field.
    return "\n  ".join(line.strip() for line in inert.splitlines() if line.strip())


def fence(lines: list[str]) -> str:
    return "\n".join(["<data>", *map(defuse, lines), "</data>"])
