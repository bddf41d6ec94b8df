# RUN: %pytest %s
"""Python's own objects in run-time loops and branches: the right value, or a located error."""

import collections
import enum
import functools
import io
from types import SimpleNamespace

import numpy as np
import pytest

import tile_mlir
import tile_mlir.language as T

pytestmark = pytest.mark.usefixtures("jit_here")
X = np.array([1, 5, 0, 9], np.int32)


class Settings:
    factor = 1

    def __init__(self):
        self.count = 0
        self.notes = []
        self._scale = None

    def note(self, text):
        self.notes.append(text)

    def count_notes(self):
        return len(self.notes)

    @property
    def depth(self):
        return self.count_notes()

    @property
    def scale(self):
        if self._scale is None:
            self._scale = 2
        return self._scale

    def bump(self):
        self.count += 1

    def set_count(self, count):
        self.count = count

    def get_count(self):
        return self.count

    @functools.cached_property
    def width(self):
        return 3


def same(value):
    return value


def in_containers(x, variable):
    tests = [x in {0, 5}, x in (9,), x not in [1, 0], x in {5: 1}, x in range(9, -2, -4)]
    tests += [5 in (x, x + 4), (x, 1) in {(9, 1), (5, 2)}, x in range(0), x in ("a", None, 0)]
    tests += [x in range(100), x in list(range(5, 300))]
    return sum(test * 2**place for place, test in enumerate(tests))


def operands(x, variable):
    return ((x - 1) or 7) * 100 + (x and x + 2) * 10 + ((x > 3 and x) or (x < 1 and 4) or 2)


def python_while(x, variable):
    flags, stack, total = iter([1, 1, 1, 0]), [0, 1, 1], 0
    while next(flags):
        total += x
    while stack.pop():
        total += 100
    return total


def chain_in_order(x, variable):
    numbers = iter([1, 2, 3])
    return x + (next(numbers) < next(numbers) < next(numbers))


def variable_in_an_attribute(x, variable):
    s = SimpleNamespace(total=variable(0))
    before = s.total
    for k in range(4):
        if x > k:
            s.total += k
    return s.total * 10 + before


def attribute_within_a_block(x, variable):
    s, total = Settings(), variable(0)
    for k in range(3):
        s.count = k
        total += s.get_count() * x + s.width
    for k in range(2):
        s.set_count(k + 1)
        total += s.count
    s.count = 4
    return total + s.count * s.width


def reset_in_each_iteration(x, variable):
    s, total = Settings(), variable(0)
    for _ in range(3):
        s.count = 0
        s.count += 2
        total += s.count
    return total + x


def objects_of_the_block(x, variable):
    total = variable(0)
    for k in range(3):
        s, terms = Settings(), [x]
        terms.append(k)
        s.bump()
        s.count += terms.pop()
        total += s.count + len(terms)
    return total


def log_that_is_not_read(x, variable):
    log = []
    for k in range(3):
        log.append(k)
    if x > 2:
        log.append(x)
    return x


def helper_sees_an_unrolled_loop(x, variable):
    def scaled():
        return x * factor

    total, factor = variable(0), 0
    for _ in range(2):
        for factor in (1, 2):  # noqa: B007
            total += scaled()
    return total


def logs_of_helpers(x, variable):
    def note(text):
        log.append(text)

    log, s, options = [], Settings(), {"size": 3, "log": [], "seen": {}}
    for k in range(3):
        note(k)
        s.note(s.get_count())
        options["log"].append(options["size"])
        options["seen"]["loop"] = k
    if x > 2:
        note(x)
        s.note(x)
    note("end")
    options["log"].append("end")
    return x + s.get_count() + options["size"]


def scratch_of_each_iteration(x, variable):
    terms, table, total = [], {}, variable(0)
    for k in range(3):
        terms.clear()
        terms.append(k)
        table["k"] = k
        own = []

        def push(value):
            own.append(value)  # noqa: B023

        push(x)
        total += sum(terms) + sum(own) + table["k"]
    return total


def caches(x, variable):
    def square(n):
        if n not in squares:
            squares[n] = n * n
        return squares[n]

    s, squares, zeros, total = Settings(), {}, collections.defaultdict(int), variable(0)
    for _ in range(2):
        total += s.scale + square(2) + zeros["a"]
    if x > 2:
        total += square(3) + zeros["b"]
    return total + s.scale + square(3) + zeros["a"]


@functools.lru_cache
def mirror(n):
    return 7 - n


def cached_helper(x, variable):
    return mirror(x) * mirror(2) + mirror(n=x + 1)


def printing(x, variable):
    file = io.StringIO()
    for _ in range(2):
        print("tracing", file=file)
    return x


class Mode(enum.Enum):
    A = 1
    B = 2


def patterns(x, variable):
    total = x
    for subject in (2.0, Mode.B, [1, 2, 3], {"a": 4, "b": 5}):
        match subject:
            case float(v) if v > 1:
                total += int(v)
            case Mode.A:
                total += 1000
            case Mode.B:
                total += 10
            case [v, *rest] | {"a": v, **rest}:
                total += v * 100 + len(rest)
    return total


def reverse_in_a_loop(x, variable):
    pair, total = [1, 2], variable(0)
    for _ in range(3):
        total += pair[0]
        pair.reverse()
    return total


def length_in_a_loop(x, variable):
    terms, total = [], variable(0)
    for _ in range(3):
        terms.append(1)
        total += len(terms)
    return total


def first_iteration(x, variable):
    seen, total = set(), variable(0)
    for _ in range(3):
        total += 1 in seen
        seen.add(1)
    return total


def methods_in_a_loop(x, variable):
    s, total = Settings(), variable(0)
    for _ in range(3):
        total += s.count_notes()
        s.note(1)
    return total


def dict_by_a_helper(x, variable):
    def get():
        return table.get("scale", 1)

    table = {}
    if x > 6:
        table.update(scale=2)
    return get()


def list_by_a_property(x, variable):
    s = Settings()
    if x > 6:
        s.note(1)
    return s.depth


def list_by_an_argument(x, variable):
    s = Settings()
    if x > 6:
        s.note(1)
    return Settings.count_notes(s)


def list_in_a_list(x, variable):
    rows = [[], []]
    if x > 6:
        rows[0].append(1)
    return sum(map(len, rows))


def size_of_a_defaultdict(x, variable):
    zeros = collections.defaultdict(int)
    if x > 6:
        _ = zeros["a"]
    return len(zeros)


def field_of_a_cache(x, variable):
    s = Settings()
    if x > 6:
        _ = s.scale
    return s._scale or 1


def attribute_in_a_branch(x, variable):
    s = SimpleNamespace(inner=SimpleNamespace(scale=1))
    if x > 6:
        s.inner.scale = 2
    return s.inner.scale


def attribute_that_hides_a_default(x, variable):
    s = Settings()
    if x > 6:
        s.factor = 2
    return x * s.factor


def attribute_by_helpers(x, variable):
    s = Settings()
    if x > 6:
        s.set_count(2)
    return x * s.get_count()


def attribute_that_is_carried(x, variable):
    s, total = Settings(), variable(0)
    for _ in range(3):
        s.count = s.count + x
        total += s.count
    return total


def counter_in_a_helper(x, variable):
    s, total = Settings(), variable(0)
    for _ in range(3):
        s.bump()
        total += s.count
    return total


def closure_in_a_branch(x, variable):
    def bump():
        nonlocal count
        count += 1

    count = 0
    if x > 6:
        bump()
    return count


def name_that_is_carried(x, variable):
    offset, total = 0, variable(0)
    for _ in range(3):
        total += offset
        offset += 2
    return total


def append_in_a_branch(x, variable):
    terms = [1]
    if x > 6:
        terms.append(2)
    return sum(terms)


def append_in_an_expression(x, variable):
    s = SimpleNamespace(terms=[1])
    _ = x > 6 and (s.terms.append(2) or 1)
    return len(s.terms)


def new_key_in_a_branch(x, variable):
    table = {}
    if x > 6:
        table["scale"] = 2
    return table.get("scale", 1)


def pop_in_a_loop(x, variable):
    stack, total = [1, 2, 3], variable(0)
    for _ in range(3):
        total += stack.pop()
    return total


def iterator_in_a_loop(x, variable):
    numbers, total = iter([1, 2, 3]), variable(0)
    for _ in range(3):
        total += next(numbers)
    return total


def array_in_a_branch(x, variable):
    table = np.ones(1)
    if x > 6:
        table[0] = 2
    return int(table[0])


def lookup(x, variable):
    return {0: 10, 5: 30}.get(x, -1)


def is_small(x):
    return x in {0, 1}


def lookup_in_a_helper(x, variable):
    return is_small(x)


def assignment_in_a_test(x, variable):
    numbers, n, total = iter([2, 1, 0]), 5, 0
    while n := next(numbers):
        total += n
    return total


def copy_of_an_item(x, variable):
    table = {"own": variable(x), "inner": [variable(x)]}
    table["later"] = variable(x)
    copies = +table["own"], table["inner"][0] + 0, table["later"] * 1
    first, second, third = copies
    table["own"] = +table["own"] + 1
    table["inner"][0] += 2
    table["later"] += 4
    return first + second + third + table["own"]


def run(function):
    macro = T.macro(function)

    @T.prim_func
    def kernel(A: T.Tensor((4,), T.int32), C: T.Tensor((4,), T.int32)):
        with T.Kernel(1):
            for i in range(4):
                C[i] = macro(A[i], functools.partial(T.alloc_var, T.int32))

    return tile_mlir.compile(kernel, out_idx=1)(X).tolist()


@pytest.mark.parametrize(
    "function",
    [
        *(in_containers, operands, python_while, chain_in_order, variable_in_an_attribute),
        *(attribute_within_a_block, reset_in_each_iteration, objects_of_the_block),
        *(log_that_is_not_read, helper_sees_an_unrolled_loop, logs_of_helpers),
        *(scratch_of_each_iteration, caches, cached_helper, printing, patterns, copy_of_an_item),
    ],
)
def test_it_gives_what_python_does(function):
    assert run(function) == [function(x, same) for x in X.tolist()]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (attribute_in_a_branch, "'scale' was assigned in a run-time loop or branch"),
        (attribute_that_hides_a_default, "'factor' was assigned in a run-time"),
        (attribute_by_helpers, "'count' was assigned in a run-time"),
        (closure_in_a_branch, "'count' was assigned in a run-time"),
        (attribute_that_is_carried, "next iteration would not see this value of 'count'"),
        (counter_in_a_helper, "next iteration would not see this value of 'count'"),
        (name_that_is_carried, "next iteration would not see this value of 'offset'"),
        (append_in_a_branch, "'terms' was changed in a run-time"),
        (append_in_an_expression, "'terms' was changed in a run-time"),
        (new_key_in_a_branch, "'table' was changed in a run-time"),
        (array_in_a_branch, "'table' was changed in a run-time"),
        (reverse_in_a_loop, "reads and changes 'pair'"),
        (length_in_a_loop, "reads and changes 'terms'"),
        (first_iteration, "reads and changes 'seen'"),
        (methods_in_a_loop, "reads and changes 'notes'"),
        (dict_by_a_helper, "'table' was changed in a run-time"),
        (list_by_a_property, "'notes' was changed in a run-time"),
        (list_by_an_argument, "'notes' was changed in a run-time"),
        (list_in_a_list, "'rows' was changed in a run-time"),
        (size_of_a_defaultdict, "'zeros' was changed in a run-time"),
        (field_of_a_cache, "'_scale' was assigned in a run-time"),
        (pop_in_a_loop, "cannot take items from a Python container"),
        (iterator_in_a_loop, "cannot advance Python's iterator 'numbers'"),
        (lookup, "cannot be a key of a dict or a set"),
        (lookup_in_a_helper, "cannot be a key of a dict or a set"),
        (assignment_in_a_test, "':=' has assigned 'n'"),
    ],
)
def test_it_is_refused(function, message):
    with pytest.raises(tile_mlir.TileError, match=rf"test_frontend_state.py:\d+.*{message}"):
        run(function)


def test_the_object_is_whole_after_the_trace():
    settings = Settings()

    def assign(x, variable):
        if x > 6:
            settings.count = 2
        return x

    run(assign)
    assert settings.count == 2
