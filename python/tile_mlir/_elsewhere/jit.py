"""`tilelang.jit` as a module."""

import functools

from tile_mlir._jit.decorator import JITFunction as JITImpl
from tile_mlir._jit.decorator import jit
from tile_mlir._jit.jit_kernel import JITKernel, compile  # noqa: A004 (TileLang's name)
from tile_mlir._jit.parallel import par_compile
from tile_mlir._support.names import find_name

__all__ = ["JITImpl", "JITKernel", "compile", "jit", "par_compile"]
__getattr__ = functools.partial(find_name, "tilelang.jit")
