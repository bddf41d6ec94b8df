"""Running a rewritten function, and recording what it does as a tree.

It is the top of the front end, and imports `syntax`, `state`, `tree`, `printing` and `_support`.
"""
