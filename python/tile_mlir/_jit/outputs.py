"""Which parameters of a traced function a call passes, and which it allocates."""

from collections.abc import Sequence
from typing import Any

from tile_mlir._frontend.tracing.functions import PrimFunc
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.expressions import Var, as_expr, walk
from tile_mlir._frontend.tree.integers import Count, evaluate, identify
from tile_mlir._frontend.tree.sizes import solve
from tile_mlir._runtime.arrays import View
from tile_mlir._support.errors import TileError
from tile_mlir._support.places import refuse


def _read_outputs(function: PrimFunc, out_idx: Sequence[int] | int | None) -> list[int]:
    if out_idx is None:
        return function.outputs
    if function.outputs:
        raise refuse("a function that returns tensors of T.empty takes no 'out_idx'")
    count = len(function.params)
    numbers = [out_idx] if isinstance(out_idx, int) else list(out_idx)
    for number in numbers:
        if not -count <= number < count or not isinstance(function.params[number], Buffer):
            raise refuse(f"'out_idx' must name tensors among {count} parameters, found {number}")
    outputs = [number % count for number in numbers]
    if len(set(outputs)) < len(outputs):
        raise refuse(f"'out_idx' names a tensor twice: {numbers}")
    return outputs


def _get_dense_shape(tensor: Any) -> tuple[Count, ...]:
    if tensor.given_strides:
        raise tensor.place.refuse(f"a call cannot allocate '{tensor.name}', which has strides")
    return tuple(tensor.shape)


class Outputs:
    def __init__(self, func: PrimFunc, out_idx: Sequence[int] | int | None) -> None:
        self._params = func.params
        # The numbers of the parameters that a call returns, and of those that it passes.
        self.numbers = _read_outputs(func, out_idx)
        self.inputs = [n for n in range(len(func.params)) if n not in self.numbers]
        passed = [None if n in self.numbers else p for n, p in enumerate(func.params)]
        self._solutions = solve(passed)
        self._shapes = {number: _get_dense_shape(func.params[number]) for number in self.numbers}
        counts = [as_expr(count) for shape in self._shapes.values() for count in shape]
        in_shapes = set(map(id, walk(counts)))
        # The positions, in a call, of the tensors, and of the scalars that shape an output.
        taken = list(enumerate(func.params[number] for number in self.inputs))
        self.tensor_positions = [at for at, each in taken if isinstance(each, Buffer)]
        self.size_positions = {
            at: each for at, each in taken if isinstance(each, Var) and id(each) in in_shapes
        }

    def find_shape(self, number: int, values: Sequence[Any], views: Sequence[View]) -> list[int]:
        """Takes the call's values, and a view for each parameter that it passes."""
        known = {identify(each): int(values[at]) for at, each in self.size_positions.items()}
        for solution in self._solutions:
            measured = getattr(views[solution.measure.parameter], solution.measure.kind)
            known[identify(solution.size)] = solution.find(measured)
        counts = self._shapes[number]
        found = [evaluate(count, known) for count in counts]
        shape = [size for size in found if size is not None and size >= 0]
        if len(shape) < len(found):
            raise TileError(
                f"error: argument '{self._params[number].name}' has the shape {list(counts)}, "
                f"for which the other arguments give {found}"
            )
        tensor = self._params[number]
        assert isinstance(tensor, Buffer)
        if tensor.dtype.is_packed:
            # The kernel refuses an odd size.
            shape[-1] //= 2
        return [] if tensor.has_rank_0 else shape
