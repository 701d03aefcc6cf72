"""Gets Blender's arrays without a loop in Python, and writes them as they are."""

from typing import Any, BinaryIO

import bpy
import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


def read(collection: Any, name: str, dtype: DTypeLike, width: int = 1) -> Array:
    """A property of every item, a row each. It is only quick if `dtype` is the type that Blender holds."""
    values = np.empty((len(collection), width), dtype)
    collection.foreach_get(name, values.reshape(-1))
    return values


def read_instances(depsgraph: bpy.types.Depsgraph, name: str, dtype: DTypeLike, width: int, count: int) -> Array:
    """The same for the depsgraph's instances, of which there are `count`."""
    instances = depsgraph.object_instances
    values = np.empty((count, width), dtype)
    # In older versions, each foreach_get() leaks all the instances of the first object.
    if bpy.app.version >= (5, 2):
        instances.foreach_get(name, values.reshape(-1))
    elif width == 1:
        values[:, 0] = [getattr(instance, name) for instance in instances]
    else:
        for instance, row in zip(instances, values, strict=True):
            instance.path_resolve(name, False).foreach_get(row)
    return values


class ArrayFile:
    """Arrays of 32-bit numbers, end to end."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.size = 0

    def add(self, values: Array, origin: int = 0) -> list[int]:
        """Returns its first byte, counted from `origin`, and its length in bytes."""
        if values.itemsize != 4:
            values = values.astype(np.float32 if values.dtype.kind == "f" else np.int32)
        start = self.size
        self.size += self._stream.write(np.ascontiguousarray(values).reshape(-1).data)
        return [start - origin, self.size - start]
