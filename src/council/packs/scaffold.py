"""Making a new pack from the starter, or from another pack."""

import json
import re
import shutil
from pathlib import Path

from council.errors import PackError
from council.packs.loading import builtin_packs, find_pack, load_pack
from council.packs.spec import PackSpec
from council.text import read_text

_SCHEMA_FILE = "pack.schema.json"


def create_pack(folder: Path, copy_of: str | None) -> None:
    name = re.sub(r"[^a-z0-9]+", "_", folder.absolute().name.lower()).strip("_")
    if not re.fullmatch(r"[a-z]\w{0,39}", name):
        raise PackError(
            f"{folder.name!r} cannot name a pack. Start with a letter, and keep it short."
        )
    if str(folder) in builtin_packs():
        raise PackError(f"--pack {folder} would mean the built-in pack. Choose another name.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise PackError(f"{folder} exists already. Name a new folder.")
    source = find_pack(copy_of) if copy_of else Path(__file__).parent / "template"
    try:
        (folder / "prompts").mkdir(parents=True)
        for file in (
            *source.glob("prompts/*.md"),
            *source.glob("*.jsonl"),
            *source.glob("offsets.json"),
        ):
            shutil.copyfile(file, folder / file.relative_to(source))
        text = read_text(source / "pack.yaml")
        text = re.sub(r"(?m)^# yaml-language-server.*\n", "", text)
        text = re.sub(r"(?m)^name:.*", f"name: {name}", text)
        if (parent := load_pack(source).folders[1:]) and parent[0] not in builtin_packs().values():
            # A relative path would lead elsewhere from the copy.
            text = re.sub(
                r"(?m)^extends:.*", lambda _: f"extends: {json.dumps(str(parent[0]))}", text
            )
        (folder / "pack.yaml").write_text(
            f"# yaml-language-server: $schema={_SCHEMA_FILE}\n{text}", encoding="utf-8"
        )
        (folder / _SCHEMA_FILE).write_text(
            json.dumps(PackSpec.model_json_schema(), indent=2) + "\n"
        )
    except OSError as error:
        raise PackError(f"Cannot make {folder}: {error.strerror}. Choose another place.") from None
