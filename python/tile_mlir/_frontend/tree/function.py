"""The root of the tree."""

from dataclasses import dataclass, field
from typing import Any

from tile_mlir._frontend.tree.buffers import Buffer
from tile_mlir._frontend.tree.expressions import Var
from tile_mlir._frontend.tree.statements import Block
from tile_mlir._support.places import Place

Parameter = Buffer | Var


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
    # What the printer has made of it, with fast math or without.
    printed: dict[bool, str] = field(default_factory=dict, repr=False)
