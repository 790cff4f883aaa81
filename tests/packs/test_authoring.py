import json
import re

import jsonschema
import pytest
from ruamel.yaml import YAML

import council
from council.calibration.tuning import load_reference
from council.errors import PackError
from council.packs.loading import builtin_packs, load_pack
from council.packs.scaffold import create_pack
from council.packs.spec import PackSpec
from council.scanning.preview import preview_prompts
from council.subjects.pack_files import checked_subjects
from helpers import ROOT, edit


def checked_examples(pack):
    return checked_subjects(pack, pack.examples)


@pytest.mark.parametrize("name", builtin_packs())
def test_a_built_in_pack_is_whole(name):
    pack = load_pack(name)
    assert len(pack.personas) == 9
    assert len(pack.pairs) >= 3
    assert {persona.bias for persona in pack.personas.values()} == {"for", "against"}
    read = {field for seat in (*pack.personas.values(), pack.judge) for field in seat.fields}
    assert read >= {name for name, spec in pack.fields.items() if not spec.context}
    assert len(checked_examples(pack)) >= 3


@pytest.mark.parametrize(
    ("old", "new", "place", "fix"),
    [
        (
            "[sceptic, champion]",
            "[skeptic, champion]",
            "pairs.0.between.0",
            "Did you mean 'sceptic'?",
        ),
        (
            "[budget, expected_saving]",
            "[budgt]",
            "personas.accountant.fields.0",
            "Did you mean 'budget'?",
        ),
        ("bias: for", "bias: neutral", "personas.champion.bias", "'for' or 'against'"),
        (
            "title: Sceptic",
            "temprature: 1\n    title: S",
            "personas.sceptic.temprature",
            "'temperature'?",
        ),
        ("subject: proposal", "sampls: 3\nsubject: x", "sampls", "Did you mean 'samples'?"),
        ("usd, min: 0}", "usd, minimum: 0}", "fields.budget.minimum", "Did you mean 'min'?"),
        ("{0: pilot, 0.7", "{0.7", "verdicts.worthwhile.action", "Add one for 0"),
        ("{0: pilot,", "{0: Pilot It,", "verdicts.worthwhile.action.0", "lower-case"),
        ("{required: true,", "{min: 3,", "fields.summary.min", "does not apply to the type text"),
        (
            "type: number, format: usd",
            "type: usd",
            "fields.budget.type",
            "type: number, format: usd",
        ),
        (
            "[a real benefit, little benefit]",
            "{a: b}",
            "personas.champion.concludes",
            "[first, second]",
        ),
        ("  budget: {", "  id: {}\n  budget: {", "fields.id", "Rename it"),
        ("subject: proposal", "min_lenses: 4\nsubject: x", "min_lenses", "only 3 personas"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_fix(starter, old, new, place, fix):
    file = starter / "pack.yaml"
    line = file.read_text().partition(old)[0].count("\n") + 1
    edit(file, old, new)
    with pytest.raises(PackError) as error:
        load_pack(starter)
    (message,) = str(error.value).splitlines()
    assert message.startswith(f"{file}:{line}: {place}: ")
    assert fix in message


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    action: decline\n", "", "verdicts.flawed.action: The key 'action' is missing"),
        ("format: usd, min: 0}", "percent_aliases: [cost]}", "Only a share or a change"),
        ("favourable: false", "favourable: true", "and one not"),
        ("subject: proposal", "subject: a: b", r"pack.yaml:\d+: This is not valid YAML"),
        ("subject: proposal", "subject: a\nsubject: b", "duplicate key"),
        ("subject: proposal", "subject: !!python/object/apply:os.getcwd []", "subject"),
        ("subject: proposal", "subject: " + "[" * 5000, "20 levels"),
        ("  accountant:", "  auditor:", "auditor.md is missing"),
    ],
    ids=lambda value: value[:25],
)
def test_other_mistakes(starter, old, new, message):
    edit(starter / "pack.yaml", old, new)
    with pytest.raises(PackError, match=message):
        load_pack(starter)


def test_an_example_must_pass_the_packs_checks(starter):
    edit(starter / "examples.jsonl", '"budget": 20000', '"budget": -1, "sumary": "x"')
    with pytest.raises(PackError, match=r"(?s)Did you mean 'summary'.*line 1: budget is -1"):
        checked_examples(load_pack(starter))


def test_a_prompt_is_text_and_the_preview_is_what_is_sent(starter, serve):
    template = "{{ 7 * 7 }} {0.__class__} ${HOME}"
    (starter / "prompts/champion.md").write_text(template)
    pack, server = load_pack(starter), serve()
    council.evaluate(None, starter, endpoint=server.url, limit=1)
    shown = dict(preview_prompts(pack, checked_examples(pack), None, classic=False))
    ask = shown["champion, wording 2"]
    assert template in ask.messages[0].content
    assert ask.text in {request.prompt for request in server.requests}


def test_a_copy_keeps_the_pack_and_never_overwrites(tmp_path):
    create_pack(tmp_path / "My Coins", "crypto")
    copy = load_pack(tmp_path / "My Coins")
    assert (copy.name, list(copy.personas)) == ("my_coins", list(load_pack("crypto").personas))
    with pytest.raises(PackError, match="exists already"):
        create_pack(tmp_path / "My Coins", None)


def test_the_published_schema_is_current_and_fits_every_pack():
    published = json.loads((ROOT / "docs/pack.schema.json").read_text())
    assert published == PackSpec.model_json_schema(), "council packs schema > docs/pack.schema.json"
    for folder in builtin_packs().values():
        jsonschema.validate(json.loads(json.dumps(YAML().load(folder / "pack.yaml"))), published)


def test_the_guides_own_pack_is_sound(starter):
    guide = (ROOT / "docs/packs.md").read_text().partition("## Write your own")[2]
    guide = guide.partition("\n## ")[0]
    (starter / "pack.yaml").write_text("".join(re.findall(r"```yaml\n(.*?)```", guide, re.DOTALL)))
    blocks = re.findall(r"```jsonl\n(.*?)```", guide, re.DOTALL)
    for name, block in zip(("examples", "reference"), blocks, strict=True):
        (starter / f"{name}.jsonl").write_text(block)
    for persona in ("believer", "auditor"):
        (starter / f"prompts/{persona}.md").write_text("You read applications.")
    pack = load_pack(starter)
    assert (len(checked_examples(pack)), len(load_reference(pack))) == (1, 2)
