# RUN: %pytest %s
"""Past a limit a program is refused at once, and within them the time keeps in step with it."""

import os
import subprocess
import tempfile

import pytest
from support import program

ARGUMENTS = "A: ?x?xf16, C: ?x?xf32, n: index"
TILES = {"a": "shared<64x64xf16>", "sum": "fragment<64x64xf32>"}
STEP = "tile.copy %A[%c0, %c0] to %a\ntile.gemm %a, %a into %sum\n"


def multiply(body, **options):
    whole = f"tile.fill %sum, %zero\n{body}\ntile.copy %sum to %C[%c0, %c0]"
    return program(ARGUMENTS, whole, **TILES | options)


def nest(depth):
    loops = "".join(f"scf.for %i{level} = %c0 to %n step %c1 {{\n" for level in range(depth))
    return multiply(loops + STEP + "}\n" * depth)


def chain_aliases(count, width=1):
    links = "".join(f"#a{n + 1} =\n  [{', '.join([f'#a{n}'] * width)}]\n" for n in range(count))
    return f"#a0 = 0\n{links}#unused = [#a{count}]\n" + multiply(STEP)


def define_map(expression):
    return f"#map = affine_map<(d0) -> ({expression})>\n" + multiply(STEP)


def pipeline(stages):
    return multiply(f"tile.pipelined %k = %c0 to %n step %c1 stages({stages}) {{\n{STEP}}}")


def translate(source):
    """Gives the exit status, the messages, the processor's seconds and the most bytes held."""
    with tempfile.TemporaryFile("w+") as text:
        text.write(source)
        text.seek(0)
        command = ["tile-translate", "--tile-to-ptx", "-o", os.devnull]
        with subprocess.Popen(command, stdin=text, stderr=subprocess.PIPE, text=True) as process:
            messages = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    return os.waitstatus_to_exitcode(status), messages, seconds, usage.ru_maxrss * 1024


PAST_A_LIMIT = {
    "at most 32 deep": nest(33),
    "more than 256 brackets deep": nest(5000),
    "256 brackets deep, on line 515": chain_aliases(100_000),
    "stands for more than 1048576 others, on line 41": chain_aliases(40, width=2),
    "more than 1024 operators": define_map("- " * 200_000 + "d0"),
    "1024 operators in an expression, on line 1025": define_map("d0" + " mod 3\n" * 200_000),
    "stages": pipeline(10**9),
    "threads": multiply(STEP, threads=2**20),
    "at most 16777216": multiply(
        STEP, a="shared<65536x65536xf16>", sum="fragment<65536x65536xf32>"
    ),
    "1024": multiply("", sum="fragment<4096x4096xf32>"),
    "bytes of shared memory": multiply(STEP, a="shared<352x352xf16>", sum="fragment<352x352xf32>"),
}


@pytest.mark.parametrize("message", PAST_A_LIMIT)
def test_refusals_are_quick(message):
    status, messages, seconds, most_bytes = translate(PAST_A_LIMIT[message])
    assert status == 1
    assert message in messages.split("error:")[1].splitlines()[0]
    assert seconds < 2
    assert most_bytes < 1e9


@pytest.mark.parametrize(
    "link",
    [
        "!t-{1} = tuple<!t-{0}>",
        "!t-{1} = () -> !t-{0}",
        "!t-{1} = ()\n  -> (!t-{0})",
        "!t-{1} // a comment\n  = tuple<!t-{0}>",
        "!t-{1} \0= tuple<!t-{0}>",
        "!t-{1} = tuple<!t-{0}>\nmemref.global @g{1} : !t-{1} = uninitialized",
    ],
)
def test_every_chain_of_aliases_is_bounded(link):
    links = "\n".join(link.format(n, n + 1) for n in range(100_000))
    status, messages, _, _ = translate(f"!t-0 = f32\n{links}\nfunc.func private @f(!t-100000)")
    assert status == 1
    assert "more than 256 brackets deep" in messages


def test_texts_just_within_the_limits_are_read():
    assert translate(define_map("d0" + " + d0" * 1024))[:2] == (0, "")
    assert translate(chain_aliases(255))[:2] == (0, "")
    assert translate(chain_aliases(19, width=2))[:2] == (0, "")


def test_an_alias_is_no_deeper_for_the_function_after_it():
    links = "".join(f"!t{n + 1} = f32\nfunc.func private @f{n}(tuple<!t{n}>)\n" for n in range(300))
    assert translate(f"!t0 = f32\n{links}" + multiply(STEP))[:2] == (0, "")


@pytest.mark.parametrize(
    ("make", "size"),
    [
        (nest, 3),
        (lambda count: multiply(STEP * count), 10),
        (lambda count: "".join(pipeline(2).replace("@test", f"@f{n}") for n in range(count)), 10),
    ],
    ids=["depth", "statements", "kernels"],
)
def test_ten_times_the_program_takes_at_most_fifteen_times_as_long(make, size):
    small, large = translate(make(size)), translate(make(10 * size))
    assert (small[0], large[0]) == (0, 0)
    assert large[2] < 15 * small[2]
