"""From a Python function to tile IR, in three steps.

1. `syntax` rewrites the function's control flow and assignments into calls.
2. `tracing` runs the result, which records a `tree`. Meanwhile `state` watches Python's objects.
3. `printing` writes the tree as MLIR text, with each kernel as a `tile.simt`. Uniformity, barriers,
   warp specialization and the promotion of variables are left to the compiler's passes.

Outside itself it imports only `_support`, so it never calls the compiler.
"""
