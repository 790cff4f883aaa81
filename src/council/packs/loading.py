"""Finding a pack by name or folder, and reading it."""

from pathlib import Path

from council import domain_packs
from council.errors import PackError, listed
from council.hashing import digest
from council.packs import spec
from council.packs.extension import extended
from council.packs.rules import Mistake, find_mistakes
from council.packs.spec import Pack, PackSpec
from council.packs.yaml_file import MAX_NESTING, Sections, YamlFile, read_pack_file

_KEYS_BY_SECTION: Sections = {
    "fields": spec.FieldSpec,
    "compare": spec.Comparison,
    "personas": spec.Persona,
    "questions": spec.Question,
    "examples": spec.Example,
    "precedents": spec.Precedent,
    "pairs": spec.Pair,
    "verdicts": spec.Verdict,
    "judge": spec.JudgeSpec,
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
    return _load(find_pack(name_or_folder), heirs=())


def _load(folder: Path, heirs: tuple[Path, ...]) -> Pack:
    file = YamlFile(folder / "pack.yaml")
    parent = _parent(file, (*heirs, folder.resolve()))
    content = parent and extended(parent, file.document)
    described = file.read_as(PackSpec, _KEYS_BY_SECTION, content)
    prompts = {name: folder / "prompts" / f"{name}.md" for name in (*described.personas, "judge")}
    inherited = parent.instructions if parent else {}
    instructions = {
        name: read_pack_file(path).strip() if path.is_file() else inherited.get(name, "")
        for name, path in prompts.items()
    }
    unwritten = (
        Mistake(
            (name,) if name == "judge" else ("personas", name),
            f"{path} is missing or empty. Write the instructions for {name} there.",
        )
        for name, path in prompts.items()
        if not instructions[name]
    )
    file.refuse([*find_mistakes(described), *unwritten])
    references = list(filter(Path.is_file, [folder / "reference.jsonl"]))
    policy = parent.reference_policy if parent and not references else described.policy
    if parent and parent.reference_policy == policy:
        references += parent.references
    return Pack(
        **{name: getattr(described, name) for name in described.model_fields_set},
        instructions=instructions,
        folders=[folder, *(parent.folders if parent else ())],
        references=references,
        reference_policy=policy if references else described.policy,
        hash=digest(described.model_dump(exclude_defaults=True), instructions)[:16],
    )


def _parent(file: YamlFile, lineage: tuple[Path, ...]) -> Pack | None:
    if (name := file.document.get("extends")) is None:
        return None
    try:
        beside = lineage[-1] / Path(str(name)).expanduser()
        folder = find_pack(str(name) if str(name) in builtin_packs() else beside)
    except PackError as error:
        file.refuse([Mistake(("extends",), str(error))])
    if folder.resolve() in lineage or len(lineage) > MAX_NESTING:
        message = f"Packs may not extend in a circle, nor over {MAX_NESTING} levels. Name another."
        file.refuse([Mistake(("extends",), message)])
    return _load(folder, lineage)
