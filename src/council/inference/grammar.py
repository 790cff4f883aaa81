"""Replies as compact grammars, for llama.cpp and vLLM, and reading the plain ones back.

In JSON, "yes" takes 7 tokens, or 16 where a server lets the model fence and indent it. Here it
takes one, and no decoding step at all.
"""

import json
import re
from functools import cache, lru_cache
from typing import Any

from council.inference.requests import ModelRequest, Reply, schema_of, wire_forms

# Text is one or two whole sentences: a small model would otherwise ramble until it is cut off.
_TEXT = r"""
text ::= sentence (" " sentence)?
sentence ::= word (" " word)+ [.!?]
word ::= letter+ (dotted letter*)? | [0-9] "." [0-9] letter* | shortened ","?
dotted ::= [0-9] "." [0-9] | ".com" | ".io" | ".net" | ".org"
shortened ::= "U.S." | "U.K." | "e.g." | "i.e." | "vs." | "Inc." | "Ltd." | "Corp."
letter ::= [^"\\ \x00-\x1F.!?<>{}`]
"""


def grammar_for(request: ModelRequest) -> str:
    if request.options:
        return _one_word(tuple(wire_forms(request.options).values()))
    return _sentences(request.reply, request.cites) if request.plain else _json(request.reply)


def as_json(text: str, request: ModelRequest) -> str:
    """What a model wrote under `grammar_for(request)`, as the JSON that it stands for."""
    if not request.plain:
        return text
    ((key, shape),) = schema_of(request.reply)["properties"].items()
    if not request.cites:
        return json.dumps({key: text})
    labels = "|".join(map(re.escape, request.cites))
    lines = re.findall(rf"(?m)^(.+?[.!?]) \(({labels})\)$", text)
    names = shape["items"]["properties"]
    return json.dumps({key: [dict(zip(names, line, strict=True)) for line in lines]})


@cache
def _one_word(options: tuple[str, ...]) -> str:
    spellings = (form for word in options for form in (word, word[0].swapcase() + word[1:]))
    return f"root ::= {' | '.join(map(_literal, spellings))}"


@lru_cache(maxsize=1024)
def _sentences(reply: type[Reply], cites: tuple[str, ...]) -> str:
    if not cites:
        return f"root ::= text{_TEXT}"
    (shape,) = schema_of(reply)["properties"].values()
    further = f'("\\n" line){{0,{shape["maxItems"] - 1}}}'
    line = f'sentence " (" ({" | ".join(map(_literal, cites))}) ")"'
    return f"root ::= line {further}\nline ::= {line}{_TEXT}"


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
