"""Y = X / sqrt(mean(X^2) + epsilon) * W, row by row, and its gradients."""

import numpy as np

import tile_mlir as tilelang
import tile_mlir.language as T


@T.macro
def load_rows(X, first, rows, epsilon):
    """Gives the rows in f32, and the factor that normalises each."""
    N = X.shape[1]
    x = T.alloc_fragment((rows, N), T.float32)
    squares = T.alloc_fragment((rows, N), T.float32)
    factor = T.alloc_fragment(rows, T.float32)
    T.copy(X[first, 0], x)
    for i, j in T.Parallel(rows, N):
        squares[i, j] = x[i, j] * x[i, j]
    T.reduce_sum(squares, factor)
    for i in T.Parallel(rows):
        factor[i] = T.rsqrt(factor[i] / N + epsilon)
    return x, factor


@tilelang.jit(pass_configs={tilelang.PassConfigKey.TL_ENABLE_FAST_MATH: True})
def rms_norm(X, W, epsilon: T.float32, rows=1, threads=256):
    M, N = T.dynamic("M"), T.const("N")
    X: T.Tensor((M, N), T.float16)
    W: T.Tensor((N,), T.float16)
    Y = T.empty((M, N), T.float16)
    with T.Kernel(T.ceildiv(M, rows), threads=threads) as bx:
        x, factor = load_rows(X, bx * rows, rows, epsilon)
        for i, j in T.Parallel(rows, N):
            x[i, j] = x[i, j] * factor[i] * W[j]
        T.copy(x, Y[bx * rows, 0])
    return Y


@tilelang.jit
def rms_norm_backward(X, W, dY, dW, epsilon: T.float32, rows=4, threads=256):
    """Returns the gradient of X, and adds that of W to `dW`."""
    M, N = T.dynamic("M"), T.const("N")
    X: T.Tensor((M, N), T.float16)
    W: T.Tensor((N,), T.float16)
    dY: T.Tensor((M, N), T.float16)
    dW: T.Tensor((N,), T.float32)
    dX = T.empty((M, N), T.float16)
    with T.Kernel(T.ceildiv(M, rows), threads=threads) as bx:
        dy = T.alloc_fragment((rows, N), T.float32)
        terms = T.alloc_fragment((rows, N), T.float32)
        dw = T.alloc_fragment(N, T.float32)
        overlap = T.alloc_fragment(rows, T.float32)
        x, factor = load_rows(X, bx * rows, rows, epsilon)
        T.copy(dY[bx * rows, 0], dy)
        for i, j in T.Parallel(rows, N):
            # With no epsilon, the factor of a row past the end is infinite.
            x[i, j] = x[i, j] * factor[i] if bx * rows + i < M else 0
            terms[i, j] = dy[i, j] * x[i, j]
        T.reduce_sum(terms, dw, dim=0)
        T.atomic_add(dW, dw)
        for i, j in T.Parallel(rows, N):
            terms[i, j] *= W[j]
        T.reduce_sum(terms, overlap)
        for i, j in T.Parallel(rows, N):
            dy[i, j] = (dy[i, j] * W[j] - x[i, j] * overlap[i] / N) * factor[i]
        T.copy(dy, dX[bx * rows, 0])
    return dX


def main() -> None:
    random = np.random.default_rng(0)
    x, dy = random.standard_normal((2, 30, 1024)).astype(np.float16)
    w, dw = random.standard_normal(1024).astype(np.float16), np.zeros(1024, np.float32)
    factor = ((x.astype(float) ** 2).mean(1, keepdims=True) + 1e-5) ** -0.5
    unit, weighted = x * factor, dy.astype(float) * w
    dx = (weighted - unit * (weighted * unit).mean(1, keepdims=True)) * factor

    close = {"rtol": 2**-10, "atol": 1e-5}
    np.testing.assert_allclose(rms_norm(x, w, 1e-5), unit * w, **close)
    np.testing.assert_allclose(rms_norm_backward(x, w, dy, dw, 1e-5), dx, **close)
    np.testing.assert_allclose(dw, (dy * unit).sum(0), **close)
    print("RMS norm and its gradients match NumPy")


if __name__ == "__main__":
    main()
