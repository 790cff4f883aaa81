"""Settings: flags first, then `COUNCIL_*` variables, then `council.toml`."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from platformdirs import user_cache_path, user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from council.errors import ConfigError, suggest
from council.text import read_text

Sampling = Literal["probability", "classic"]
Provider = Literal["openai", "azure", "anthropic", "gemini", "mistral", "openrouter", "ollama"]
MAX_SUBJECT_CHARACTERS = 300_000


def _base_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if "@" in url or not re.fullmatch(r"(api-version=[\w-]+)?", parts.query):
        raise ValueError("keep keys out of the URL, which is logged: set COUNCIL_API_KEY instead")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError(f"{url!r} is not a base URL such as http://127.0.0.1:8000/v1")
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return parts._replace(path=path, fragment="").geturl()


def _feed_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in url or parts.query:
        raise ValueError("give a URL such as https://example.com/api, with no key in it")
    return url


def _sendable(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("it holds characters that cannot be sent. Set it again")
    return SecretStr(text)


def _split_commas(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Endpoints = Annotated[
    list[Annotated[str, AfterValidator(_base_url)]],
    BeforeValidator(_split_commas),
    AfterValidator(lambda urls: list(dict.fromkeys(urls))),
]
Secret = Annotated[SecretStr, AfterValidator(_sendable)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class ModelSettings(BaseModel):
    """One `[models.NAME]` table. Without endpoints, the embedded engine serves the model."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str | None = None
    endpoints: Endpoints = []
    provider: Provider | None = None
    api_key_env: str | None = None
    capability: float | None = None
    context: int | None = Field(None, ge=256)
    requests_per_minute: float | None = Field(None, gt=0)
    max_concurrency: int | None = Field(None, ge=1)
    thinking_tokens: int = Field(0, ge=0)
    extra_body: dict[str, Any] = {}


class FeedSettings(BaseModel):
    """One `[feeds.SERVICE]` table."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    url: Annotated[str, AfterValidator(_feed_url)] | None = None
    key: Secret | None = None
    requests_per_minute: float | None = Field(None, gt=0)


class ToolServerSettings(BaseModel):
    """One `[tools.NAME]` table: an MCP server at a `url`, or one that a `command` starts."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    url: Annotated[str, AfterValidator(_feed_url)] | None = None
    key: Secret | None = None
    command: list[str] = []
    env: dict[str, SecretStr] = {}
    allow: list[str] = []
    """Tools that personas may use although the server does not mark them as read-only."""

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError("give either a url or a command")
        return self


class Settings(BaseSettings):
    """The settings of one run, from options, `COUNCIL_*` variables and council.toml."""

    model_config = SettingsConfigDict(
        env_prefix="COUNCIL_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
    )

    home: Folder = Field(default_factory=lambda: user_data_path("council"))
    cache: Folder = Field(default_factory=lambda: user_cache_path("council"))
    endpoint: Annotated[Endpoints, NoDecode] = []
    model: str | None = None
    api_key: SecretStr | None = None
    models: dict[str, ModelSettings] = {}
    roles: dict[str, str] = {}
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    sampling: Sampling | None = None
    samples: int | None = Field(None, ge=1, le=100)
    seed: int = 0
    timeout: float = Field(120, gt=0)
    outage_wait: float = Field(300, ge=0)
    max_concurrency: int = Field(256, ge=1)
    max_subject_characters: int = Field(MAX_SUBJECT_CHARACTERS, ge=1)
    keep_days: int = Field(90, ge=1)
    answer_store_mb: float = Field(2048, gt=0)
    feeds: dict[str, FeedSettings] = {}
    feed_patience: float = Field(300, ge=0)
    tools: dict[str, ToolServerSettings] = {}
    tool_timeout: float = Field(30, gt=0)
    stale_after_hours: float = Field(36, gt=0)
    contact: str | None = Field(None, pattern=r"^[ -~]+$")
    webhook_url: Secret | None = None
    shard_silence: float = Field(120, gt=0)


def load_settings(**flags: Any) -> Settings:
    """Settings with the given flags on top. A flag that is None or empty was not given."""
    given = {name: value for name, value in flags.items() if value not in (None, [], ())}
    file = settings_file(given.get("home"))
    try:
        from_file = tomllib.loads(read_text(file)) if file else {}
        return Settings(**_overlaid(from_file, EnvSettingsSource(Settings)()) | given)
    except ValidationError as error:
        raise ConfigError("\n".join(_explain(error, file))) from None
    except (OSError, ValueError) as error:
        raise ConfigError(
            f"Cannot read {file or 'the COUNCIL_* variables'}: {error}. Correct it and run again."
        ) from None


def _overlaid(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Table by table, so that a key in a variable leaves the file's other settings in place."""
    tables = (
        name for name in over if all(isinstance(one.get(name), dict) for one in (under, over))
    )
    return under | over | {name: _overlaid(under[name], over[name]) for name in tables}


def settings_file(home: str | Path | None) -> Path | None:
    if named := os.environ.get("COUNCIL_CONFIG"):
        return Path(named).expanduser()
    folder = Path(home or os.environ.get("COUNCIL_HOME") or user_data_path("council"))
    places = (Path("council.toml"), folder.expanduser() / "council.toml")
    return next((place for place in places if place.is_file()), None)


def _explain(error: ValidationError, file: Path | None) -> list[str]:
    """One line a problem, without the offending values: one of them may be a key."""
    lines = []
    for problem in error.errors():
        place = [part for part in problem["loc"] if isinstance(part, str)]
        if problem["type"] == "extra_forbidden":
            tables: dict[str, Any] = {"feeds": FeedSettings, "tools": ToolServerSettings}
            table = tables.get(place[0], ModelSettings)
            known = (table if len(place) > 1 else Settings).model_fields
            lines.append(
                f"Unknown setting {'.'.join(place)} in {file}. {suggest(place[-1], known)}"
            )
        else:
            cause = problem["msg"].removeprefix("Value error, ")
            lines.append(f"Bad setting {'.'.join(place)}: {cause}.")
    return lines
