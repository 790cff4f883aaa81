"""Turning the bytes of a user's file into text, for every reader."""

from pathlib import Path

# The encodings that spreadsheets and editors save. Listing rarer ones misreads short files.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in range(1250, 1257)),
    *("cp932", "cp949", "gb18030", "big5"),
)
# A few accents fit several code pages about equally well, and this one is by far the commonest.
_WEIGHTS = {"cp1252": 3}
_EXAMINED_BYTES = 32_000_000


def encoding_of(file: Path) -> str:
    import chardet

    with file.open("rb") as opened:
        start = opened.read(_EXAMINED_BYTES)
    fitting = chardet.detect_all(
        start,
        ignore_threshold=True,
        max_bytes=_EXAMINED_BYTES,
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    found = max(fitting, key=lambda one: one["confidence"] * _WEIGHTS.get(one["encoding"] or "", 1))
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])


def read_text(file: Path, encoding: str | None = None, most: int = -1) -> str:
    """At most so many characters. Raises OSError, or UnicodeError if the file is not text."""
    with file.open(encoding=encoding or encoding_of(file)) as opened:
        return opened.read(most).removeprefix("\ufeff")
