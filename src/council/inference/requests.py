"""What is asked of a model, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from string import ascii_uppercase
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model

from council.hashing import digest, digest_of_text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text.strip()


# Checked here and not in the schema: length bounds on strings break and slow vLLM's grammars.
Prose = Annotated[str, AfterValidator(_not_blank)]


@dataclass(frozen=True)
class PlainForm:
    """Marks a text member of a reply with what it may look like where replies are plain."""

    rule: Literal["phrase", "cause", "quote"]


class Reply(BaseModel):
    """The base of every reply's shape. Its JSON Schema constrains the model, and it validates."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Score(Reply):
    """A reply that is one score and nothing else."""

    score: int = Field(ge=0, le=100)


class ToolSpec(NamedTuple):
    """How a tool is described to a model that may call it."""

    name: str
    description: str
    parameters: type[Reply]


class ToolCall(NamedTuple):
    """A model's call of a tool, with its validated arguments as JSON."""

    id: str
    name: str
    arguments: str


class ChatMessage(NamedTuple):
    """One turn of a prompt. A tool's result names the call that it answers."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None


Messages = tuple[ChatMessage, ...]


class Demonstration(NamedTuple):
    """A question and its answer, shown to a model as if it had given that answer."""

    user: str
    key: str
    """The answer's key in JSON."""
    answer: str


@dataclass(frozen=True)
class ModelRequest:
    """A prompt, and the answer that is wanted: a `reply` of some shape, or a call of `tools`."""

    name: str
    """The schema's name, which server logs show."""
    messages: Messages
    reply: type[Reply]
    temperature: float
    max_tokens: int
    options: tuple[str, ...] = ()
    """Set when the reply is one of these, and their probabilities are wanted. See `wire_forms`."""
    plain: bool = False
    """The prompt asks for a bare word or a few lines, which needs a `plain` profile, and not for JSON."""
    tools: tuple[ToolSpec, ...] = ()
    question_key: str = ""
    """The same whenever this question is put in these words, whatever the subject."""
    run: int = 0
    """Tells apart requests that are otherwise the same and must not share an answer."""
    sample: int = 0
    seed: int = 0
    cut_off: bool = False
    """An earlier attempt ran out of tokens."""
    time_outs: int = 0
    """How many earlier attempts had no reply in time."""

    @cached_property
    def key(self) -> str:
        """Of all that determines its answer, apart from the sample and what a retry varies."""
        role, question, *calls = self.messages[-1]
        wanted = (self.reply, self.tools, self.options, self.plain, self.temperature, self.run)
        setting = _setting_key(self.messages[:-1], *wanted, role, *calls)
        return digest_of_text(setting + question)

    @property
    def is_one_word(self) -> bool:
        """Its first token answers it. That comes with the prompt, and costs no decoding."""
        return self.plain and bool(self.options) and not self.cut_off

    @property
    def text(self) -> str:
        return "\n".join(message.content for message in self.messages)

    def drawn(self, samples: int) -> list[Self]:
        return [self.varied(sample=sample) for sample in range(samples)]

    def varied(self, **changes: Any) -> Self:
        """Another sample or attempt of the same request, which keeps its key."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **changes, key=self.key)
        return twin


class Usage(BaseModel):
    """Tokens, as a server counts them."""

    prompt_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0


class Call(Usage):
    """How one response came about."""

    model: str
    seed: int
    latency_ms: float
    reused: bool = False
    """It was paid for by another scan."""


class ModelResponse(BaseModel):
    """A valid answer to one request."""

    reply: dict[str, Any] = Field(default_factory=dict)
    probabilities: dict[str, float] = Field(default_factory=dict)
    """Of each option. They add up to 1."""
    tool_calls: tuple[ToolCall, ...] = ()
    call: Call


def opening(
    system: str, demonstrations: Sequence[Demonstration] = (), plain: bool = False
) -> Messages:
    """The messages before the question, with each answer in the form that the model must write."""
    messages = [ChatMessage("system", system)]
    for user, key, answer in demonstrations:
        written = answer if plain else f'{{"{key}": "{answer}"}}'
        messages += [ChatMessage("user", user), ChatMessage("assistant", written)]
    return tuple(messages)


def chat(before: Messages | str, user: str) -> Messages:
    """A question, after an `opening` or after a system message alone."""
    return (*(opening(before) if isinstance(before, str) else before), ChatMessage("user", user))


def choice(
    name: str, messages: Messages, key: str, options: tuple[str, ...], plain: bool, **more: Any
) -> ModelRequest:
    """A request whose reply is one of `options`, read by probability."""
    return ModelRequest(
        name, messages, _choice_reply(key, options), 0.0, 32, options, plain, **more
    )


@cache
def wire_forms(options: tuple[str, ...]) -> dict[str, str]:
    """How a model is to write each option.

    A probability is read from the first token, which may be a single letter. So where two options
    start alike, as `risky` and `reject` do, each gets a letter of its own.
    """
    if len({option[0] for option in options}) == len(options):
        return {option: option for option in options}
    lettered = zip(ascii_uppercase, options, strict=False)
    return {name: f"{letter}) {name}" for letter, name in lettered}


def one_of(words: tuple[str, ...]) -> Any:
    return Literal[words]


def either(options: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(options[:-1]), options[-1])))


@cache
def _choice_reply(key: str, options: tuple[str, ...]) -> type[Reply]:
    fields: dict[str, Any] = {key: (one_of(tuple(wire_forms(options).values())), ...)}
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


@lru_cache(maxsize=1024)
def _setting_key(
    before: Messages, reply: type[Reply], tools: tuple[ToolSpec, ...], *rest: object
) -> str:
    """Of all but a request's last words, which many requests share."""
    offered = [(tool.name, tool.description, schema_of(tool.parameters)) for tool in tools]
    return digest(before, schema_of(reply), offered, rest)
