"""Loading a compiled program and calling it on arrays, through the C API.

`capi` and `tuner_api` declare the library's functions, and `kernel` is what users call.
It imports only `_support`, and knows nothing of the front end.
"""
