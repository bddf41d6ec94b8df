"""The names of `T` that its module does not define."""

from typing import Any

from tile_mlir._frontend.tree.dtypes import find_vector_type
from tile_mlir._support.places import refuse_name


def find_name(name: str) -> Any:
    return find_vector_type(name) or refuse_name("T", name)
