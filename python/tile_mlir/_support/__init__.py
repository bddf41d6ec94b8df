"""Errors, the author's source locations, and telling a library's code from the author's.

This is the lowest layer. It imports nothing else of the package.
"""
