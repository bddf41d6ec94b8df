"""From a Python function to tile IR, in three steps.

1. `rewrite` turns the function's control flow and assignments into calls of a `frames.Frame`.
2. Running the result records `statements` of `expressions` in a `trace.Trace`.
3. `printer` writes those as text, after `threads` has found the code that differs by thread.
"""
