"""Finding a pack by name or folder, and reading it."""

from pathlib import Path

from council import domain_packs
from council.errors import PackError, listed
from council.hashing import digest
from council.packs import spec
from council.packs.rules import Mistake, find_mistakes
from council.packs.spec import Pack, PackSpec
from council.packs.yaml_file import Sections, YamlFile, read_pack_file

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
    folder = find_pack(name_or_folder)
    file = YamlFile(folder / "pack.yaml")
    described = file.read_as(PackSpec, _KEYS_BY_SECTION)
    mistakes = list(find_mistakes(described))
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
    file.refuse(mistakes)
    return Pack(
        **{name: getattr(described, name) for name in PackSpec.model_fields},
        instructions=instructions,
        folder=folder,
        hash=digest(described.model_dump(exclude_defaults=True), instructions)[:16],
    )
