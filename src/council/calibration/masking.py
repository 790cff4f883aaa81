"""Hiding what lets a model recall how a subject turned out."""

import re

from council.packs.spec import Pack
from council.subjects.subject import Subject, Value

_YEAR = re.compile(r"(?<![\d$,.])\b(19[89]\d|20[0-4]\d)\b(-\d\d-\d\d)?(?![,.]\d)")


def masked(subject: Subject, pack: Pack) -> Subject:
    """Without its identifying fields and its dates, and with those names and years out of its text."""
    names = [str(value) for name, value in subject.fields.items() if pack.fields[name].identifying]
    # A ticker such as ONE is matched in its own case only, or ordinary words would go with it.
    patterns = [
        re.escape(name) if name.isupper() else f"(?i:{re.escape(name)})"
        for name in sorted(names, key=len, reverse=True)
    ]
    named = re.compile(rf"(?<!\w)(?:{'|'.join(patterns) or '(?!)'})(?!\w)")

    def hide(text: str) -> str:
        return _YEAR.sub("(a year)", named.sub("(its name)", text))

    fields: dict[str, Value] = {}
    for name, value in subject.fields.items():
        spec = pack.fields[name]
        if spec.identifying or (spec.type == "date" and spec.format != "age"):
            continue
        if isinstance(value, list):
            fields[name] = [hide(item) for item in value]
        else:
            fields[name] = hide(str(value)) if spec.type == "text" else value
    return subject.model_copy(update={"fields": fields})
