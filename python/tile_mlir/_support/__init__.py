"""Errors, the author's source locations, whose code a thing is, and the names that Tile lacks.

This is the lowest layer. It imports the others only when a user asks for one of their names.
"""
