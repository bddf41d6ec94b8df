"""What `import tilelang` finds in the processes that `python -m tile_mlir` starts."""

import sys

import tile_mlir
from tile_mlir._aliases import alias_here

alias_here()
sys.modules[__name__] = tile_mlir
