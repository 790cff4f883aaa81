"""Turn a Llama-family safetensors checkpoint into GGUF, without PyTorch."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that checkpoints use)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from council.errors import ConfigError

_Quant = gguf.GGMLQuantizationType
# The pre-tokenizer cannot be read from a checkpoint, and a wrong one degrades answers silently.
_SMOLLM_VOCABULARY = 49152


def check_convertible(config: dict[str, Any], name: str) -> None:
    """Refuse a checkpoint that this converter would get wrong, before its weights are fetched."""
    if (
        config.get("model_type") != "llama"
        or config.get("vocab_size") != _SMOLLM_VOCABULARY
        or config.get("rope_scaling")
    ):
        raise ConfigError(
            f"The embedded engine converts only SmolLM2 checkpoints, and {name} is not one. "
            f"Pass a GGUF build of it (often named {name}-GGUF), or serve it with vLLM "
            "and pass --endpoint."
        )


def convert(checkpoint: Path, target: Path, on_progress: Callable[[int, int], None]) -> None:
    """Write the checkpoint folder to `target` as one quantised GGUF file."""
    config = json.loads((checkpoint / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    _describe_model(writer, config)
    _describe_tokenizer(writer, checkpoint)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for done, total, source_name, weights in _tensors(checkpoint):
        name = names.get_name(source_name, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise ConfigError(f"Cannot convert the tensor {source_name}. Pass a GGUF file instead.")
        if "attn_q" in name:
            weights = _interleave_rotary(weights, config["num_attention_heads"])
        elif "attn_k" in name:
            weights = _interleave_rotary(weights, config["num_key_value_heads"])
        # At four bits a small model tells subjects apart far worse, and reads prompts no faster.
        kind = _Quant.F32 if weights.ndim == 1 else _Quant.Q8_0
        writer.add_tensor(name, gguf.quants.quantize(weights, kind), raw_dtype=kind)
        on_progress(done, total)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensors(checkpoint: Path) -> Iterator[tuple[int, int, str, NDArray[np.float32]]]:
    shards: list[Any] = [
        safe_open(path, "numpy") for path in sorted(checkpoint.glob("*.safetensors"))
    ]
    entries = [(shard, name) for shard in shards for name in shard.keys()]  # noqa: SIM118
    for done, (shard, name) in enumerate(entries, 1):
        yield done, len(entries), name, shard.get_tensor(name).astype(np.float32)


def _interleave_rotary(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers keeps each head's rotary halves apart; llama.cpp wants them interleaved."""
    halves = weights.reshape(heads, 2, weights.shape[0] // heads // 2, -1)
    return halves.swapaxes(1, 2).reshape(weights.shape)


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path) -> None:
    tokenizer = json.loads((checkpoint / "tokenizer.json").read_bytes())
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    vocabulary = tokenizer["model"]["vocab"] | added
    tokens = sorted(vocabulary, key=vocabulary.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in added else gguf.TokenType.NORMAL for token in tokens]
    )
    gguf.SpecialVocab(checkpoint, load_merges=True).add_to_gguf(writer, quiet=True)
    writer.add_add_bos_token(False)
