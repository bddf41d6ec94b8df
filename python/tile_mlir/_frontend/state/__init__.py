"""Which of Python's own objects a kernel reads, and which it changes while it is traced.

It imports `syntax`, `tree` and `_support`.
"""
