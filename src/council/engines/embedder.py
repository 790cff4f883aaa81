"""A small sentence-embedding model on ONNX Runtime."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from council.engines.onnx_runtime import onnxruntime
from council.engines.weights import identity_of
from council.errors import ConfigError

_GRAPH, _TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
_MOST_TOKENS = 128


class Embedder:
    """Turns a text into a unit vector, so that texts of like meaning lie close."""

    def __init__(self, model: str) -> None:
        """`model` is a hub repository or a folder."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Texts are short, and a scan has use for the other cores.
        try:
            graph = _file(model, _GRAPH)
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(_file(model, _TOKENIZER)))
        except Exception as error:  # None of these libraries has a base for its errors.
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise ConfigError(
                f"Cannot load the embedding model {model}: {cause}. Check the network, or set "
                f"embedding_model to a folder with {_GRAPH} and {_TOKENIZER}."
            ) from None
        self.identity = identity_of(graph)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One at a time, since a quantised model's output depends on the rest of its batch."""
        return np.array(list(map(self._embed, texts)), np.float32)

    def _embed(self, text: str) -> NDArray[np.float32]:
        tokens = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": tokens, "attention_mask": np.ones_like(tokens)}
        inputs = {
            one.name: given.get(one.name, np.zeros_like(tokens))
            for one in self._session.get_inputs()
        }
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))


def _file(model: str, name: str) -> Path:
    if (folder := Path(model).expanduser()).is_dir():
        return folder / name
    from huggingface_hub import hf_hub_download

    with suppress(FileNotFoundError):  # Once it is here, a scan never waits for the hub.
        return Path(hf_hub_download(model, name, local_files_only=True))
    return Path(hf_hub_download(model, name))
