"""Element types, and the scalars, tiles and tensors that hold them."""

import math
from dataclasses import dataclass

import ml_dtypes
import numpy as np

DTYPES = {
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
}
INTEGERS = ["i8", "i16", "i32", "i64"]
# To pick from, so the common ones are repeated. Nothing computes in 8-bit floats.
COMPUTABLE = [*INTEGERS, "i32", "bf16", *["f16", "f32"] * 3]
STORABLE = [*COMPUTABLE, "f8E4M3FN", "f8E5M2"]


def width(type_):
    """In bytes."""
    return np.dtype(DTYPES[type_]).itemsize


def literal(number, type_):
    return f"{number if type_ in INTEGERS else float(number)} : {type_}"


@dataclass(eq=False)
class Value:
    name: str
    type: str
    # "scalar", "tensor", "shared", "fragment" or "local".
    space: str = "scalar"
    shape: tuple = ()
    # Of a slice or a view.
    source: "Value | None" = None
    layout: str = ""
    # The dimensions that the type gives as "?".
    hidden: tuple = ()

    def __str__(self):
        return self.name

    @property
    def root(self):
        return self.source.root if self.source else self

    @property
    def size(self):
        return math.prod(self.shape)

    @property
    def bytes(self):
        return self.size * width(self.type)

    @property
    def mlir(self):
        extents = ["?" if dim in self.hidden else str(n) for dim, n in enumerate(self.shape)]
        body = "x".join([*extents, self.type]) + (self.layout and f", {self.layout}")
        return f"memref<{body}>" if self.space == "tensor" else f"!tile.{self.space}<{body}>"

    def at(self, indices):
        return f"{self}[{', '.join(map(str, indices))}]"
