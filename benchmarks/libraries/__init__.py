"""Runs the tests of TileLang libraries under Tile and under TileLang. See docs/libraries.md.

__main__                        the command line
suites, packages                which tests there are, and where they come from
planning, processes, session    choosing cases, forking for them, and pytest in each fork
sides, launches, timing         the two compilers, and watching their kernels
generated_text                  passing over assertions on generated CUDA
records, kernels                what a run saves
report, causes, recompile       what is made of it, with no GPU
"""
