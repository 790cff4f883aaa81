"""From a model's name to a file that an engine can run: found, downloaded or prepared, once."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from council.errors import ConfigError, listed
from council.files import make_folder
from council.hashing import digest
from council.progress import Progress

DEFAULT_MODEL = "ibm-granite/granite-3.3-2b-instruct"
DEFAULT_CONTEXT = 8192
# Raise it with any change to the graph, so that checkpoints are prepared again.
_GRAPH_VERSION = 2
_CHECKPOINT_FILES = re.compile(
    r"[^/]+\.safetensors|(config|tokenizer|tokenizer_config)\.json|chat_template\.jinja"
)
_PREFERRED_QUANTISATIONS = ("q4_k_m", "q4_0", "q5_k_m", "q8_0")
_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+)(:(?P<quantisation>[\w.-]+))?")


def file_for(model: str, cache: Path, progress: Progress) -> Path:
    """`model` is a GGUF file, a checkpoint folder, or OWNER/NAME[:QUANTISATION] on the hub.

    A checkpoint gives its ONNX graph, and anything else a GGUF file.
    """
    path = Path(model).expanduser()
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise ConfigError(f"{path} is not a GGUF file. Pass one, or a hub repository.")
        return path.absolute()
    local = (path / "config.json").is_file()
    on_hub = _HUB_NAME.fullmatch(model)
    if not local and (not on_hub or on_hub["repository"].endswith(".gguf")):
        raise ConfigError(
            f"There is no model {model!r}. With no --endpoint, --model is a checkpoint's folder, a "
            "GGUF file, or a hub repository such as HuggingFaceTB/SmolLM2-360M-Instruct."
        )
    prepared = graph_file(model, cache)
    make_folder(prepared.parent)
    with FileLock(prepared.with_suffix(".lock")):
        if not prepared.exists():
            source = path if local or not on_hub else _download(progress, **on_hub.groupdict())
            if source.is_file():
                return source
            from council.engines.graph import write_graph

            write_graph(source, prepared, model, partial(progress.step, "Preparing the model"))
    return prepared


def identity_of(file: Path) -> str:
    """Two fine-tunes of one model have the same size, and differ all through their weights."""
    size = file.stat().st_size
    with file.open("rb") as weights:
        pieces = [
            weights.seek(size * eighth // 8) and weights.read(4096).hex() for eighth in range(1, 8)
        ]
    return digest("embedded", size, pieces)


def graph_file(model: str, cache: Path) -> Path:
    """Where a checkpoint's graph is kept. A folder that changes gets a new one."""
    files = sorted(Path(model).expanduser().absolute().glob("*.*"))
    version = digest(model, _GRAPH_VERSION, [(file, file.stat().st_mtime) for file in files])
    return cache / "models" / f"{re.sub(r'[^A-Za-z0-9.]+', '-', model)[-80:]}-{version[:8]}.onnx"


def _download(progress: Progress, repository: str, quantisation: str | None) -> Path:
    """The repository's GGUF file, or else the folder of its checkpoint."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import logging, tqdm

    from council.engines.checkpoint import Architecture

    class Bar(tqdm):
        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(disable=True)  # type: ignore[no-untyped-call]
            self.size, self.received = total or 0, initial

        def update(self, n: float | None = 1) -> None:
            self.received += int(n or 0)
            if self.size > 10_000_000:
                progress.step(f"Downloading {self.size / 1e9:.1f} GB", self.received, self.size)

    def fetch(file: str) -> Path:
        return Path(hf_hub_download(repository, file, tqdm_class=Bar))

    logging.set_verbosity_error()
    try:
        files = _list_files(repository)
        if builds := [file for file in files if file.endswith(".gguf") and "mmproj" not in file]:
            return next(iter([fetch(file) for file in _choose(builds, repository, quantisation)]))
        config = fetch("config.json")
        Architecture.read(config, repository)
        progress.note(f"Fetching {repository} from Hugging Face. This happens once.")
        for file in filter(_CHECKPOINT_FILES.fullmatch, files):
            fetch(file)
    except ConfigError:
        raise
    except Exception as error:  # The hub's client raises its HTTP library's errors, and its own.
        cause = next((line for line in str(error).splitlines() if line), type(error).__name__)
        raise ConfigError(
            f"Cannot download the model {repository} from Hugging Face: {cause.rstrip('.')}. Check "
            "its name and the network, set HF_TOKEN for a gated model, or pass a GGUF file."
        ) from None
    return config.parent


def _list_files(repository: str) -> list[str]:
    """As the hub lists them, or as already downloaded when it cannot be reached."""
    from huggingface_hub import constants, model_info

    snapshots = (
        Path(constants.HF_HUB_CACHE) / f"models--{repository.replace('/', '--')}" / "snapshots"
    )
    try:
        return [file.rfilename for file in model_info(repository, timeout=30).siblings or ()]
    except Exception:
        files = {
            "/".join(file.relative_to(snapshots).parts[1:]) for file in snapshots.glob("*/**/*")
        }
        if any(file.endswith((".gguf", ".safetensors")) for file in files):
            return sorted(files)
        raise


def _choose(builds: list[str], repository: str, quantisation: str | None) -> list[str]:
    """One build's files, first part first."""
    for wanted in [quantisation.lower()] if quantisation else _PREFERRED_QUANTISATIONS:
        pattern = rf"(.*[-._/])?{re.escape(wanted)}(-\d+-of-\d+)?(\.gguf)?"
        if files := sorted(file for file in builds if re.fullmatch(pattern, file.lower())):
            return [file for file in files if "-of-" in file] or files[:1]
    if len(builds) == 1 and not quantisation:
        return builds
    raise ConfigError(
        f"Cannot tell which build of {repository} to use. Pass {repository}:QUANTISATION, "
        f"for one of: {listed(builds)}."
    )
