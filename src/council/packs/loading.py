"""Find a pack by name or folder, read it, and report each mistake with its file and line."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent

from council import domain_packs
from council.errors import PackError, listed, suggest
from council.hashing import digest
from council.packs import spec
from council.packs.rules import Mistake, Place, find_mistakes
from council.packs.spec import Pack, PackSpec

MAX_FILE_BYTES = 1_000_000
MAX_NESTING = 20
MAX_ALIASES = 500

_KEYS_BY_SECTION: dict[str | int, type[BaseModel]] = {
    "fields": spec.FieldSpec,
    "compare": spec.Comparison,
    "personas": spec.Persona,
    "questions": spec.Question,
    "pairs": spec.Pair,
    "verdicts": spec.Verdict,
    "judge": spec.Judge,
}


def builtin_packs() -> dict[str, Path]:
    root = Path(domain_packs.__file__).parent
    return {file.parent.name: file.parent for file in sorted(root.glob("*/pack.yaml"))}


def find_pack(name_or_folder: str | Path) -> Path:
    """A built-in name wins over a folder of that name, which `./name` reaches."""
    builtin = builtin_packs()
    if isinstance(name_or_folder, str) and name_or_folder in builtin:
        return builtin[name_or_folder]
    path = Path(name_or_folder).expanduser()
    folder = path.parent if path.name == "pack.yaml" else path
    if (folder / "pack.yaml").is_file():
        return folder
    if folder.is_dir():
        raise PackError(f"{folder} holds no pack.yaml. Start a pack with `council packs new NAME`.")
    raise PackError(
        f"There is no pack {str(name_or_folder)!r}. "
        f"Give a pack's folder, or one of: {listed(builtin)}."
    )


def load_pack(name_or_folder: str | Path) -> Pack:
    folder = find_pack(name_or_folder)
    file = folder / "pack.yaml"
    document = _parse(file)
    try:
        described = PackSpec.model_validate(document)
    except ValidationError as error:
        raise _report(file, document, list(_shape_mistakes(error, document))) from None
    mistakes = list(dict.fromkeys(find_mistakes(described)))
    prompts = {name: folder / "prompts" / f"{name}.md" for name in (*described.personas, "judge")}
    instructions = {
        name: read_pack_file(path).strip() for name, path in prompts.items() if path.is_file()
    }
    mistakes += [
        Mistake(
            (name,) if name == "judge" else ("personas", name),
            f"{path} is missing or empty. Write the instructions for {name} there.",
        )
        for name, path in prompts.items()
        if not instructions.get(name)
    ]
    if mistakes:
        raise _report(file, document, mistakes)
    return Pack(
        **{name: getattr(described, name) for name in PackSpec.model_fields},
        instructions=instructions,
        folder=folder,
        hash=digest(described.model_dump(exclude_defaults=True), instructions)[:16],
    )


def read_pack_file(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise PackError(f"{file} is over the limit of {MAX_FILE_BYTES:,} bytes. Shorten it.")
        return file.read_text(encoding="utf-8-sig")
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
        raise PackError(f"{file}:1: Expected keys such as name, fields and personas. Add them.")
    return document


def _refuse_excess(file: Path, text: str) -> None:
    depth = aliases = 0
    for event in YAML().parse(text):
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
        aliases += isinstance(event, AliasEvent)
        if depth > MAX_NESTING or aliases > MAX_ALIASES:
            raise PackError(
                f"{file}:{event.start_mark.line + 1}: A pack may nest {MAX_NESTING} levels deep "
                f"and use {MAX_ALIASES} aliases. Simplify it."
            )


def _shape_mistakes(error: ValidationError, document: CommentedMap) -> Iterator[Mistake]:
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
            yield Mistake(place, _reword(place, detail))


def _reword(place: Place, problem: Mapping[str, Any]) -> str:
    if problem["type"] == "missing":
        return f"The key {place[-1]!r} is missing. Add it."
    if problem["type"] == "extra_forbidden":
        sections = [_KEYS_BY_SECTION[part] for part in place[:-1:2] if part in _KEYS_BY_SECTION]
        known = (sections[-1] if sections else PackSpec).model_fields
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
    if isinstance(node, CommentedSeq):
        return isinstance(part, int) and part < len(node)
    return isinstance(node, CommentedMap) and part in node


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
