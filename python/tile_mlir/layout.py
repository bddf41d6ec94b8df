"""Layouts, and the usual ones by name. The compiler chooses the swizzles of shared tiles."""

import enum
import functools
import math
from collections.abc import Callable
from typing import Any

from tile_mlir._frontend.tree.buffers import as_region
from tile_mlir._frontend.tree.dtypes import as_dtype
from tile_mlir._frontend.tree.layouts import Fragment, Layout
from tile_mlir._support.names import find_name
from tile_mlir._support.places import refuse

__all__ = [
    "Fragment",
    "Layout",
    "PartialFragment",
    "SwizzleMode",
    "get_swizzle_layout",
    "make_full_bank_swizzled_layout",
    "make_fully_replicated_layout_fragment",
    "make_fully_replicated_partial_fragment",
    "make_gemm_fragment_8x8",
    "make_gemm_fragment_8x8_transposed",
    "make_half_bank_swizzled_layout",
    "make_linear_layout",
    "make_mma_swizzle_layout",
    "make_quarter_bank_swizzled_layout",
    "make_swizzled_layout",
    "make_volta_swizzled_layout",
    "make_wgmma_swizzled_layout",
]
__getattr__ = functools.partial(find_name, "tilelang.layout")

# A swizzle permutes chunks of 16 bytes, and repeats after a line of 128.
_CHUNK_BYTES = 16
_LINE_BYTES = 128


class SwizzleMode(enum.IntEnum):
    NONE = 0
    SWIZZLE_32B = 1
    SWIZZLE_64B = 2
    SWIZZLE_128B = 3

    def is_none(self) -> bool:
        return self is SwizzleMode.NONE

    def is_swizzle_32b(self) -> bool:
        return self is SwizzleMode.SWIZZLE_32B

    def is_swizzle_64b(self) -> bool:
        return self is SwizzleMode.SWIZZLE_64B

    def is_swizzle_128b(self) -> bool:
        return self is SwizzleMode.SWIZZLE_128B


class PartialFragment(Fragment):
    """For a reducer, where it is a hint."""

    def __init__(
        self,
        shape: Any,
        forward_fn: Callable[..., Any] | None = None,
        forward_thread_fn: Callable[..., Any] | None = None,
        replicate: int = 1,
        forward_index_fn: Callable[..., Any] | None = None,
        combine: int | None = None,
    ) -> None:
        if combine is not None and (combine < 1 or replicate % combine):
            raise refuse(f"'combine' must divide the {replicate} replicas, found {combine}")
        super().__init__(shape, forward_fn, forward_thread_fn, replicate, forward_index_fn)
        self.combine_size = combine or replicate


def _get_shape(buffer: Any) -> Any:
    return as_region(buffer).buffer.shape


def make_linear_layout(buffer: Any) -> Layout:
    return Layout(_get_shape(buffer), lambda *indices: indices)


def make_swizzled_layout(buffer: Any, k_major: bool = True, allow_pad: bool = True) -> Layout:
    return Layout(_get_shape(buffer), None)


def make_wgmma_swizzled_layout(
    buffer: Any, continuity: int | None = None, k_major: bool = True
) -> Layout:
    return make_swizzled_layout(buffer)


def make_volta_swizzled_layout(buffer: Any, is_a: bool = True, k_inner: bool = True) -> Layout:
    return make_swizzled_layout(buffer)


def make_full_bank_swizzled_layout(buffer: Any) -> Layout:
    return make_swizzled_layout(buffer)


make_half_bank_swizzled_layout = make_quarter_bank_swizzled_layout = make_full_bank_swizzled_layout


def make_mma_swizzle_layout(shared_buf: Any, is_smooth: bool = False) -> Layout:
    return make_linear_layout(shared_buf) if is_smooth else make_swizzled_layout(shared_buf)


def get_swizzle_layout(
    row_idx: Any, col_idx: Any, row_size: int, dtype: Any, swizzle_bytes: int | None = None
) -> tuple[Any, Any, Any]:
    """An element's panel of `swizzle_bytes`, its row, and its swizzled column in the panel."""
    bits = as_dtype(dtype).bits
    if row_size * bits % (16 * _CHUNK_BYTES):
        raise refuse(f"a swizzled row needs a multiple of 32 bytes, found {row_size * bits / 8:g}")
    span = int(swizzle_bytes or min(_LINE_BYTES, row_size * bits // 8))
    width, chunk = span * 8 // bits, _CHUNK_BYTES * 8 // bits
    line = row_idx % 8 // (_LINE_BYTES // span)
    return col_idx // width, row_idx, (col_idx % width // chunk ^ line) * chunk + col_idx % chunk


def make_gemm_fragment_8x8() -> Fragment:
    """As `ldmatrix` leaves a matrix: four lanes to a row, with two neighbours each."""
    return Fragment((8, 8), lambda row, column: (4 * row + column // 2, column % 2))


def make_gemm_fragment_8x8_transposed() -> Fragment:
    return Fragment((8, 8), lambda row, column: (4 * column + row // 2, row % 2))


def _replicate_fully(kind: type[Fragment], shape: Any, threads: int) -> Fragment:
    def find_offset(*indices: Any) -> Any:
        return sum(each * math.prod(shape[dim + 1 :]) for dim, each in enumerate(indices))

    return kind(shape, None, lambda *at: at[-1] if threads > 1 else 0, threads, find_offset)


def make_fully_replicated_layout_fragment(buffer: Any, threads: int) -> Fragment:
    return _replicate_fully(Fragment, _get_shape(buffer), threads)


def make_fully_replicated_partial_fragment(shape: Any, thread_extent: int) -> Fragment:
    return _replicate_fully(PartialFragment, shape, thread_extent)
