"""The shape of `pack.yaml`. Field docstrings become the published JSON Schema's descriptions."""

import re
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

NO_DECISION = "no_decision"
_LOOKS_AHEAD = re.compile(
    r"(?i)(?<![a-z])(next|due|until|ends?|closes)(?![a-z])"
    r"|deadline|expir|renew|matur|planned|expected|scheduled|upcoming"
)

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=40)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Score = Annotated[float, Field(ge=0, le=100)]
Answers = Annotated[dict[Name, Score], Field(min_length=2, max_length=10)]
Temperature = Annotated[float, Field(ge=0, le=2)]
FieldType = Literal["text", "number", "integer", "boolean", "date", "list"]
PairState = Literal["both_for", "both_against", "first_for", "second_for", "unstable", "no_data"]


class Spec(BaseModel):
    """The base of every part of pack.yaml. An unknown key is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Comparison(Spec):
    """Another field that a number is worded against."""

    field: Name
    """The numeric field that holds the earlier value."""
    since: Text
    """Words that follow the change, such as "in 90 days"."""


class FieldSpec(Spec):
    """One field of a subject: how it is read, checked and worded."""

    type: FieldType = "text"
    label: Text | None = None
    """What models and people see. Defaults to the field's name."""
    aliases: list[Text] = []
    """Other column names that fill this field."""
    percent_aliases: list[Text] = []
    """Column names that fill it in percent, so that 12 is 12%."""
    required: bool = False
    """A row without it is rejected."""
    min: float | None = None
    max: float | None = None
    choices: list[Text] | None = None
    """The only values that a text field may hold, in any letter case."""
    unknown: list[float | str] = []
    """Values that stand for "not known" in the source, such as 0."""
    format: Literal["usd", "percent", "change", "plain", "age"] | None = None
    """`percent` and `change` read a fraction: -0.92 is "down 92%". `age` reads a date."""
    future: bool | None = None
    """Whether a date may lie after the subject's `as_of`. By default an `age` may not, unless its
    name looks ahead, as `deadline` and `next_unlock` do."""
    stale_after_days: int | None = Field(None, ge=0)
    """For the date on which the row's figures were last updated: past this, readers are told."""
    suffix: Text | None = None
    """Words after the value, such as "from its high"."""
    bands: dict[float, Text] = {}
    """Words for a number's size, each from its lower bound up."""
    coarse: bool = False
    """Models read only its step, as in "$20 million+", so that a small move changes no prompt."""
    absent: Text | None = None
    """What an empty cell reads as, such as "none given". Its absence is then evidence."""
    words: tuple[Text, Text] = ("yes", "no")
    """What a boolean reads as when it is true, and when it is false."""
    compare: Comparison | None = None
    """Show the change from an earlier value."""
    context: bool = False
    """Background only: a slice that holds nothing else has no data."""
    identifying: bool = False
    """A name, which `council eval --mask` hides here and in every other field."""
    long: bool = False
    """A text that may exceed the model's context, and is then read in parts."""

    @property
    def is_numeric(self) -> bool:
        return self.type in ("number", "integer")

    @property
    def is_fraction(self) -> bool:
        return self.format in ("percent", "change")

    def label_for(self, name: str) -> str:
        return self.label or name.replace("_", " ").capitalize()

    def allows(self, number: float) -> bool:
        return (self.min is None or number >= self.min) and (self.max is None or number <= self.max)

    def is_past_event(self, name: str) -> bool:
        if self.future is not None:
            return not self.future
        return self.format == "age" and not _LOOKS_AHEAD.search(f"{name} {self.label}")


class Question(Spec):
    """One wording of a persona's question, with the score of each answer."""

    ask: Text
    answers: Answers
    """Answers of this wording alone, and their scores."""

    def firmest(self, in_favour: bool) -> str:
        return (max if in_favour else min)(self.answers, key=self.answers.__getitem__)


class Example(Spec):
    """A slice and its side, shown to a persona as an answered question."""

    data: Text
    """A slice in words, as `council packs check --prompts` prints one."""
    side: Literal["for", "against"]
    finding: Text | None = None
    """Not used. Packs of format 1 may hold it."""


class Persona(Spec):
    """One biased reader, which sees only its own fields."""

    title: Text
    bias: Literal["for", "against"]
    """Whether it looks for the subject's merits or its faults."""
    concludes: tuple[Text, Text] = ("in favour", "against it")
    """Its conclusion in a few words, when it is for the subject and when it is against."""
    temperature: Temperature = 0.5
    """Used with classic sampling, and in discussions."""
    role: Name | None = None
    """A name that `[roles]` in council.toml can map to a model, for several personas at once."""
    fields: list[Name] = Field(min_length=1)
    """Its slice: the only fields that it sees."""
    questions: list[Text | Question] = Field(min_length=1)
    """Wordings of its one question, for probability sampling. Write one a sample."""
    answers: Answers | None = None
    """One-word answers and their scores. Higher is always better for the subject. The default is
    yes 100 and no 0 with the bias `for`, and the reverse with `against`."""
    examples: list[Example] = Field([], max_length=20)
    """Shown as answered questions before each subject, with probability sampling."""
    parts: Literal["worst", "best", "mean"] | None = None
    """How a long text's parts make one score. The default is `worst` with the bias `against`,
    and `mean` with `for`."""
    looks_for: list[Text] = []
    """Typical wordings of what concerns it. It then reads only a document's clauses that match."""
    tools: list[Annotated[str, StringConstraints(pattern=r"^[\w.-]{1,100}$")]] = []
    """What it may use with --investigate: a built-in tool, a feed, an installed tool, an MCP server
    from the settings, or one of that server's tools as `server.tool`."""

    @property
    def rule_for_parts(self) -> str:
        return self.parts or ("worst" if self.bias == "against" else "mean")

    @property
    def flags_clauses(self) -> bool:
        return self.rule_for_parts == "worst"

    def conclusion(self, score: float, steady: bool = True) -> str:
        """A score in words, which models read better than a number."""
        words, margin = self.concludes[0 if score > 50 else 1], abs(score - 50)
        degree = "maybe " if margin < 15 or not steady else "clearly " if margin > 35 else ""
        return degree + words if margin else "undecided"

    def finds_no_fault(self, score: float) -> bool:
        """It hunts one kind of fault and saw none, which says nothing about the other kinds."""
        return score > 50 and (self.bias == "against" or self._asks_only_for_faults)

    @cached_property
    def _asks_only_for_faults(self) -> bool:
        return all(one.firmest(in_favour=False) == "yes" for one in self.wordings)

    @cached_property
    def wordings(self) -> list[Question]:
        yes = 100.0 if self.bias == "for" else 0.0
        answers = self.answers or {"yes": yes, "no": 100 - yes}
        return [
            Question(ask=question, answers=answers) if isinstance(question, str) else question
            for question in self.questions
        ]


class Pair(Spec):
    """Two opposed personas, and what each of their states means."""

    between: tuple[Name, Name]
    both_for: Text
    both_against: Text
    first_for: Text
    """What it means when the first is for the subject and the second against."""
    second_for: Text
    unstable: Text = "One side has no steady view, so give this pair little weight."
    no_data: Text = "One side had no data, so this tension is unknown."

    def meaning(self, state: PairState) -> str:
        return str(getattr(self, state))


class Verdict(Spec):
    """An answer that the judge may give, and the action that follows from it."""

    meaning: Text
    favourable: bool
    action: Name | Annotated[dict[Annotated[float, Field(ge=0, le=1)], Name], Field(min_length=1)]
    """One action, or actions by the least conviction that each needs, starting at 0."""
    needs: list[Name] = []
    """The personas that could show it. If none of them has data, the judge cannot give it."""

    @property
    def actions(self) -> list[str]:
        return [self.action] if isinstance(self.action, str) else list(self.action.values())

    def action_at(self, conviction: float) -> str:
        if isinstance(self.action, str):
            return self.action
        return self.action[max(least for least in self.action if least <= conviction)]


class Precedent(Spec):
    """A panel and its verdict, shown to the judge as an answered question."""

    data: Text
    """What the judge sees of the subject, in words."""
    against: list[Name] = []
    """The personas that were against it. All others were for it, or had no data."""
    no_data: list[Name] = []
    verdict: Name


class JudgeSpec(Spec):
    """What the judge reads, how often it runs, and how far its runs must agree."""

    fields: list[Name] = []
    """What the judge sees of the subject itself."""
    runs: int = Field(3, ge=1, le=25)
    agreement: Literal["unanimous", "majority"] = "unanimous"
    temperature: Temperature = 0.2
    """Used with classic sampling."""
    tensions_last: bool = False
    """Put the pairs next to the question. Use it where they tell one kind of verdict from another."""
    precedents: list[Precedent] = Field([], max_length=20)
    """Shown as decided cases before each subject, with probability sampling."""


class PackSpec(Spec):
    """The contents of pack.yaml."""

    name: Name
    extends: Text | None = None
    """A built-in pack, or a folder from this one. All that is not stated here is inherited."""
    description: Text
    subject: Text
    """What one subject is called, such as "asset"."""
    policy: Text | None = None
    """Your rules, which every persona and the judge read."""
    outcome: Text | None = None
    """What a favourable verdict means: over what horizon, and against what."""
    samples: int = Field(3, ge=1, le=100)
    min_lenses: int = Field(1, ge=1)
    """With fewer personas that have data, the result is `no_decision`."""
    unstable_spread: Score = 50
    """A persona whose spread is above this has no steady view."""
    prompt_order: Literal["persona_first", "subject_first"] = "persona_first"
    """Use `subject_first` when most personas read the same text, so that servers cache it."""
    part_length: int = Field(12_000, ge=500)
    """The most characters of a long text that a persona reads at once."""
    least_clauses: int = Field(8, ge=1)
    """A persona with `looks_for` reads on until so many clauses in a row hold no fault."""
    most_steps: int = Field(3, ge=1, le=20)
    """How often a persona may use a tool on one subject."""
    fields: dict[Name, FieldSpec] = Field(min_length=1)
    personas: dict[Name, Persona] = Field(min_length=1)
    pairs: list[Pair] = []
    """Opposed personas, in the order in which the judge should read them."""
    verdicts: dict[Name, Verdict] = Field(min_length=2, max_length=15)
    needs_a_person: list[Name] = ["review", "escalate"]
    """The actions that put a verdict into the review desk's queue."""
    judge: JudgeSpec = JudgeSpec()
    feeds: dict[Name, Literal["required", "optional"]] = {}
    """Those that a pull reads. Without a required one, a subject is `incomplete`."""

    def is_steady(self, spread: float | None) -> bool:
        return (spread or 0) <= self.unstable_spread

    @cached_property
    def panel_fields(self) -> set[str]:
        """Those that any persona reads."""
        return {field for persona in self.personas.values() for field in persona.fields}

    @cached_property
    def council_fields(self) -> list[str]:
        """Those that any persona or the judge reads, in the pack's order."""
        return [name for name in self.fields if name in {*self.panel_fields, *self.judge.fields}]

    @cached_property
    def fields_read_whole(self) -> list[str]:
        """The council's fields, less the long ones that personas only search."""
        whole = {
            field for one in self.personas.values() if not one.looks_for for field in one.fields
        }
        searched = {name for name in self.panel_fields - whole if self.fields[name].long}
        return [name for name in self.council_fields if name not in searched]

    def has_data(self, persona_id: str, known: Collection[str]) -> bool:
        """Whether the persona's slice holds more than background, given the fields that are known."""
        return any(name in known for name in self._data_fields[persona_id])

    @cached_property
    def _data_fields(self) -> dict[str, list[str]]:
        return {
            persona_id: [name for name in persona.fields if not self.fields[name].context]
            for persona_id, persona in self.personas.items()
        }

    @cached_property
    def labels(self) -> dict[str, str]:
        return {name: field.label_for(name) for name, field in self.fields.items()}


class Pack(PackSpec):
    """A checked pack with its prompts."""

    instructions: dict[str, str]
    """The prompt of each persona, and of `judge`."""
    folders: list[Path]
    """Its own, then those of the packs that it extends."""
    references: list[Path]
    """The files of subjects on which its offsets are measured."""
    reference_policy: str | None
    """The policy that those were labelled by. Measured under another, offsets would undo it."""
    hash: str

    @property
    def folder(self) -> Path:
        return self.folders[0]

    @property
    def examples(self) -> Path:
        files = [folder / "examples.jsonl" for folder in self.folders]
        return next(filter(Path.is_file, files), files[0])


def column_key(header: str) -> str:
    """What is left of a column's name without letter case, spacing and punctuation."""
    return "".join(character for character in header.casefold() if character.isalnum())
