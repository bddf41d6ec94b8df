"""Writing a traced function as MLIR text. `printer.print_function` is the entry.

It imports `tree` and `_support`.
"""
