"""The root of the tree."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.expressions import Var
from tile_mlir._frontend.tree.statements import Block
from tile_mlir._support.places import Place

Parameter = Buffer | Var


class Arithmetic(NamedTuple):
    """What the options allow the compiler to do with floats."""

    is_fast: bool = False
    # Whether a product and a sum may be fused, and whether fast math takes in divisions.
    fuses: bool = True
    approximates_division: bool = True


class OpenSizes(NamedTuple):
    """Sizes that tiles have, and what traces the function again for values of them."""

    names: Set[str]
    trace: Callable[[Mapping[str, int]], Any]


@dataclass(eq=False)
class Function:
    """A traced function."""

    name: str
    place: Place
    params: list[Parameter]
    body: Block
    # The numbers of the parameters that it returns.
    outputs: list[int] = field(default_factory=list)
    # What its body has asked of the compiler.
    pass_configs: dict[Any, Any] = field(default_factory=dict)
    compile_flags: list[str] = field(default_factory=list)
    # If it has any, its body is only a failing assertion.
    open_sizes: OpenSizes | None = None
    # What the printer has made of it.
    printed: dict[Arithmetic, str] = field(default_factory=dict, repr=False)
