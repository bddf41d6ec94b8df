"""What `python -m tile_mlir` needs to run a TileLang script, and that script's child processes.

It imports only `_support`.
"""
