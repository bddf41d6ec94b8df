"""Reading a function's source, and rewriting it so that running it traces it.

It imports only `_support`.
"""
