"""Fails if the modules of tile_mlir import each other in a cycle.

Imports in functions and under TYPE_CHECKING count. import-linter's own contract for cycles
compares only siblings, so it would miss one that passes through a package's `__init__.py`.
"""

import graphlib
import sys

import grimp

graph = grimp.build_graph("tile_mlir", cache_dir=None)
imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
try:
    graphlib.TopologicalSorter(imports).prepare()
except graphlib.CycleError as error:
    sys.exit(f"import cycle: {' -> '.join(reversed(error.args[1]))}")
