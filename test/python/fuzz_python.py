# RUN: %python %s --count 500 --jobs 2 --save %t
# RUN: %python %s --first 500 --count 90 --jobs 2 --save %t --target gfx942 --target gfx1100
"""Runs generated Python kernels, and demands the bits that plain Python computes."""

from generator.python_kernels import generate
from generator.python_kernels.features import FEATURES
from generator.python_kernels.script import write_script
from generator.scripts import Checker, get_warp_size
from generator.seeds import check_all, parse_options, report


def make_case(seed, options):
    return generate(seed, get_warp_size(seed, options))


if __name__ == "__main__":
    chosen = parse_options(__doc__, "build/fuzz-python")
    checker = Checker(make_case, write_script)
    report(check_all(checker.check, checker.save, chosen), "kernels give Python's bits", FEATURES)
