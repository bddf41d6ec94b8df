"""One tensor-core instruction and the loads for it, on the local arrays of a warp's lanes."""

import math
import re
from typing import Any

from tile_mlir._frontend.tracing.allocations import view
from tile_mlir._frontend.tracing.trace import current_launch, pin, record
from tile_mlir._frontend.tree.bits import regroup_bits
from tile_mlir._frontend.tree.buffers import Buffer, Element, Space, find_offset
from tile_mlir._frontend.tree.dtypes import DType, as_dtype, float32, int32, uint16
from tile_mlir._frontend.tree.expressions import Expr, Var, as_integer, cast, join_lanes
from tile_mlir._frontend.tree.integers import as_constant
from tile_mlir._frontend.tree.statements import Op
from tile_mlir._support.places import refuse, refuse_keywords
from tile_mlir.language._pointers import address_of
from tile_mlir.language._warps import shfl_sync

_PTX_NAMES = {"fp16": "float16", "bf16": "bfloat16", "fp32": "float32", "tf32": "tfloat32"}
_PTX_NAMES |= {"e4m3": "float8_e4m3fn", "e5m2": "float8_e5m2", "s8": "int8", "s32": "int32"}
_FACTORS = ("float16", "bfloat16", "float32", "tfloat32", "float8_e4m3fn", "float8_e5m2", "int8")
_TEXT = "({0}, {1}, {2}, {3}) ({4}, {5}) ({6}, {7}, {8}, {9}) : {6.type}"


def _list_elements(array: Any, first: Any, count: int, dtype: DType) -> list[Element]:
    if not isinstance(array, Buffer) or array.space != "local" or len(array.shape) != 1:
        raise refuse(f"T.ptx_mma needs local arrays of one dimension, found {array!r}")
    if array.dtype.mlir != dtype.mlir:
        raise refuse(f"T.ptx_mma is told of {dtype}, but {array} holds {array.dtype}")
    start = pin(as_integer(first))
    return [Element(array, [start + offset]) for offset in range(count)]


def _read_words(array: Any, first: Any, count: int, dtype: DType) -> list[Expr]:
    each = 32 // dtype.bits
    elements = _list_elements(array, first, count * each, dtype)
    starts = range(0, len(elements), each)
    return [regroup_bits(join_lanes(elements[at : at + each]), int32) for at in starts]


def ptx_mma(
    dtype: Any,
    shape: str,
    A_layout: str,
    B_layout: str,
    A_dtype: str,
    B_dtype: str,
    C_dtype: str,
    multiplicand_a: Any,
    a_index: Any,
    multiplicand_b: Any,
    b_index: Any,
    accumulator: Any,
    c_index: Any,
    saturate: Any,
    operator: Any = None,
) -> None:
    """PTX's `mma.sync` of 16 x 8 elements, with 16 or 32 bytes of K."""
    current_launch("T.ptx_mma")
    refuse_keywords("T.ptx_mma", saturate=bool(saturate), operator=operator)
    factor, other, total = (as_dtype(_PTX_NAMES.get(n, n)) for n in (A_dtype, B_dtype, C_dtype))
    if factor != other or factor not in _FACTORS:
        raise refuse(f"both operands must be one of {', '.join(_FACTORS)}; found {factor}, {other}")
    match = re.fullmatch(r"m16n8k(\d+)", shape)
    k_bytes = int(match[1]) * factor.bytes if match else 0
    if k_bytes not in (16, 32) or (A_layout, B_layout) != ("row", "col"):
        raise refuse(
            f"Tile has m16n8k{16 // factor.bytes} and m16n8k{32 // factor.bytes} of {factor}, by "
            f"'row' and 'col'; found {shape}, by {A_layout!r} and {B_layout!r}"
        )
    # The upper half of K is zero in the short form.
    halves, zeros = k_bytes // 16, [as_integer(0)] * (2 - k_bytes // 16)
    a = _read_words(multiplicand_a, a_index, 2 * halves, factor) + zeros * 2
    b = _read_words(multiplicand_b, b_index, halves, factor) + zeros
    sums, wide = (
        _list_elements(accumulator, c_index, 4, total),
        float32 if total.is_float else int32,
    )
    results = [Var("sum", wide) for _ in sums]
    name = "tf32" if factor.bits == 32 else factor.mlir
    record(Op(f"tile.mma_sync {name} {_TEXT}", [*a, *b, *(cast(s, wide) for s in sums)], results))
    for element, result in zip(sums, results, strict=True):
        element.store(result)


def _as_halves(pointer: Any, space: Space) -> tuple[Buffer, Expr]:
    """The array as a line of 16-bit integers, and the place in it that the pointer names."""
    first = address_of(pointer).element
    array, bits = first.buffer, first.dtype.bits * first.dtype.lanes
    if array.space != space:
        raise refuse(f"T.ptx_ldmatrix needs {space} memory here, found the {array.space} {array}")
    line = view(array, [math.prod(array.shape) * bits // 16], uint16)
    offset = find_offset(first)
    return line, offset * (bits // 16) if bits >= 16 else offset // (16 // bits)


def ptx_ldmatrix(trans: Any, num: Any, src_access_ptr: Any, dst_access_ptr: Any) -> None:
    """PTX's `ldmatrix`. Lane `8 * m + r` points to row `r` of matrix `m`, of 8 x 8 x 16 bits."""
    lane = current_launch("T.ptx_ldmatrix").thread % 32
    if (count := as_constant(num, "the number of matrices")) not in (1, 2, 4):
        raise refuse(f"T.ptx_ldmatrix loads 1, 2 or 4 matrices, found {count}")
    tile, own_row = _as_halves(src_access_ptr, "shared")
    registers, start = _as_halves(dst_access_ptr, "local")
    for matrix in range(count):
        if trans:
            rows = [shfl_sync(own_row, 8 * matrix + lane % 4 * 2 + n) for n in range(2)]
            places = [row + lane // 4 for row in rows]
        else:
            row = shfl_sync(own_row, 8 * matrix + lane // 4)
            places = [row + lane % 4 * 2 + n for n in range(2)]
        for n, place in enumerate(places):
            registers[start + 2 * matrix + n] = tile[place]
