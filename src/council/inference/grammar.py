"""A reply's schema as a compact llama.cpp grammar, for the embedded engine.

Given the schema itself, llama.cpp lets a model fence and indent its JSON: "yes" then takes
16 tokens where this takes one, and each token costs a CPU about as much as three of the prompt.
"""

import json
from functools import cache
from typing import Any

from council.inference.asks import Reply, schema_of

# Text is one or two whole sentences: a small model would otherwise ramble until it is cut off.
_TEXT = r"""
text ::= "\"" sentence (" " sentence)? "\""
sentence ::= word (" " word)+ [.!?]
word ::= [^"\\ \x00-\x1F.!?<>{}`]+ ("." [0-9] [^"\\ \x00-\x1F.!?<>{}`]*)?
"""


@cache
def grammar_for(reply: type[Reply], options: tuple[str, ...]) -> str:
    if options:
        spellings = (form for word in options for form in (word, word.capitalize()))
        return f"root ::= {' | '.join(map(_literal, spellings))}"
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
    return {"string": "text"}[schema["type"]]


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
