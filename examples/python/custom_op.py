"""The kernels of rms_norm.py as a PyTorch op, with a backward pass, under torch.compile."""

from typing import Any

import torch
from rms_norm import rms_norm as forward_kernel
from rms_norm import rms_norm_backward as backward_kernel
from torch import Tensor


@torch.library.custom_op("tile::rms_norm", mutates_args=())
def rms_norm(x: Tensor, w: Tensor, epsilon: float) -> Tensor:
    return forward_kernel(x.contiguous(), w.contiguous(), epsilon)


@torch.library.custom_op("tile::rms_norm_backward", mutates_args=())
def rms_norm_backward(x: Tensor, w: Tensor, dy: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    dw = w.new_zeros(w.shape, dtype=torch.float32)
    dx = backward_kernel(x.contiguous(), w.contiguous(), dy.contiguous(), dw, epsilon)
    return dx, dw.to(w.dtype)


# torch.compile traces with tensors that hold no data, and needs only the results' shapes.
rms_norm.register_fake(lambda x, w, epsilon: x.new_empty(x.shape))
rms_norm_backward.register_fake(lambda x, w, *_: (x.new_empty(x.shape), w.new_empty(w.shape)))


def save(ctx: Any, inputs: tuple[Tensor, Tensor, float], output: Tensor) -> None:
    x, w, ctx.epsilon = inputs
    ctx.save_for_backward(x, w)


def differentiate(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor, None]:
    return *rms_norm_backward(*ctx.saved_tensors, dy, ctx.epsilon), None


rms_norm.register_autograd(differentiate, setup_context=save)


@torch.compile(fullgraph=True)
def layer(x: Tensor, w: Tensor) -> Tensor:
    return x + rms_norm(x, w, 1e-5)


def main() -> None:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x, w, dy = (torch.randn(s, device=device).half() for s in [(30, 512), (512,), (30, 512)])
    wide_x, wide_w = (each.double().requires_grad_() for each in (x, w))
    expected = wide_x + torch.nn.functional.rms_norm(wide_x, (512,), wide_w, 1e-5)
    expected.backward(dy.double())

    found = layer(x.requires_grad_(), w.requires_grad_())
    found.backward(dy)
    for own, exact in [(found, expected), (x.grad, wide_x.grad), (w.grad, wide_w.grad)]:
        torch.testing.assert_close(own.double(), exact, rtol=2**-9, atol=4e-3)
    print("the compiled op and its gradients match PyTorch")


if __name__ == "__main__":
    main()
