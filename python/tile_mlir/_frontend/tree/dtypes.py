"""The types of scalars, and how mixed ones promote."""

import functools
import re
from collections.abc import Callable
from typing import Any, ClassVar, Literal

from tile_mlir._support.places import refuse

Kind = Literal["bool", "int", "uint", "float"]
MAX_LANES = 64
BY_NAME: dict[str, "DType"] = {}


class DType(str):
    """A type, which equals its name. Calling it converts a number."""

    kind: Kind
    bits: int
    # More than 1 for a short vector, whose other fields are those of one lane.
    lanes = 1
    # The MLIR type of a value. Integers have no sign there; the ops on them do.
    mlir: str
    # What a call does to a value and a type. `expressions` supplies it, as the result is its own.
    convert: ClassVar[Callable[[Any, Any], Any]]
    # What a call with no value does. `annotations` supplies it.
    declare: ClassVar[Callable[[Any], Any]]

    @staticmethod
    def define(names: str, kind: Kind, bits: int, mlir: str = "") -> "DType":
        dtype = DType(names.split()[0])
        dtype.kind, dtype.bits, dtype.mlir = kind, bits, mlir or f"i{bits}"
        BY_NAME.update(dict.fromkeys(names.split(), dtype))
        return dtype

    @property
    def element(self) -> "DType":
        """The type of one lane."""
        return self if self.lanes == 1 else BY_NAME[self.rpartition("x")[0]]

    def with_lanes(self, lanes: int) -> "DType":
        return self.element if lanes == 1 else _define_vector(str(self.element), lanes)

    @property
    def stored(self) -> str:
        """The MLIR type of an element in memory."""
        return "i8" if self.kind == "bool" else self.mlir

    @property
    def array_name(self) -> str:
        """What PyTorch and NumPy call it, or the bytes that hold it."""
        return _ARRAY_NAMES.get(self.element, str(self))

    @property
    def bytes(self) -> int:
        return (self.bits * self.lanes + 7) // 8

    @property
    def itemsize(self) -> int:
        return self.bytes

    def is_float4(self) -> bool:
        return self.is_float and self.bits == 4

    is_float4_e2m1fn = is_float4

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_signed(self) -> bool:
        """The tile ops take every integer for signed."""
        return self.kind in ("int", "float")

    @property
    def is_float8(self) -> bool:
        return self.is_float and self.bits == 8

    @property
    def is_narrow_float(self) -> bool:
        """Whether it has no arithmetic, and converts only to and from float32."""
        return self.is_float and self.bits <= 8

    @property
    def is_packed(self) -> bool:
        """Whether two elements share a byte."""
        return self.bits * self.lanes == 4

    @functools.cached_property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest value of a type that is no float."""
        if self.kind == "int":
            return -(1 << self.bits - 1), (1 << self.bits - 1) - 1
        return 0, 1 if self.kind == "bool" else (1 << self.bits) - 1

    def holds(self, low: float, high: float) -> bool:
        return self.limits[0] <= low and high <= self.limits[1]

    def as_torch(self) -> Any:
        import torch

        return getattr(torch, self.array_name)

    def __call__(self, *values: Any) -> Any:
        if self in (ptr, handle) and (not values or isinstance(values[0], str)):
            # `T.ptr("float16")` is an address like any other.
            return self
        if not values:
            return DType.declare(self)
        return DType.convert(values[0] if len(values) == 1 else values, self)

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (str(self),)


boolean = DType.define("bool", "bool", 8, "i1")
int4 = DType.define("int4", "int", 4)
int8 = DType.define("int8", "int", 8)
int16 = DType.define("int16 short", "int", 16)
int32 = DType.define("int32 int", "int", 32)
int64 = DType.define("int64 long", "int", 64)
uint4 = DType.define("uint4", "uint", 4)
uint8 = DType.define("uint8", "uint", 8)
uint16 = DType.define("uint16", "uint", 16)
uint32 = DType.define("uint32 uint", "uint", 32)
uint64 = DType.define("uint64 ulong", "uint", 64)
float16 = DType.define("float16 half", "float", 16, "f16")
bfloat16 = DType.define("bfloat16", "float", 16, "bf16")
float32 = DType.define("float32 float", "float", 32, "f32")
tfloat32 = DType.define("tfloat32", "float", 32, "f32")
float64 = DType.define("float64 double", "float", 64, "f64")
float8_e4m3fn = DType.define("float8_e4m3fn float8_e4m3", "float", 8, "f8E4M3FN")
float8_e5m2 = DType.define("float8_e5m2", "float", 8, "f8E5M2")
float8_e4m3fnuz = DType.define("float8_e4m3fnuz", "float", 8, "f8E4M3FNUZ")
float8_e5m2fnuz = DType.define("float8_e5m2fnuz", "float", 8, "f8E5M2FNUZ")
float8_e8m0fnu = DType.define("float8_e8m0fnu", "float", 8, "f8E8M0FNU")
float4_e2m1fn = DType.define("float4_e2m1fn", "float", 4, "f4E2M1FN")
# It marks a parameter that takes an address. Anywhere else it means int64.
ptr = DType.define("ptr", "int", 64)
BY_NAME["ptr"] = int64
# The same, or a tensor that `T.match_buffer` describes. Anywhere else it means uint64.
handle = DType.define("handle", "uint", 64)
BY_NAME["handle"] = uint64
_ARRAY_NAMES = {
    tfloat32: "float32",
    int4: "int8",
    uint4: "uint8",
    float4_e2m1fn: "float4_e2m1fn_x2",
}


@functools.cache
def _define_vector(element: str, lanes: int) -> DType:
    if not 2 <= lanes <= MAX_LANES:
        raise refuse(f"a vector has 2 to {MAX_LANES} lanes, found {lanes}")
    vector, own = DType(f"{element}x{lanes}"), BY_NAME[element]
    vector.kind, vector.bits, vector.mlir, vector.lanes = own.kind, own.bits, own.mlir, lanes
    return vector


def find_vector_type(name: str) -> DType | None:
    """The type that a name such as `float16x2`, or PyTorch's `float4_e2m1fn_x2`, gives."""
    parts = re.fullmatch(r"(\w+?)_?x(\d+)", name)
    return BY_NAME[parts[1]].with_lanes(int(parts[2])) if parts and parts[1] in BY_NAME else None


def as_dtype(value: Any) -> DType:
    """Takes a name, or a type of Python, NumPy or PyTorch."""
    name = value.__name__ if isinstance(value, type) else str(value).removeprefix("torch.")
    if name not in BY_NAME:
        if vector := find_vector_type(name):
            return vector
        known = ", ".join(dict.fromkeys(BY_NAME.values()))
        raise refuse(f"Tile does not support the type {name!r}; it has {known}")
    return BY_NAME[name]


class _StandsForDType(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, DType)


class DataType(metaclass=_StandsForDType):
    """`T.dtype`, for annotations and `isinstance`. A call is `as_dtype`."""

    def __new__(cls, value: Any) -> Any:
        return as_dtype(value)


def promote(a: DType, b: DType) -> DType:
    """The type in which two operands meet."""
    if (lanes := max(a.lanes, b.lanes)) > 1:
        return promote(a.element, b.element).with_lanes(lanes)
    if a.is_float or b.is_float:
        floats = {
            float32 if t.is_narrow_float or t is tfloat32 else t for t in (a, b) if t.is_float
        }
        return float32 if floats == {float16, bfloat16} else max(floats, key=lambda t: t.bits)
    widest = max(a, b, key=lambda t: (t.kind != "bool", t.bits, t.kind == "uint"))
    # As in C, a signed type meets a narrow unsigned one in int32, which holds both.
    is_mixed = widest.kind == "uint" and "int" in (a.kind, b.kind)
    return int32 if is_mixed and widest.bits < 32 else widest
