"""Arrays as members of a pydantic model, which are stored as plain JSON."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator
from scipy.sparse import csr_array

Floats = NDArray[np.floating[Any]]


def _listed(array: Floats) -> Any:
    return np.round(array.astype(float), 6).tolist()


def _sparse(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    parts = (np.asarray(given["data"], np.float32), given["indices"], given["indptr"])
    return csr_array(parts, shape=given["shape"])


def _parts(matrix: Any) -> dict[str, Any]:
    places = {name: getattr(matrix, name).tolist() for name in ("indices", "indptr")}
    return {"shape": matrix.shape, "data": _listed(matrix.data), **places}


Dense = Annotated[
    Floats, PlainValidator(lambda given: np.asarray(given, np.float32)), PlainSerializer(_listed)
]
Sparse = Annotated[Any, PlainValidator(_sparse), PlainSerializer(_parts)]
