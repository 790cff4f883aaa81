"""The embedded engine's arithmetic, against a plain transformer on tiny random checkpoints."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

from council.engines.decoder import Decoder
from council.engines.prefixes import PrefixTree
from council.engines.weights import file_for
from council.errors import ConfigError
from council.progress import Progress

WIDTH, INNER, HEADS, KEY_HEADS, LAYERS, TOKENS = 64, 128, 4, 2, 2, 50
HEAD = WIDTH // HEADS
LLAMA = {
    "model_type": "llama",
    "hidden_size": WIDTH,
    "intermediate_size": INNER,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KEY_HEADS,
    "max_position_embeddings": 1024,
    "rms_norm_eps": 1e-5,
    "rope_theta": 500,
}
GRANITE = LLAMA | {
    "model_type": "granite",
    "attention_multiplier": 0.4,
    "embedding_multiplier": 3,
    "residual_multiplier": 0.5,
    "logits_scaling": 2,
}


def checkpoint(folder, config):
    chance = np.random.default_rng(0)
    shapes = {"model.embed_tokens": (TOKENS, WIDTH), "model.norm": (WIDTH,)}
    if config["model_type"] == "llama":
        shapes["lm_head"] = (TOKENS, WIDTH)
    for layer in range(LAYERS):
        own = {
            **dict.fromkeys(("self_attn.q_proj", "self_attn.o_proj"), (WIDTH, WIDTH)),
            **dict.fromkeys(("self_attn.k_proj", "self_attn.v_proj"), (KEY_HEADS * HEAD, WIDTH)),
            **dict.fromkeys(("mlp.gate_proj", "mlp.up_proj"), (INNER, WIDTH)),
            "mlp.down_proj": (WIDTH, INNER),
            **dict.fromkeys(("input_layernorm", "post_attention_layernorm"), (WIDTH,)),
        }
        shapes |= {f"model.layers.{layer}.{name}": shape for name, shape in own.items()}
    weights = {
        name: chance.normal(len(shape) == 1, 0.12, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    folder.mkdir()
    save_file({f"{name}.weight": one for name, one in weights.items()}, folder / "m.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text("{}")
    (folder / "tokenizer_config.json").write_text('{"chat_template": ""}')
    return weights


def plain_logits(config, weights, tokens):
    def norm(rows, name):
        return rows / np.sqrt((rows**2).mean(-1, keepdims=True) + 1e-5) * weights[name]

    def turned(rows):
        angles = np.outer(range(len(tokens)), 500 ** -(np.arange(0, HEAD, 2) / HEAD))
        left, right = np.split(rows, 2, axis=-1)
        cos, sin = np.cos(angles), np.sin(angles)
        return np.concatenate([left * cos - right * sin, right * cos + left * sin], axis=-1)

    stream = weights["model.embed_tokens"][tokens] * config.get("embedding_multiplier", 1)
    residual = config.get("residual_multiplier", 1)
    for own in (f"model.layers.{layer}" for layer in range(LAYERS)):
        read = norm(stream, f"{own}.input_layernorm")
        flat = (read @ weights[f"{own}.self_attn.{letter}_proj"].T for letter in "qkv")
        heads = (one.reshape(len(tokens), -1, HEAD).swapaxes(0, 1) for one in flat)
        queries, keys, values = (one.repeat(HEADS // len(one), axis=0) for one in heads)
        scores = turned(queries) @ turned(keys).swapaxes(1, 2)
        shares = np.tril(np.exp(scores * config.get("attention_multiplier", HEAD**-0.5)))
        mixed = (shares / shares.sum(-1, keepdims=True) @ values).swapaxes(0, 1)
        stream += residual * mixed.reshape(-1, WIDTH) @ weights[f"{own}.self_attn.o_proj"].T
        read = norm(stream, f"{own}.post_attention_layernorm")
        gate, up = (read @ weights[f"{own}.mlp.{name}_proj"].T for name in ("gate", "up"))
        stream += residual * (gate / (1 + np.exp(-gate)) * up) @ weights[f"{own}.mlp.down_proj"].T
    head = weights.get("lm_head", weights["model.embed_tokens"])
    return norm(stream[-1], "model.norm") @ head.T / config.get("logits_scaling", 1)


@pytest.mark.parametrize("config", [LLAMA, GRANITE], ids=["llama", "granite"])
def test_sequences_read_together_get_their_own_logits(tmp_path, config):
    weights = checkpoint(tmp_path / "model", config)
    decoder = Decoder(file_for(str(tmp_path / "model"), tmp_path, Progress()), 1024)
    long = np.random.default_rng(1).integers(TOKENS, size=300).tolist()
    sequences = [[*long[:20], 1, 2], long, [*long[:20], 3], long[:10], [7], long]
    first, again = decoder.read(sequences), decoder.read(sequences)
    for tokens, *readings in zip(sequences, first, again, strict=True):
        expected = plain_logits(config, weights, tokens)
        for reading in readings:
            assert np.linalg.norm(reading.logits - expected) < 0.08 * np.linalg.norm(expected)
    assert sum(len(one) for one in sequences) - sum(one.cached for one in first) <= 306
    assert [one.cached for one in again] == [len(one) - 1 for one in sequences]


@pytest.mark.parametrize(
    "change",
    [{"model_type": "qwen3"}, {"attention_bias": True}, {"rope_scaling": {"type": "yarn"}}],
)
def test_a_checkpoint_that_it_would_get_wrong_is_refused(tmp_path, change):
    checkpoint(tmp_path / "model", LLAMA | change)
    with pytest.raises(ConfigError, match="Pass a GGUF build"):
        file_for(str(tmp_path / "model"), tmp_path, Progress())


def test_a_damaged_checkpoint_leaves_no_graph(tmp_path):
    checkpoint(tmp_path / "model", LLAMA)
    os.truncate(tmp_path / "model/m.safetensors", 5000)
    with pytest.raises(ConfigError, match="Fetch it again"):
        file_for(str(tmp_path / "model"), tmp_path, Progress())
    assert {file.suffix for file in (tmp_path / "models").iterdir()} <= {".lock"}


def test_onnx_runtime_is_imported_with_its_telemetry_off():
    code = (
        "import os, sys; seen = []\n"
        "sys.addaudithook(lambda event, arguments: event == 'import' and arguments[0] == "
        "'onnxruntime' and seen.append(os.environ.get('ORT_DISABLE_TELEMETRY')))\n"
        "import council.inference.embedded; print(seen)"
    )
    env = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    printed = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    assert printed.strip() == "['1']"


@pytest.mark.quick
@given(st.lists(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), max_size=3)))
def test_a_slot_that_is_found_holds_that_very_prefix(calls):
    tree, held = PrefixTree(18), {}
    for sequences in calls:
        placed = tree.place(sequences)
        for tokens, (path, known) in zip(sequences, placed, strict=True):
            held |= {path[at]: tokens[: at + 1] for at in range(known, len(tokens))}
        for tokens, (path, _) in zip(sequences, placed, strict=True):
            assert [held[slot] for slot in path] == [tokens[: at + 1] for at in range(len(tokens))]
