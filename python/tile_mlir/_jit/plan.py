"""All that a compilation takes from Python and from the calling thread."""

import dataclasses
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

from tile_mlir._frontend.printing.printer import print_function
from tile_mlir._frontend.tracing.functions import PrimFunc, as_prim_func
from tile_mlir._frontend.tracing.omissions import omit
from tile_mlir._jit.outputs import Outputs
from tile_mlir._jit.settings import Settings, read_settings
from tile_mlir._jit.targets import Target
from tile_mlir._runtime.kernel import list_options


@dataclasses.dataclass(frozen=True)
class Plan:
    function: PrimFunc
    outputs: Outputs
    # The keywords of `compile`, what they mean, and that as the C API's options.
    keywords: Mapping[str, Any]
    settings: Settings
    options: Sequence[tuple[str, str]]
    # The tile IR.
    text: str

    @staticmethod
    def make(func: Any, out_idx: Sequence[int] | int | None = None, **keywords: Any) -> "Plan":
        function = as_prim_func(func)
        settings = read_settings(function, **keywords)
        outputs = Outputs(function, out_idx)
        options = list_options(settings.device, settings.target, settings.disable)
        text = print_function(function, settings.arithmetic)
        return Plan(function, outputs, keywords, settings, options, text)

    def omit(self, absent: Collection[int], target: str) -> "Plan":
        """That for the same chip, without the tensors of these numbers."""
        function = omit(self.function, absent, self.outputs.numbers)
        options = [each for each in self.options if each[0] != "target"]
        return dataclasses.replace(
            self,
            function=function,
            outputs=Outputs(function, None),
            options=[*options, ("target", target)],
            text=print_function(function, self.settings.arithmetic),
        )

    def close(self, sizes: Mapping[str, int], target: str) -> "Plan":
        """That for the same chip, with these values for the function's open sizes."""
        own = self.function
        assert own.open_sizes is not None
        with Target(target):
            function = dataclasses.replace(own.open_sizes.trace(sizes), name=own.name)
        function.pass_configs |= own.pass_configs
        function.compile_flags += own.compile_flags
        keywords = {**self.keywords, "target": target, "device": self.settings.device}
        return Plan.make(function, None if own.outputs else self.outputs.numbers, **keywords)

    @property
    def key(self) -> Hashable:
        """Equal for plans with equal keywords that give the same kernel."""
        kinds = ((p.dtype, type(p), getattr(p, "has_rank_0", 0)) for p in self.function.params)
        # The text of a function whose sizes are open says nothing of it.
        text = str(id(self.function)) if self.function.open_sizes else self.text
        return text, *self.settings.disable, *kinds, *self.outputs.numbers
