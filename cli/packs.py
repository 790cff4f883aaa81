"""`council packs`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from council.cli.formats import print_records
from council.cli.options import EndpointOption, Format, FormatOption, ModelOption
from council.cli.terminal import inert, say, terminal_progress

app = typer.Typer(help="List, write and check domain packs.", no_args_is_help=True)

PackArgument = Annotated[str, typer.Argument(metavar="NAME_OR_DIR")]


@app.command("list")
def list_packs(format: FormatOption = Format.table) -> None:
    """List the packs that come with council."""
    from council.packs.loading import builtin_packs, load_pack

    rows = [
        {"name": name, "description": pack.description, "verdicts": ", ".join(pack.verdicts)}
        for name in builtin_packs()
        for pack in [load_pack(name)]
    ]
    print_records(list(rows[0]), rows, format)


@app.command()
def fields(pack: PackArgument, format: FormatOption = Format.table) -> None:
    """List a pack's fields, for --map."""
    from council.packs.loading import load_pack

    loaded = load_pack(pack)
    slices = {name: persona.fields for name, persona in loaded.personas.items()}
    slices["judge"] = loaded.judge.fields
    rows = [
        {
            "field": name,
            "type": ("fraction" if spec.is_fraction else spec.type) + ", required" * spec.required,
            "label": loaded.labels[name],
            "aliases": ", ".join([*spec.aliases, *spec.percent_aliases]),
            "read_by": ", ".join(reader for reader, seen in slices.items() if name in seen),
        }
        for name, spec in loaded.fields.items()
    ]
    print_records(list(rows[0]), rows, format)


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(help="A new folder. Its name becomes the pack's.")],
    copy_of: Annotated[
        str | None, typer.Option("--from", metavar="NAME_OR_DIR", help="Start from this pack.")
    ] = None,
) -> None:
    """Make a working pack to edit."""
    from council.packs.scaffold import create_pack

    create_pack(folder, copy_of)
    say(f"Made {folder}. Edit pack.yaml and prompts/, then run `council packs check {folder}`.")


@app.command()
def check(
    pack: PackArgument,
    prompts: Annotated[
        bool, typer.Option("--prompts", help="Print the exact prompts for one example.")
    ] = False,
    example: Annotated[
        str | None, typer.Option(metavar="ID", help="That example. The default is the first.")
    ] = None,
    classic: Annotated[bool, typer.Option("--classic", help="Those of classic sampling.")] = False,
) -> None:
    """Name each mistake in a pack, with its place and its fix."""
    from council.calibration.tuning import gaps_in
    from council.judging.reference import load_reference
    from council.packs.loading import load_pack
    from council.scanning.preview import preview_prompts
    from council.subjects.pack_files import checked_subjects

    loaded = load_pack(pack)
    examples = checked_subjects(loaded, loaded.examples)
    for gap in gaps_in(loaded, load_reference(loaded)) if loaded.references else ():
        say(f"Warning: reference.jsonl leaves some offsets unmeasured. {gap}", "yellow")
    if prompts or example or classic:
        for title, request in preview_prompts(loaded, examples, example, classic):
            shown = "".join(f"[{one.role}]\n{one.content}\n" for one in request.messages)
            print(inert(f"=== {title} ===\n{shown}"))
    for file in sorted(loaded.folder.glob("prompts/*.md")):
        if file.stem not in loaded.instructions:
            say(f"Warning: {file} belongs to no persona, and is not used.", "yellow")
    say(f"{loaded.name} is sound, and so are its examples.", "green")


@app.command()
def tune(
    pack: PackArgument,
    endpoint: EndpointOption = None,
    model: ModelOption = None,
    into_pack: Annotated[
        bool, typer.Option("--into-pack", help="Save in the pack's folder, to pass on with it.")
    ] = False,
) -> None:
    """Measure a model's offsets anew, and show how well each wording does on the reference."""
    from council.calibration import tuning
    from council.packs.loading import load_pack
    from council.settings import load_settings

    settings = load_settings(endpoint=endpoint, model=model)
    with terminal_progress() as progress:
        file, separations = tuning.tune(load_pack(pack), settings, progress, into_pack)
    print_records(tuning.Separation._fields, [one._asdict() for one in separations], Format.table)
    say(f"Wrote {file}. Scans with this pack and model now use it.")


@app.command()
def schema() -> None:
    """Print the JSON Schema of pack.yaml, for editors."""
    from council.packs.spec import PackSpec

    print(json.dumps(PackSpec.model_json_schema(), indent=2))
