"""An LLM server's matrix products. Weights have a row for each output, as in `nn.Linear`."""

# mypy: ignore-errors

from kernels import BY_ROWS

import tile_mlir.language as T


def expert_gemm(experts, N, K, choices, block_M, block_N, block_K, stages, threads):
    """A mixture of experts. Slot s, a choice of token s // `choices`, gets its expert's product
    times `Gates[s]`.

    A row of `Slots` lists slots of one expert, which `Owners` names, and is padded with -1.
    """
    M, slots, groups = T.dynamic("M"), T.dynamic("slots"), T.dynamic("groups")

    @T.prim_func
    def main(
        X: T.Tensor((M, K), T.bfloat16),
        W: T.Tensor((experts, N, K), T.bfloat16),
        Slots: T.Tensor((groups, block_M), T.int32),
        Owners: T.Tensor((groups,), T.int32),
        Gates: T.Tensor((slots,), T.float32),
        Y: T.Tensor((slots, N), T.bfloat16),
    ):
        with T.Kernel(N // block_N, groups, threads=threads) as (bx, by):
            x = T.alloc_shared((block_M, block_K), T.bfloat16)
            w = T.alloc_shared((block_N, block_K), T.bfloat16)
            total = T.alloc_fragment((block_M, block_N), T.float32)
            expert = Owners[by]
            T.clear(total)
            for k in T.Pipelined(K // block_K, num_stages=stages):
                for i, j in T.Parallel(block_M, block_K):
                    slot = Slots[by, i]
                    x[i, j] = T.if_then_else(slot >= 0, X[slot // choices, k * block_K + j], 0)
                T.copy(W[expert, bx * block_N, k * block_K], w)
                T.gemm(x, w, total, transpose_B=True)
            for i, j in T.Parallel(block_M, block_N):
                slot = Slots[by, i]
                if slot >= 0:
                    Y[slot, bx * block_N + j] = total[i, j] * Gates[slot]

    return main


def block_scaled_gemm(N, K, block_M, stages, threads):
    """Y = X @ W^T in 8-bit floats, with a scale for each 1x128 of X and each 128x128 of W."""
    M = T.dynamic("M")
    side = 128

    @T.prim_func
    def main(
        X: T.Tensor((M, K), T.float8_e4m3fn),
        W: T.Tensor((N, K), T.float8_e4m3fn),
        XScales: T.Tensor((M, K // side), T.float32),
        WScales: T.Tensor((N // side, K // side), T.float32),
        Y: T.Tensor((M, N), T.bfloat16),
    ):
        with T.Kernel(N // side, T.ceildiv(M, block_M), threads=threads) as (bx, by):
            x = T.alloc_shared((block_M, side), T.float8_e4m3fn)
            w = T.alloc_shared((side, side), T.float8_e4m3fn)
            scales = T.alloc_fragment((block_M,), T.float32)
            part = T.alloc_fragment((block_M, side), T.float32)
            total = T.alloc_fragment((block_M, side), T.float32)
            T.clear(total)
            for k in T.Pipelined(K // side, num_stages=stages):
                T.copy(X[by * block_M, k * side], x)
                T.copy(W[bx * side, k * side], w)
                for i in T.Parallel(block_M):
                    scales[i] = XScales[by * block_M + i, k] * WScales[bx, k]
                T.gemm(x, w, part, transpose_B=True, clear_accum=True, policy=BY_ROWS)
                for i, j in T.Parallel(block_M, side):
                    total[i, j] += part[i, j] * scales[i]
            T.copy(total, Y[by * block_M, bx * side])

    return main


def _from_bits(bits):
    return T.reinterpret(T.cast(bits, T.uint16), T.bfloat16)


def _decode_e2m1(code):
    """The magnitudes 0 and 1 mean 0 and 0.5. The others are normal, and only need bf16's bias."""
    half = 0x3F00
    magnitude = code & 7
    bits = T.if_then_else(magnitude < 2, magnitude * half, (magnitude << 6) + half)
    return _from_bits(bits | (code & 8) << 12)


def mxfp4_gemm(M, N, K, block_N, block_K, stages, threads):
    """Y = X @ W^T. A byte holds two e2m1 weights, and 32 in a row share an e8m0 scale."""

    @T.prim_func
    def main(
        X: T.Tensor((M, K), T.bfloat16),
        W: T.Tensor((N, K // 2), T.uint8),
        Exponents: T.Tensor((N, K // 32), T.uint8),
        Y: T.Tensor((M, N), T.bfloat16),
    ):
        with T.Kernel(N // block_N, threads=threads) as bx:
            x = T.alloc_shared((M, block_K), T.bfloat16)
            packed = T.alloc_shared((block_N, block_K // 2), T.uint8)
            exponents = T.alloc_shared((block_N, block_K // 32), T.uint8)
            weights = T.alloc_fragment((block_N, block_K), T.bfloat16)
            total = T.alloc_fragment((block_N, M), T.float32)
            T.clear(total)
            for k in T.Pipelined(K // block_K, num_stages=stages):
                T.copy(W[bx * block_N, k * (block_K // 2)], packed)
                T.copy(Exponents[bx * block_N, k * (block_K // 32)], exponents)
                T.copy(X[0, k * block_K], x)
                for i, j in T.Parallel(block_N, block_K):
                    code = T.cast(packed[i, j // 2], T.int32) >> j % 2 * 4
                    scale = _from_bits(T.cast(exponents[i, j // 32], T.int32) << 7)
                    weights[i, j] = _decode_e2m1(code) * scale
                T.gemm(weights, x, total, transpose_B=True, policy=BY_ROWS)
            for i, j in T.Parallel(block_N, M):
                Y[j, bx * block_N + i] = total[i, j]

    return main


def gemv(N, K, block_N, block_K, threads):
    """Y = W @ X, for one token."""

    @T.prim_func
    def main(
        W: T.Tensor((N, K), T.bfloat16),
        X: T.Tensor((K,), T.bfloat16),
        Y: T.Tensor((N,), T.bfloat16),
    ):
        with T.Kernel(T.ceildiv(N, block_N), threads=threads) as bx:
            terms = T.alloc_fragment((block_N, block_K), T.float32)
            total = T.alloc_fragment((block_N,), T.float32)
            T.clear(terms)
            for k in T.serial(K // block_K):
                for i, j in T.Parallel(block_N, block_K):
                    at = k * block_K + j
                    terms[i, j] += T.cast(W[bx * block_N + i, at], T.float32) * X[at]
            T.reduce_sum(terms, total, dim=1)
            T.copy(total, Y[bx * block_N])

    return main


def swiglu_gemm(N, K, block_M, block_N, block_K, stages, threads):
    """Y = silu(X @ Gate^T) * (X @ Up^T)."""
    M = T.dynamic("M")

    @T.prim_func
    def main(
        X: T.Tensor((M, K), T.bfloat16),
        Gate: T.Tensor((N, K), T.bfloat16),
        Up: T.Tensor((N, K), T.bfloat16),
        Y: T.Tensor((M, N), T.bfloat16),
    ):
        with T.Kernel(N // block_N, T.ceildiv(M, block_M), threads=threads) as (bx, by):
            x = T.alloc_shared((block_M, block_K), T.bfloat16)
            gate = T.alloc_shared((block_N, block_K), T.bfloat16)
            up = T.alloc_shared((block_N, block_K), T.bfloat16)
            gated = T.alloc_fragment((block_M, block_N), T.float32)
            out = T.alloc_fragment((block_M, block_N), T.float32)
            T.clear(gated)
            T.clear(out)
            for k in T.Pipelined(K // block_K, num_stages=stages):
                T.copy(X[by * block_M, k * block_K], x)
                T.copy(Gate[bx * block_N, k * block_K], gate)
                T.copy(Up[bx * block_N, k * block_K], up)
                T.gemm(x, gate, gated, transpose_B=True)
                T.gemm(x, up, out, transpose_B=True)
            for i, j in T.Parallel(block_M, block_N):
                out[i, j] *= gated[i, j] * T.sigmoid(gated[i, j])
            T.copy(out, Y[by * block_M, bx * block_N])

    return main
