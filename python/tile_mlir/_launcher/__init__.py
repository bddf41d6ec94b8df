"""The alias, under which a TileLang script and its child processes run unchanged.

It imports only `_support`.
"""
