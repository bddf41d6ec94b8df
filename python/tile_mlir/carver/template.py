"""Problems that the model can rank tiles for."""

import functools
import json
import numbers
from dataclasses import dataclass, field
from typing import Any

from tile_mlir._frontend.tracing.functions import PrimFunc
from tile_mlir._frontend.tree.dtypes import as_dtype
from tile_mlir._runtime import tuner_api
from tile_mlir._support.names import find_name
from tile_mlir._support.places import refuse
from tile_mlir.carver._matmul import trace_matmul
from tile_mlir.carver.arch import TileDevice, auto_infer_current_arch
from tile_mlir.carver.roller import Hint, NoRasterization, Rasterization2DRow

__all__ = ["MatmulTemplate"]
__getattr__ = functools.partial(find_name, "tilelang.carver.template")

_MAX_SIZE = 2**31 - 1


@dataclass
class MatmulTemplate:
    """C = A B. A is M x K and B is K x N, unless they are transposed."""

    M: int
    N: int
    K: int
    trans_A: bool = False  # noqa: N815 (TileLang's name)
    trans_B: bool = True  # noqa: N815
    in_dtype: Any = "float16"
    out_dtype: Any = "float16"
    accum_dtype: Any = "float16"
    with_bias: bool = False
    arch: TileDevice = field(default_factory=auto_infer_current_arch, init=False)

    def __post_init__(self) -> None:
        for name in "MNK":
            size = getattr(self, name)
            if not (isinstance(size, numbers.Integral) and 0 < int(size) <= _MAX_SIZE):
                raise refuse(f"{name} must be a whole number from 1 to {_MAX_SIZE}, found {size}")
        factor = as_dtype(self.in_dtype)
        if not (factor == "int8" or (factor.is_float and factor.bits <= 32)):
            raise refuse(f"a gemm multiplies int8 or floats of up to 32 bits, not {factor}")

    def with_arch(self, arch: TileDevice | str) -> "MatmulTemplate":
        self.arch = arch if isinstance(arch, TileDevice) else TileDevice(arch)
        return self

    def recommend_hints(self, topk: int = 10) -> list[Hint]:
        """At most `topk`, the fastest first."""
        if topk < 1:
            raise refuse(f"'topk' must be 1 or more, found {topk}")
        factor = as_dtype(self.in_dtype)
        ranked = tuner_api.rank_tiles(
            self.arch.name.encode(),
            *map(int, (self.M, self.N, self.K)),
            factor.stored.encode(),
            8 * factor.bytes,
            8 * as_dtype(self.out_dtype).bytes,
            self.trans_B and not self.trans_A,
        )
        return [
            Hint(
                tile["block"],
                tile["warp"],
                [tile["step"]],
                tile["stages"],
                Rasterization2DRow(tile["panel"]) if tile["panel"] else NoRasterization,
                tile["threads"],
                1000 * tile["seconds"],
            )
            for tile in json.loads(ranked)[:topk]
        ]

    def equivalent_function(self) -> PrimFunc:
        """It takes A, B, a bias along N if there is one, and C, and has the first hint's tile."""
        return trace_matmul(self, self.recommend_hints(1)[0])
