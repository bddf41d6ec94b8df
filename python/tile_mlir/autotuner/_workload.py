"""The arguments that candidates are tried on, and the results that they must give."""

import ctypes
import functools
import math
from collections.abc import Sequence
from typing import Any

from tile_mlir._frontend.tracing.annotations import Handle
from tile_mlir._frontend.tracing.functions import PrimFunc
from tile_mlir._frontend.tracing.omissions import omit
from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.function import Parameter
from tile_mlir._jit.outputs import Outputs
from tile_mlir._jit.params import adapt, describe
from tile_mlir._runtime import arrays, tuner_api
from tile_mlir._runtime.arguments import Argument
from tile_mlir._runtime.arrays import HOST, View, count_span
from tile_mlir._runtime.capi import lay_out_tensor
from tile_mlir._runtime.pytorch import find_torch_cuda
from tile_mlir._support.libraries import is_tensor
from tile_mlir._support.places import refuse
from tile_mlir.autotuner._trial import Trial
from tile_mlir.profiler import do_bench
from tile_mlir.profiler._supply import as_list, make_inputs

_TENSOR_BYTES = lay_out_tensor(0).size


def _make_argument(parameter: Parameter) -> Argument:
    dtype = parameter.dtype
    if isinstance(parameter, Buffer):
        stored = "i8" if dtype.is_packed else dtype.stored
        return adapt(Argument(parameter.name, stored, [None] * len(parameter.shape)), parameter)
    if isinstance(parameter, Handle):
        raise refuse(f"the tuner cannot copy the memory behind the pointer '{parameter.name}'")
    return adapt(Argument(parameter.name, dtype.mlir), parameter)


def _copy(array: Any) -> Any:
    return array.detach().clone() if is_tensor(array) else array.copy()


def _view_on_host(argument: Argument, value: Any) -> View:
    """With the value's own strides, since the code that is compiled depends on them."""
    view = argument.view(value)
    if view.gpu == HOST:
        return view
    if not is_tensor(value):
        raise argument.refuse("must be PyTorch's tensor, or lie on the host, to be tuned on")
    span = value.detach().as_strided([count_span(view.shape, view.strides)], [1])
    return argument.view(span.cpu().as_strided(view.shape, view.strides))


def _view_nothing(argument: Argument, shape: Sequence[int]) -> View:
    shape = shape or [1]
    strides = [math.prod(shape[dim + 1 :]) for dim in range(len(shape))]
    return View(0, argument.dtype, shape, strides, HOST, None)


def _supply(parameters: Sequence[Parameter], trial: Trial, wants_gpu: bool) -> list[Any]:
    if trial.supply_prog:
        return as_list(trial.supply_prog(list(map(describe, parameters))))
    is_on_gpu = bool(wants_gpu and find_torch_cuda())
    remedy = "inputs to set_autotune_inputs, or a 'supply_prog'"
    return make_inputs(parameters, trial.supply_type, is_on_gpu, {}, remedy)


class Workload:
    """For all candidates that have the parameters of `function`. It changes no input."""

    def __init__(
        self,
        function: PrimFunc,
        outputs: Outputs,
        given: Sequence[Any] | None,
        trial: Trial,
        wants_gpu: bool,
    ) -> None:
        taken = [function.params[number] for number in outputs.inputs]
        inputs = _supply(taken, trial, wants_gpu) if given is None else list(given)
        if len(inputs) != len(taken):
            names = ", ".join(each.name for each in taken)
            raise refuse(f"the kernel takes ({names}), but there are {len(inputs)} inputs")
        # The positions of the tensors that are None. Candidates are tuned without them.
        self._gaps = [at for at in outputs.tensor_positions if inputs[at] is None]
        self._absent = [outputs.inputs[at] for at in self._gaps]
        self._returned_numbers = outputs.numbers
        if self._gaps:
            function = self.adapt(function)
            outputs = Outputs(function, None)
        self._outputs = outputs
        self._trial = trial
        self._params = function.params
        self._arguments = [_make_argument(each) for each in function.params]
        self._inputs = [each for at, each in enumerate(inputs) if at not in self._gaps]
        self._views: list[Any] = [None] * len(self._arguments)
        self.gpu = HOST
        for number, value in zip(outputs.inputs, self._inputs, strict=True):
            self._views[number] = _view_on_host(self._arguments[number], value)
            self.gpu = max(self.gpu, self._arguments[number].view(value).gpu)
        for number in outputs.numbers:
            shape = outputs.find_shape(number, self._inputs, self._views)
            self._views[number] = _view_nothing(self._arguments[number], shape)
        self._returned: list[Any] = []
        self._expected: dict[int, View] = {}

    def adapt(self, function: PrimFunc) -> PrimFunc:
        """A candidate's function, as it is run on these inputs."""
        return omit(function, self._absent, self._returned_numbers) if self._absent else function

    def _fill_gaps(self, inputs: Sequence[Any]) -> list[Any]:
        """The reference takes None where the author's call has it."""
        filled = list(inputs)
        for position in self._gaps:
            filled.insert(position, None)
        return filled

    def _copy_inputs(self) -> list[Any]:
        tensors = self._outputs.tensor_positions
        return [_copy(each) if at in tensors else each for at, each in enumerate(self._inputs)]

    def _expect(self, number: int, value: Any) -> None:
        argument, shape = self._arguments[number], list(self._views[number].shape)
        if list(getattr(value, "shape", ())) != shape:
            found = list(value.shape) if hasattr(value, "shape") else type(value).__name__
            raise refuse(f"'ref_prog' gives {found} for '{argument.name}', which is {shape}")
        if is_tensor(value):
            value = value.detach().to("cpu", self._params[number].dtype.as_torch())
        else:
            value = value.astype(argument.dtype)
        self._expected[number] = argument.view(value)

    def _run_reference(self, reference: Any) -> None:
        copies = self._copy_inputs()
        self._returned = as_list(reference(*self._fill_gaps(copies)))
        if self._trial.manual_check_prog:
            return
        # What works in place, as `copy_` does, may return its argument.
        if not self._outputs.numbers:
            self._returned = []
        if len(self._returned) != len(self._outputs.numbers):
            raise refuse(
                f"the kernel returns {len(self._outputs.numbers)} tensors, "
                f"and 'ref_prog' {len(self._returned)}"
            )
        for number, value in zip(self._outputs.numbers, self._returned, strict=True):
            if value is not None:
                self._expect(number, value)
        for at in self._outputs.tensor_positions:
            before, after = self._inputs[at], copies[at]
            # An element that differs from itself is NaN.
            if ((before != after) & ((before == before) | (after == after))).any():
                self._expect(self._outputs.inputs[at], after)
        if not self._expected:
            raise refuse("'ref_prog' gives no output and changes no argument, so it checks nothing")

    def pack(self) -> tuner_api.Workload:
        """It runs the reference."""
        expected = None
        if self._trial.ref_prog and not self._trial.skip_check:
            self._run_reference(self._trial.ref_prog)
            expected = b"".join(
                argument.pack(self._expected[n]) if n in self._expected else bytes(_TENSOR_BYTES)
                for n, argument in enumerate(self._arguments)
            )
        arguments = b"".join(map(Argument.pack, self._arguments, self._views))
        return tuner_api.Workload(arguments, expected, len(self._arguments))

    def judge(self, results: int) -> str:
        """What `manual_check_prog` finds wrong with the TileTensors at that address."""
        tensors = [self._inputs[at] for at in self._outputs.tensor_positions]
        like = tensors[0] if tensors else arrays.make_example(False)
        found = []
        for number in self._outputs.numbers:
            argument, shape = self._arguments[number], self._views[number].shape
            array = argument.allocate(shape, like.new_empty(0).cpu() if is_tensor(like) else like)
            data = ctypes.c_void_p.from_address(results + number * _TENSOR_BYTES).value
            if not data:
                return f"it never writes '{argument.name}'"
            ctypes.memmove(argument.view(array).data, data, array.nbytes)
            found.append(array.to(like.device) if is_tensor(like) else array)
        assert self._trial.manual_check_prog
        verdict = self._trial.manual_check_prog(found, self._returned)
        return "" if verdict is None or verdict else "'manual_check_prog' returns False"

    def time_reference(self) -> float | None:
        """In milliseconds, if it runs on a GPU."""
        if not self._trial.ref_prog or self.gpu == HOST:
            return None
        call = functools.partial(self._trial.ref_prog, *self._fill_gaps(self._copy_inputs()))
        return float(do_bench(call, self._trial.warmup, self._trial.rep))
