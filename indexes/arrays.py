"""Named arrays in one file, which loads with a single read and keeps nothing open."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def pack(arrays: Mapping[str, Array]) -> bytes:
    return msgspec.msgpack.encode(
        {name: (array.dtype.str, array.shape, array.tobytes()) for name, array in arrays.items()}
    )


def unpack(data: bytes) -> dict[str, Array]:
    """The arrays are read-only. Raises ValueError if the data is damaged."""
    stored = msgspec.msgpack.decode(data, type=dict[str, tuple[str, tuple[int, ...], bytes]])
    return {
        name: np.frombuffer(content, kind).reshape(shape)
        for name, (kind, shape, content) in stored.items()
    }


def highest(scores: Array, count: int) -> Array:
    """The indices of the highest scores, highest first."""
    top = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    return top[np.lexsort((top, -scores[top]))]
