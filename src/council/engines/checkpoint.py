"""A Llama-family checkpoint as Hugging Face stores it: its shape, its tokenizer and its template."""

import json
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError, model_validator

from council.errors import ConfigError


class Rope(BaseModel):
    """How a token's position turns its queries and keys."""

    rope_type: Literal["default", "llama3"] = "default"
    rope_theta: float = 10_000
    type: Literal["default", "llama3"] = "default"
    factor: float = 1
    low_freq_factor: float = 1
    high_freq_factor: float = 4
    original_max_position_embeddings: int = 8192

    def frequencies(self, head_dim: int) -> NDArray[np.float64]:
        """Llama 3 slows the lowest ones by `factor`. At a factor of 1 nothing changes."""
        plain = self.rope_theta ** -(np.arange(0, head_dim, 2) / head_dim)
        turns = self.original_max_position_embeddings * plain / (2 * np.pi)
        bounds = (self.low_freq_factor, self.high_freq_factor)
        return np.asarray(plain * np.interp(turns, bounds, (1 / self.factor, 1)))


class Architecture(BaseModel):
    """The part of config.json that the graph needs. Granite is Llama with four multipliers."""

    model_type: Literal["llama", "granite"]
    hidden_act: Literal["silu"] = "silu"
    attention_bias: Literal[False] = False
    mlp_bias: Literal[False] = False
    quantization_config: None = None
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    num_key_value_heads: int
    head_dim: int
    max_position_embeddings: int
    rms_norm_eps: float
    rope_parameters: Rope
    attention_multiplier: float | None = None
    embedding_multiplier: float = 1
    residual_multiplier: float = 1
    logits_scaling: float = 1

    @model_validator(mode="before")
    @classmethod
    def _with_implied_keys(cls, config: dict[str, Any]) -> dict[str, Any]:
        heads = config.get("num_attention_heads", 1)
        rope = {"rope_theta": config.get("rope_theta", 10_000)} | (config.get("rope_scaling") or {})
        implied = {
            "num_key_value_heads": heads,
            "head_dim": config.get("hidden_size", 0) // heads,
            "rope_parameters": rope,
        }
        return implied | {key: value for key, value in config.items() if value is not None}

    @classmethod
    def read(cls, config: Path, name: str) -> Self:
        """Refuses a checkpoint that the graph would get wrong. It needs no weights."""
        try:
            return cls.model_validate_json(config.read_bytes())
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"])) or "syntax"
            raise ConfigError(
                f"The embedded engine runs Llama and Granite checkpoints, and not {name}: see the "
                f"{key} of its config.json. Pass a GGUF build of it (often named {name}-GGUF), or "
                "serve it with vLLM and pass --endpoint."
            ) from None


class Checkpoint(BaseModel):
    """All of a checkpoint but its weights. A prepared model carries it inside its graph."""

    architecture: Architecture
    tokenizer: str
    """The contents of tokenizer.json."""
    template: str
    special_tokens: dict[str, str]
    """Such as `eos_token`, for the template."""
    stop_tokens: list[int]
    """Those that end a reply, besides `eos_token`."""

    @classmethod
    def read(cls, folder: Path, name: str) -> Self:
        architecture = Architecture.read(folder / "config.json", name)
        settings = json.loads((folder / "tokenizer_config.json").read_bytes())
        file = folder / "chat_template.jinja"
        template = file.read_text("utf-8") if file.exists() else settings.get("chat_template")
        if not isinstance(template, str):
            raise ConfigError(f"{name} has no chat template. Pass its instruction-tuned version.")
        stops = json.loads((folder / "config.json").read_bytes()).get("eos_token_id", [])
        return cls(
            architecture=architecture,
            tokenizer=(folder / "tokenizer.json").read_text("utf-8"),
            template=template,
            special_tokens={
                key: token["content"] if isinstance(token, dict) else token
                for key in ("bos_token", "eos_token")
                if (token := settings.get(key))
            },
            stop_tokens=stops if isinstance(stops, list) else [stops],
        )
