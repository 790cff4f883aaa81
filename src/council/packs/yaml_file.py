"""Reading a YAML file that people write, and reporting each mistake with its file and line."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent

from council.errors import PackError, suggest
from council.packs.rules import Mistake, Place
from council.text import read_text

MAX_FILE_BYTES = 1_000_000
MAX_NESTING = 20
MAX_ALIASES = 500

Sections = Mapping[str | int, type[BaseModel]]
"""The shape of the entries under each key, for suggesting the right spelling of theirs."""


class YamlFile:
    """A YAML file whose mistakes are reported by line."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self.document = _parse(file)

    def read_as[Shape: BaseModel](
        self, shape: type[Shape], sections: Sections, content: object = None
    ) -> Shape:
        """`content` stands in for the document, where that inherits part of itself."""
        content = self.document if content is None else content
        try:
            return shape.model_validate(content)
        except ValidationError as error:
            mistakes = list(_shape_mistakes(error, content, {"": shape, **sections}))
            raise _report(self._file, self.document, mistakes) from None

    def refuse(self, mistakes: Iterable[Mistake]) -> None:
        if distinct := list(dict.fromkeys(mistakes)):
            raise _report(self._file, self.document, distinct)


def read_pack_file(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise PackError(f"{file} is over the limit of {MAX_FILE_BYTES:,} bytes. Shorten it.")
        return read_text(file)
    except (OSError, UnicodeError) as error:
        raise PackError(f"Cannot read {file}: {error}. Save it as readable UTF-8 text.") from None


def _parse(file: Path) -> CommentedMap:
    text = read_pack_file(file)
    try:
        _refuse_excess(file, text)
        # YAML 1.2, in which the answers `yes` and `no` are words and not booleans.
        document = YAML().load(text)
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise PackError(
            f"{file}:{mark.line + 1 if mark else 1}: This is not valid YAML: "
            f"{getattr(error, 'problem', error)}. "
            "Check the indentation, and put quotes around text that holds a colon."
        ) from None
    if not isinstance(document, CommentedMap):
        raise PackError(f"{file}:1: Expected keys such as name and description. Add them.")
    return document


def _refuse_excess(file: Path, text: str) -> None:
    depth = aliases = 0
    for event in YAML().parse(text):
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
        aliases += isinstance(event, AliasEvent)
        if depth > MAX_NESTING or aliases > MAX_ALIASES:
            raise PackError(
                f"{file}:{event.start_mark.line + 1}: The file may nest {MAX_NESTING} levels deep "
                f"and use {MAX_ALIASES} aliases. Simplify it."
            )


def _shape_mistakes(
    error: ValidationError, document: object, sections: Sections
) -> Iterator[Mistake]:
    """Pydantic's errors in an author's words, one for each place."""
    found: dict[Place, Mapping[str, Any]] = {}
    for problem in error.errors():
        place = _existing(problem["loc"], document)
        if problem["type"] == "missing":
            place = (*place, problem["loc"][-1])
        # A union reports on each of its forms: the form that the author meant got furthest.
        if place not in found or len(problem["loc"]) > len(found[place]["loc"]):
            found[place] = problem
    for place, detail in found.items():
        if not any(other != place and other[: len(place)] == place for other in found):
            yield Mistake(place, _reword(place, detail, sections))


def _reword(place: Place, problem: Mapping[str, Any], sections: Sections) -> str:
    if problem["type"] == "missing":
        return f"The key {place[-1]!r} is missing. Add it."
    if problem["type"] == "extra_forbidden":
        known = [sections[part] for part in ("", *place[:-1]) if part in sections][-1].model_fields
        return f"Unknown key {place[-1]!r}. {suggest(str(place[-1]), known)}"
    if problem["type"] == "string_pattern_mismatch":
        return f"{problem['input']!r} is not a valid name. Use lower-case letters, digits and _."
    if problem["type"] in ("tuple_type", "list_type"):
        return "Expected a list. Write it as [first, second]."
    if place[-1:] == ("type",) and problem["input"] in ("usd", "percent", "change"):
        return f"That is a format. Write type: number, format: {problem['input']}."
    if problem["type"] in ("model_type", "dict_type"):
        return "Expected indented keys and values here. Add them."
    return f"{problem['msg']}. Change the value."


def _existing(location: Place, document: Any) -> Place:
    """The location without the names that Pydantic gives to a union's forms."""
    place: list[str | int] = []
    for part in location:
        if _holds(document, part):
            place.append(part)
            document = document[part]
    return tuple(place)


def _holds(node: object, part: str | int) -> bool:
    if isinstance(node, list):
        return isinstance(part, int) and part < len(node)
    return isinstance(node, dict) and part in node


def _report(file: Path, document: CommentedMap, mistakes: list[Mistake]) -> PackError:
    found = sorted(
        (_line(document, place), ".".join(map(str, place)), message) for place, message in mistakes
    )
    return PackError("\n".join(f"{file}:{line}: {place}: {fix}" for line, place, fix in found))


def _line(node: Any, place: Place) -> int:
    line = 0
    for part in _existing(place, node):
        line = (node.lc.data or {}).get(part, [line])[0]
        node = node[part]
    return line + 1
