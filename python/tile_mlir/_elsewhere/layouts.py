"""What kernels without an emitter take from `tilelang.cuda.intrinsics`."""

import functools
from typing import Any

from tile_mlir._frontend.tree.dtypes import BY_NAME, as_dtype
from tile_mlir._support.names import find_name
from tile_mlir._support.places import refuse
from tile_mlir.layout import get_swizzle_layout, make_mma_swizzle_layout

__all__ = [
    "GROUP_CONFIG",
    "get_e_factor",
    "get_e_replicate_factor",
    "get_swizzle_layout",
    "make_mma_swizzle_layout",
]
__getattr__ = functools.partial(find_name, "tilelang.cuda.intrinsics")

# For each type of a sparse operand, the elements that a group keeps, and the group's size.
GROUP_CONFIG = {BY_NAME["float32"]: (1, 2)} | {
    BY_NAME[name]: (2, 4)
    for name in ("float16", "bfloat16", "int8", "uint8", "float8_e4m3", "float8_e5m2")
}
# Two positions of two bits each.
_METADATA_BITS_PER_GROUP = 4


def get_e_factor(a_dtype: Any, meta_dtype: Any) -> int:
    """How many elements of the dense operand one element of the metadata describes."""
    if as_dtype(a_dtype) not in GROUP_CONFIG:
        raise refuse(f"a sparse operand must hold {', '.join(GROUP_CONFIG)}, found {a_dtype}")
    groups = as_dtype(meta_dtype).bits // _METADATA_BITS_PER_GROUP
    return groups * GROUP_CONFIG[as_dtype(a_dtype)][1]


def get_e_replicate_factor(a_dtype: Any) -> int:
    """How many threads of `mma.sp` hold the same metadata."""
    return 2 if as_dtype(a_dtype).bits > 8 else 1
