"""All that a compilation takes from Python and from the calling thread."""

import dataclasses
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

from tile_mlir._frontend.printing.printer import print_function
from tile_mlir._frontend.tracing.functions import PrimFunc, as_prim_func
from tile_mlir._frontend.tracing.omissions import omit
from tile_mlir._jit.outputs import Outputs
from tile_mlir._jit.settings import Settings, read_settings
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
        text = print_function(function, settings.is_fast)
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
            text=print_function(function, self.settings.is_fast),
        )

    @property
    def key(self) -> Hashable:
        """Equal for plans with equal keywords that give the same kernel."""
        kinds = ((p.dtype, type(p), getattr(p, "has_rank_0", 0)) for p in self.function.params)
        return self.text, *self.settings.disable, *kinds, *self.outputs.numbers
