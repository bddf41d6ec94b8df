"""The kernel that the model's tiles are for."""

from typing import Any

import tile_mlir.language as language
from tile_mlir._frontend.tracing.functions import PrimFunc, prim_func
from tile_mlir.carver.roller import Hint

# A type checker cannot follow the calls that annotate a kernel.
T: Any = language


def trace_matmul(problem: Any, hint: Hint) -> PrimFunc:
    def orient(rows: Any, columns: Any, is_transposed: bool) -> tuple[Any, Any]:
        return (columns, rows) if is_transposed else (rows, columns)

    block_m, block_n, block_k = *hint.block, *hint.rstep
    trans_a, trans_b = problem.trans_A, problem.trans_B
    panel = getattr(hint.rasterization_plan, "panel_width", 0)
    left: Any = T.Tensor(orient(problem.M, problem.K, trans_a), problem.in_dtype)
    right: Any = T.Tensor(orient(problem.K, problem.N, trans_b), problem.in_dtype)
    row: Any = T.Tensor((problem.N,), problem.accum_dtype)
    result: Any = T.Tensor((problem.M, problem.N), problem.out_dtype)

    def multiply(a: Any, b: Any, bias: Any, c: Any) -> None:
        grid = T.ceildiv(problem.N, block_n), T.ceildiv(problem.M, block_m)
        with T.Kernel(*grid, threads=hint.threads) as (bx, by):
            a_tile = T.alloc_shared(orient(block_m, block_k, trans_a), problem.in_dtype)
            b_tile = T.alloc_shared(orient(block_k, block_n, trans_b), problem.in_dtype)
            total = T.alloc_fragment((block_m, block_n), problem.accum_dtype)
            T.use_swizzle(max(panel, 1), enable=panel > 0)
            T.clear(total)
            for k in T.Pipelined(T.ceildiv(problem.K, block_k), num_stages=hint.pipeline_stage):
                T.copy(a[orient(by * block_m, k * block_k, trans_a)], a_tile)
                T.copy(b[orient(k * block_k, bx * block_n, trans_b)], b_tile)
                T.gemm(a_tile, b_tile, total, trans_a, trans_b)
            if bias is not None:
                for i, j in T.Parallel(block_m, block_n):
                    total[i, j] += bias[bx * block_n + j]
            T.copy(total, c[by * block_m, bx * block_n])

    body = T.macro(multiply)

    def matmul(a: left, b: right, c: result) -> None:
        body(a, b, None, c)

    def matmul_bias(a: left, b: right, bias: row, c: result) -> None:
        body(a, b, bias, c)

    return prim_func(matmul_bias if problem.with_bias else matmul)
