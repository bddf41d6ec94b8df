"""What one run of the oracle has met."""

import sys

# The name under which the oracle compiles a kernel's text.
FILE = "<kernel>"
# The numbers of the lines whose results are not exactly defined.
unfit_lines = set()
events = set()


def mark_unfit():
    """The run goes on, so that one run finds all the lines that must be drawn again."""
    frame = sys._getframe()
    while frame.f_code.co_filename != FILE:
        frame = frame.f_back
    unfit_lines.add(frame.f_lineno)
