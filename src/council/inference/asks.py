"""What is asked of a model, and what comes back."""

from dataclasses import dataclass
from functools import cache, lru_cache
from string import ascii_uppercase
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, ConfigDict, create_model

from council.hashing import digest


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text.strip()


# Checked here and not in the schema: length bounds on strings break and slow vLLM's grammars.
Prose = Annotated[str, AfterValidator(_not_blank)]


class Reply(BaseModel):
    """The base of every reply's shape. Its JSON Schema constrains the model, and it validates."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Exchange(NamedTuple):
    """A question and its answer, shown to a model as if it had given that answer."""

    user: str
    key: str
    """The answer's key in JSON. Without one, it is shown only where replies are plain."""
    word: str


class Plain(NamedTuple):
    """An ask as it is put to a server that follows a grammar, where JSON would only cost tokens."""

    examples: tuple[Exchange, ...]
    user: str
    cites: tuple[str, ...] = ()
    """With these, the reply is a list of sentences that each cite one. Without, it is a text."""


@dataclass(frozen=True)
class Ask:
    name: str
    """The schema's name, which server logs show."""
    system: str
    user: str
    reply: type[Reply]
    temperature: float
    max_tokens: int
    options: tuple[str, ...] = ()
    """Set when the reply is one of these words, and their probabilities are wanted."""
    names: tuple[str, ...] = ()
    """What each option stands for, in the answer. See `wire_forms`."""
    question_key: str = ""
    """The same whenever this question is put in these words, whatever the subject."""
    run: int = 0
    """Tells apart asks that are otherwise the same and must not share an answer."""
    examples: tuple[Exchange, ...] = ()
    plain: Plain | None = None
    cached: bool = True

    @property
    def key(self) -> str:
        return digest(
            self.system,
            self.user,
            _schema_key(self.reply),
            self.temperature,
            self.options,
            self.run,
            _examples_key(self.examples),
            *(self.plain or ()),
        )

    @property
    def as_plain(self) -> Plain:
        return self.plain or Plain(self.examples, self.user)

    @property
    def text(self) -> str:
        return "\n".join([self.system, *(example.user for example in self.examples), self.user])


class Usage(BaseModel):
    prompt_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0


class Call(Usage):
    """How one answer came about."""

    model: str
    seed: int
    latency_ms: float
    reused: bool = False
    """It was paid for by another scan."""


class Answer(BaseModel):
    reply: dict[str, Any]
    probabilities: dict[str, float] = {}
    call: Call


def one_of(words: tuple[str, ...]) -> Any:
    return Literal[words]


def choice(
    name: str,
    system: str,
    user: str,
    key: str,
    options: tuple[str, ...],
    question_key: str = "",
    examples: tuple[Exchange, ...] = (),
) -> Ask:
    """An ask whose reply is one of `options`, read by probability."""
    forms = tuple(wire_forms(options).values())
    reply = _choice_reply(key, forms)
    return Ask(name, system, user, reply, 0.0, 32, forms, options, question_key, examples=examples)


@cache
def wire_forms(options: tuple[str, ...]) -> dict[str, str]:
    """How a model is to write each option.

    A probability is read from the first token, which may be a single letter. So where two options
    start alike, as `risky` and `reject` do, each gets a letter of its own.
    """
    if len({option[0] for option in options}) == len(options):
        return {option: option for option in options}
    return {
        name: f"{letter}) {name}" for letter, name in zip(ascii_uppercase, options, strict=False)
    }


def either(options: tuple[str, ...]) -> str:
    return " or ".join(filter(None, (", ".join(options[:-1]), options[-1])))


@cache
def _choice_reply(key: str, options: tuple[str, ...]) -> type[Reply]:
    fields: dict[str, Any] = {key: (one_of(options), ...)}
    return create_model("Choice", __base__=Reply, **fields)


@cache
def schema_of(reply: type[Reply], bounds: bool = True) -> dict[str, Any]:
    """The reply's JSON Schema with its references inlined: llama.cpp misreads nested ones."""
    schema = reply.model_json_schema()
    definitions = schema.pop("$defs", {})
    left_out = {
        "title",
        "description",
        *(() if bounds else ("minimum", "maximum", "minItems", "maxItems")),
    }

    def inline(node: dict[str, Any]) -> dict[str, Any]:
        node = definitions[node["$ref"].rsplit("/")[-1]] if "$ref" in node else node
        plain = {key: value for key, value in node.items() if key not in left_out}
        if "const" in plain:
            plain["enum"] = [plain.pop("const")]
        if "items" in plain:
            plain["items"] = inline(plain["items"])
        if "properties" in plain:
            plain["properties"] = {key: inline(part) for key, part in plain["properties"].items()}
        return plain

    return inline(schema)


@cache
def _schema_key(reply: type[Reply]) -> str:
    return digest(schema_of(reply))


@lru_cache(maxsize=256)
def _examples_key(examples: tuple[Exchange, ...]) -> str:
    return digest(examples)
