# RUN: %pytest %s
"""`jit` traces again when Python state that it could read has changed, and only then."""

import array
import dataclasses
import functools
import gc
import os
import sys
import weakref
from contextvars import ContextVar
from types import MappingProxyType, ModuleType, SimpleNamespace

import numpy as np
import pytest

import tile_mlir
import tile_mlir.language as T

pytestmark = [pytest.mark.usefixtures("jit_here"), pytest.mark.filterwarnings("ignore:no GPU")]
X = np.ones(4, np.float32)
FACTOR = 2
DTYPE = "float32"
traces = []


@tile_mlir.jit
def eager(X, get):
    X: T.Tensor((4,), T.float32)
    Y = T.empty((4,), T.float32)
    traces.append(get)
    with T.Kernel(1):
        for i in T.Parallel(4):
            Y[i] = X[i] * get()
    return Y


@tile_mlir.jit(out_idx=1)
def lazy(get):
    @T.prim_func
    def main(X: T.Tensor((4,), T.float32), Y: T.Tensor((4,), T.float32)):
        with T.Kernel(1):
            for i in T.Parallel(4):
                Y[i] = X[i] * get()

    return main


class Holder:
    default = 2

    def __init__(self, **fields):
        vars(self).update(fields)

    def __call__(self):
        return self.value

    @property
    def doubled(self):
        return self.half * 2


class Slotted:
    __slots__ = ("value",)


@dataclasses.dataclass(eq=False)
class Fields:
    value: int = 2


def a_field(patch):
    holder = Holder(value=2)
    return holder, lambda: setattr(holder, "value", 3)


def a_field_of_a_field(patch):
    holder = Holder(inner=Holder(value=2))
    return lambda: holder.inner.value, lambda: setattr(holder.inner, "value", 3)


def a_property(patch):
    holder = Holder(half=1)
    return lambda: holder.doubled, lambda: setattr(holder, "half", 1.5)


def a_slot(patch):
    holder = Slotted()
    holder.value = 2
    return lambda: holder.value, lambda: setattr(holder, "value", 3)


def a_class_attribute(patch):
    holder = Holder()
    return lambda: holder.default, lambda: patch.setattr(Holder, "default", 3)


def a_field_that_hides_it(patch):
    holder = Holder()
    return lambda: holder.default, lambda: setattr(holder, "default", 3)


def a_computed_name(patch):
    holder, name = Holder(value_1=2), "value_"
    return lambda: getattr(holder, name + str(1)), lambda: vars(holder).update(value_1=3)


def all_fields(patch):
    fields = Fields()
    return lambda: dataclasses.astuple(fields)[0], lambda: setattr(fields, "value", 3)


def an_item(patch):
    table = {"factors": [2]}
    return lambda: table["factors"][-1], lambda: table["factors"].append(3)


def an_element(patch):
    table = np.array([2.0])
    return functools.partial(lambda t: float(t[0]), table), lambda: table.fill(3)


def a_global(patch):
    return lambda: FACTOR, lambda: patch.setitem(globals(), "FACTOR", 3)


def a_global_of_a_macro(patch):
    @T.macro
    def get():
        return FACTOR

    return get, lambda: patch.setitem(globals(), "FACTOR", 3)


def a_closure(patch):
    def change():
        nonlocal factor
        factor = 3

    factor = 2
    return lambda: factor, change


def another_module(patch):
    def get():
        import settings

        return settings.value

    patch.setitem(sys.modules, "settings", module := ModuleType("settings"))
    module.value = 2
    return get, lambda: setattr(module, "value", 3)


def the_environment(patch):
    return lambda: int(os.getenv("A_FACTOR", "2")), lambda: patch.setenv("A_FACTOR", "3")


@pytest.mark.parametrize("call", [lambda get: eager(X, get), lambda get: lazy(get)(X)])
@pytest.mark.parametrize(
    "state",
    [
        *(a_field, a_field_of_a_field, a_property, a_slot, a_class_attribute),
        *(a_field_that_hides_it, a_computed_name, all_fields, an_item, an_element, a_global),
        *(a_global_of_a_macro, a_closure, another_module, the_environment),
    ],
)
def test_a_change_is_seen(state, call, monkeypatch):
    get, change = state(monkeypatch)
    assert call(get)[0] == 2
    change()
    assert call(get)[0] == 3


def test_a_global_that_only_an_annotation_names(monkeypatch):
    @tile_mlir.jit
    def clear(X):
        X: T.Tensor((4,), DTYPE)
        with T.Kernel(1):
            T.clear(X)

    clear(np.ones(4, np.float32))
    monkeypatch.setitem(globals(), "DTYPE", "int8")
    clear(x := np.ones(4, np.int8))
    assert not x.any()


def test_known_states_and_unread_fields_cost_no_trace():
    class Counted:
        def __call__(self):
            return self.value

    traces.clear()
    holder = Counted()
    holder.calls = 0
    for value in (2, 3):
        holder.value = value
        eager(X, holder)
    count = len(traces)
    for value in (2, 3, 2):
        holder.value, holder.calls = value, holder.calls + 1
        assert eager(X, holder)[0] == value
    assert len(traces) == count


def test_the_same_text_is_not_compiled_again():
    table = {"factor": 2, "other": 0}
    first = lazy(get := lambda: table["factor"])
    table["other"] = 1
    assert lazy(get) is first


def test_a_method_of_a_container():
    table = {"factor": 2}
    get = functools.partial(table.get, "factor")
    assert eager(X, get)[0] == 2
    table["factor"] = 3
    assert eager(X, get)[0] == 3


def test_a_tuned_function():
    holder = Holder(value=2)

    @tile_mlir.autotune(configs=[{"block": 2}, {"block": 4}])
    @tile_mlir.jit
    def scale(X, block=4):
        X: T.Tensor((4,), T.float32)
        Y = T.empty((4,), T.float32)
        with T.Kernel(4 // block) as bx:
            for i in T.Parallel(block):
                Y[bx * block + i] = X[bx * block + i] * holder.value
        return Y

    assert scale(X)[0] == 2
    holder.value = 3
    assert scale(X)[0] == 3


def test_state_that_a_library_holds():
    @functools.lru_cache
    def get_settings():
        return SimpleNamespace(value=2)

    variable, numbers, table = ContextVar("factor", default=2), array.array("i", [2]), {"value": 2}
    module, view, reference = (
        ModuleType("profile"),
        MappingProxyType(table),
        weakref.ref(kept := Holder(value=2)),
    )
    for get, change in [
        (lambda: get_settings().value, lambda: setattr(get_settings(), "value", 3)),
        (variable.get, lambda: variable.set(3)),
        (lambda: numbers[0], lambda: numbers.insert(0, 3)),
        (lambda: view["value"], lambda: table.update(value=3)),
        (lambda: reference().value, lambda: setattr(kept, "value", 3)),
        (lambda: getattr(module, "value", 2), lambda: setattr(module, "value", 3)),
    ]:
        traces.clear()
        assert eager(X, get)[0] == 2
        change()
        assert eager(X, get)[0] == 3


def test_what_is_only_measured_is_not_compared():
    table, words, settings = np.zeros(2), [0], SimpleNamespace(step=0)

    def get():
        return table.shape[0] + len(words) + getattr(settings, "absent", 0)

    traces.clear()
    assert eager(X, get)[0] == 3
    count, table[0], words[0], settings.step = len(traces), 1, 1, 1
    assert eager(X, get)[0] == 3
    assert len(traces) == count
    words.append(0)
    assert eager(X, get)[0] == 4


def test_a_trace_keeps_no_array_of_its_caller():
    gc.disable()
    try:
        output = weakref.ref(eager(X, Holder(value=5)))
        assert output() is None
    finally:
        gc.enable()
