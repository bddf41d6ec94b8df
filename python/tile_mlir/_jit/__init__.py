"""`jit` and `compile`: tracing a function, compiling it, and reusing both results.

It joins `_frontend` to `_runtime`, and also imports `profiler` and `_support`.
"""
