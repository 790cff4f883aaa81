"""Writing a checkpoint as an ONNX graph in eight bits, without PyTorch.

Weights have one scale for each output and activations one for each token, so that every large
product is a plain integer one. That is twice as fast as scales for each block. A few huge
activations would leave such a scale no resolution, so each product's input is first turned by a
Hadamard matrix, which spreads them out, and its weights are turned to match.

The graph reads any set of tokens at once. Its mask says which earlier ones each may see, and
`cache.N` holds their keys and values, so prompts can share a prefix inside one step.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that checkpoints use)
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open
from scipy.linalg import hadamard

from council.engines.checkpoint import Checkpoint
from council.errors import ConfigError
from council.files import atomically

_Matrix = NDArray[np.float32]
_PAGE = 65_536


def write_graph(
    folder: Path, target: Path, name: str, on_progress: Callable[[int, int], None]
) -> None:
    """The weights go beside `target`, which is written last and so shows that both are whole."""
    weights = target.with_suffix(".weights")
    try:
        checkpoint = Checkpoint.read(folder, name)
        with atomically(weights, private=False) as scratch, scratch.open("wb") as file:
            graph = _Transformer(checkpoint, folder, _Graph(file, weights.name)).write(on_progress)
    except (FileNotFoundError, KeyError, ValueError, SafetensorError) as error:
        raise ConfigError(
            f"The checkpoint of {name} is damaged or lacks a part ({error}). Fetch it again."
        ) from None
    opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=11)
    helper.set_model_props(model, {"checkpoint": checkpoint.model_dump_json()})
    with atomically(target, private=False) as scratch:
        scratch.write_bytes(model.SerializeToString())


class _Graph:
    """Collects nodes, and streams large constants to the file of weights."""

    def __init__(self, file: BinaryIO, file_name: str) -> None:
        self._file = file
        self._file_name = file_name
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, named: str = "", **attributes: Any) -> str:
        """Add a node, and give its output's name. An input that is no name is a constant."""
        names = [one if isinstance(one, str) else self.constant(one) for one in inputs]
        output = named or f"{operator}.{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"constant.{len(self.constants)}"
        if array.nbytes < _PAGE:
            tensor = numpy_helper.from_array(array, name)
        else:
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = TensorProto(name=name, data_type=kind, dims=array.shape)
            tensor.data_location = TensorProto.EXTERNAL
            offset = self._file.seek(-self._file.tell() % _PAGE, 1)
            place = {"location": self._file_name, "offset": offset, "length": array.nbytes}
            for key, entry in place.items():
                tensor.external_data.add(key=key, value=str(entry))
            self._file.write(array.tobytes())
        self.constants.append(tensor)
        return name


class _Transformer:
    """Llama's layers. The residual stream stays turned throughout, which costs nothing to run."""

    def __init__(self, checkpoint: Checkpoint, folder: Path, graph: _Graph) -> None:
        self._shape = shape = checkpoint.architecture
        self._node = graph
        self._files = {
            name: file
            for file in sorted(folder.glob("*.safetensors"))
            for name in safe_open(file, "numpy").keys()  # noqa: SIM118
        }
        self._stream = _rotation(shape.hidden_size, 256)
        self._head = _rotation(shape.head_dim, 128)
        # This one is applied to every token as it is read, so it is kept small.
        self._inner = _rotation(shape.intermediate_size, 64)

    def write(self, on_progress: Callable[[int, int], None]) -> onnx.GraphProto:
        node, shape = self._node, self._shape
        layers = range(shape.num_hidden_layers)
        table = self._tensor("model.embed_tokens")
        turned = _turn(table * shape.embedding_multiplier, self._stream).astype(np.float16)
        stream = node("Cast", node("Gather", turned, "tokens"), to=TensorProto.FLOAT)
        for layer in layers:
            stream = node("Add", stream, self._attention(stream, layer))
            stream = node("Add", stream, self._feed_forward(stream, layer))
            on_progress(layer + 1, len(layers))
        head = self._tensor("lm_head") if "lm_head.weight" in self._files else table
        last = self._normalised(node("Gather", stream, "wanted"))
        logits = self._product(last, self._reading(head / shape.logits_scaling, "model.norm"))
        node("Identity", logits, named="logits")
        value = helper.make_tensor_value_info
        inputs = [
            *(value(name, TensorProto.INT64, [name]) for name in ("tokens", "past", "wanted")),
            *(value(name, TensorProto.FLOAT, None) for name in ("cos", "sin", "mask")),
            *(value(f"cache.{layer}", TensorProto.FLOAT16, None) for layer in layers),
        ]
        outputs = [
            value("logits", TensorProto.FLOAT, None),
            *(value(f"new.{layer}", TensorProto.FLOAT16, None) for layer in layers),
        ]
        return helper.make_graph(node.nodes, "decoder", inputs, outputs, node.constants)

    def _attention(self, stream: str, layer: int) -> str:
        node, shape, own = self._node, self._shape, f"model.layers.{layer}"
        read = self._normalised(stream)

        def heads(letter: str, count: int) -> str:
            weights = self._tensor(f"{own}.self_attn.{letter}_proj")
            if letter == "v":
                weights = _turn(weights.T, self._head).T
            flat = self._product(read, self._reading(weights, f"{own}.input_layernorm"))
            split = node("Reshape", flat, [1, -1, count, shape.head_dim])
            ordered = node("Transpose", split, perm=[0, 2, 1, 3])
            return ordered if letter == "v" else node("RotaryEmbedding", ordered, "cos", "sin")

        queries = heads("q", shape.num_attention_heads)
        both = node("Concat", *(heads(one, shape.num_key_value_heads) for one in "kv"), axis=0)
        # New ones are rounded like cached ones, so that it makes no difference which they are.
        new = node("Cast", both, to=TensorProto.FLOAT16, named=f"new.{layer}")
        seen = node("Concat", node("Gather", f"cache.{layer}", "past", axis=2), new, axis=2)
        keys, values = (
            node("Cast", node("Gather", seen, [at]), to=TensorProto.FLOAT) for at in (0, 1)
        )
        scale = shape.attention_multiplier or shape.head_dim**-0.5
        mixed = node("Attention", queries, keys, values, "mask", scale=scale)
        width = shape.num_attention_heads * shape.head_dim
        flat = node("Reshape", node("Transpose", mixed, perm=[0, 2, 1, 3]), [-1, width])
        weights = _turn(self._tensor(f"{own}.self_attn.o_proj"), self._head)
        return self._product(self._quantised(flat), self._writing(weights))

    def _feed_forward(self, stream: str, layer: int) -> str:
        node, own = self._node, f"model.layers.{layer}"
        read, norm = self._normalised(stream), f"{own}.post_attention_layernorm"
        gate, up = (
            self._product(read, self._reading(self._tensor(f"{own}.mlp.{name}_proj"), norm))
            for name in ("gate", "up")
        )
        inner = node("Mul", node("QuickGelu", gate, alpha=1.0, domain="com.microsoft"), up)
        blocks = node("MatMul", node("Reshape", inner, [-1, len(self._inner)]), self._inner)
        turned = node("Reshape", blocks, [-1, self._shape.intermediate_size])
        weights = _turn(self._tensor(f"{own}.mlp.down_proj"), self._inner)
        return self._product(self._quantised(turned), self._writing(weights))

    def _normalised(self, stream: str) -> tuple[str, str]:
        """The norm's own gains are in the weights that read it: they would not survive the turn."""
        ones = np.ones(self._shape.hidden_size, np.float32)
        epsilon = self._shape.rms_norm_eps
        return self._quantised(self._node("RMSNormalization", stream, ones, epsilon=epsilon))

    def _quantised(self, rows: str) -> tuple[str, str]:
        """The rows as bytes around 128, and each row's scale."""
        node = self._node
        highest, lowest = node("ReduceMax", rows, [1]), node("ReduceMin", rows, [1])
        largest = node("Max", highest, node("Neg", lowest), np.float32(1e-12))
        scale = node("Div", largest, np.float32(127))
        unit = node("Mul", rows, node("Reciprocal", scale))
        return node("QuantizeLinear", unit, np.float32(1), np.uint8(128)), scale

    def _product(self, rows: tuple[str, str], weights: _Matrix) -> str:
        # A CPU without VNNI sums two neighbouring products in 16 bits, and clips what overflows.
        # With their weights' sum within a byte nothing can, so every CPU computes the same.
        largest = (np.abs(one).max(axis=1) for one in (weights, weights[:, ::2] + weights[:, 1::2]))
        scales = np.maximum(np.maximum(*largest), 1e-12) / 127
        whole = np.rint(weights / scales[:, None]).astype(np.int8).T
        inputs = (rows[0], whole, np.float32(1), scales, np.uint8(128))
        product = self._node("MatMulIntegerToFloat", *inputs, domain="com.microsoft")
        return self._node("Mul", product, rows[1])

    def _reading(self, weights: _Matrix, norm: str) -> _Matrix:
        return _turn(weights * self._tensor(norm), self._stream)

    def _writing(self, weights: _Matrix) -> _Matrix:
        return _turn(weights.T * self._shape.residual_multiplier, self._stream).T

    def _tensor(self, name: str) -> _Matrix:
        # Opened for each tensor, since an open file keeps all that was read of it in memory.
        with safe_open(self._files[f"{name}.weight"], "numpy") as file:
            return np.asarray(file.get_tensor(f"{name}.weight"), np.float32)


def _rotation(width: int, largest: int) -> _Matrix:
    size = math.gcd(width, largest)
    return np.asarray(hadamard(size) / math.sqrt(size), np.float32)


def _turn(rows: _Matrix, rotation: _Matrix) -> _Matrix:
    """Each row, block by block."""
    return (rows.reshape(-1, len(rotation)) @ rotation).reshape(rows.shape)
