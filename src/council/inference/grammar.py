"""Replies as compact grammars, for llama.cpp and vLLM, and reading the plain ones back.

In JSON, "yes" takes 7 tokens, or 16 where a server lets the model fence and indent it. Here it
takes one, and no decoding step at all.
"""

import json
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any

from council.inference.requests import ModelRequest, PlainForm, Reply, schema_of, wire_forms

# Text is one or two whole sentences: a small model would otherwise ramble until it is cut off.
_TEXT = r"""
text ::= sentence (" " sentence)?
sentence ::= word (" " word)+ [.!?]
word ::= letter+ (dotted letter*)? | [0-9] "." [0-9] letter* | shortened ","?
dotted ::= [0-9] "." [0-9] | ".com" | ".io" | ".net" | ".org"
shortened ::= "U.S." | "U.K." | "e.g." | "i.e." | "vs." | "Inc." | "Ltd." | "Corp."
letter ::= [^"\\ \x00-\x1F.!?<>{}`]
"""


PHRASE_WORDS = 10
# A phrase ends with its first clause. It may run one word over, which shows that it was cut short.
_NO_PUNCTUATION = r'"\\ \x00-\x1F.,;:!?()<>{}`*'
_LINE = rf"""
phrase ::= [^a-z{_NO_PUNCTUATION}] part? (" " part){{0,{PHRASE_WORDS}}} end?
cause ::= "Because it " part " " part (","? (" " part){{1,{PHRASE_WORDS - 3}}})? end?
quote ::= "\"" [^"\x00-\x1F]{{1,60}} "\""
part ::= [^{_NO_PUNCTUATION}]{{1,20}}
end ::= [.,;:!]
"""


def grammar_for(request: ModelRequest) -> str:
    if request.options:
        return _one_word(tuple(wire_forms(request.options).values()))
    return _lines(request.reply) if request.plain else _json(request.reply)


def as_json(text: str, request: ModelRequest) -> str:
    """What a model wrote under `grammar_for(request)`, as the JSON that it stands for."""
    if not request.plain:
        return text
    members: dict[str, str] = {}
    shapes = schema_of(request.reply)["properties"]
    for (key, shape), line in zip(shapes.items(), text.split("\n", len(shapes) - 1), strict=False):
        written = line.removeprefix(f"{key.capitalize()}: ") if members else line
        members[key] = _beginnings(tuple(shape.get("enum", ()))).get(written, written)
    return json.dumps(members)


def spellings(words: tuple[str, ...]) -> list[str]:
    return [form for word in words for form in (word, word[0].swapcase() + word[1:])]


@cache
def _one_word(options: tuple[str, ...]) -> str:
    return f"root ::= {' | '.join(map(_literal, spellings(options)))}"


@lru_cache(maxsize=1024)
def _lines(reply: type[Reply]) -> str:
    """A line for each member: one of its values, or text of its `PlainForm`. Later ones are named."""
    rules: list[str] = []
    for key, shape in schema_of(reply)["properties"].items():
        rules += [_literal(f"\n{key.capitalize()}: ")] * bool(rules)
        if values := _beginnings(tuple(shape.get("enum", ()))):
            rules.append(f"({' | '.join(map(_literal, values))})")
        else:
            notes = reply.model_fields[key].metadata
            rules.append(next((one.rule for one in notes if isinstance(one, PlainForm)), "phrase"))
    return f"root ::= {' '.join(rules)}{_LINE}"


@lru_cache(maxsize=1024)
def _beginnings(values: tuple[str, ...]) -> dict[str, str]:
    """Each value by the fewest of its first words that begin no other. The rest need not be written."""

    def shortest(value: str) -> str:
        starts = accumulate(value.split(" "), "{} {}".format)
        others = [other for other in values if other != value]
        return next((one for one in starts if not any(o.startswith(one) for o in others)), value)

    return {shortest(value): value for value in values}


@cache
def _json(reply: type[Reply]) -> str:
    return f"root ::= {_rule(schema_of(reply))}{_TEXT}"


def _rule(schema: dict[str, Any]) -> str:
    if schema["type"] == "integer":
        schema = {"enum": range(schema["minimum"], schema["maximum"] + 1)}
    if "enum" in schema:
        values = (json.dumps(value, ensure_ascii=False) for value in schema["enum"])
        return f"({' | '.join(map(_literal, values))})"
    if schema["type"] == "object":
        members = (
            f"{_literal(json.dumps(key) + ': ')} {_rule(part)}"
            for key, part in schema["properties"].items()
        )
        return '"{" ' + ' ", " '.join(members) + ' "}"'
    if schema["type"] == "array":
        item = _rule(schema["items"])
        items = f'{item} (", " {item}){{0,{schema["maxItems"] - 1}}}'
        return f'"[" ({items}){"" if schema.get("minItems") else "?"} "]"'
    if schema["type"] == "boolean":
        return '("false" | "true")'
    return {"string": r'"\"" text "\""'}[schema["type"]]


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
