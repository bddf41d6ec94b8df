"""Modules that TileLang and TVM keep under paths that this package lacks.

`_support.names` says which paths each serves. Nothing else imports them.
"""
