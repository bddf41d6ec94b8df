"""`T.call_extern` of CUDA's documented functions, each of which is one of Tile's."""

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from tile_mlir._frontend.tracing.control import add_assertion
from tile_mlir._frontend.tracing.copies import update_element
from tile_mlir._frontend.tree.bits import regroup_bits
from tile_mlir._frontend.tree.buffers import Pointer
from tile_mlir._frontend.tree.dtypes import as_dtype, boolean
from tile_mlir._frontend.tree.expressions import Const, Expr, as_expr, binary, cast, select
from tile_mlir._support.places import refuse
from tile_mlir.language import _barriers, _bits, _floats, _scalars, _warps
from tile_mlir.language._floats import apply


class _Extern(NamedTuple):
    # The type to which C converts each argument, or "any" if the function is overloaded.
    # A "?" follows that of a last argument which may be left out.
    parameters: list[str]
    function: Callable[..., Any]


_EXTERNS: dict[str, _Extern] = {}


def _add(names: str, parameters: str, function: Callable[..., Any], *given: Any) -> None:
    """`given` are the function's first arguments."""
    extern = _Extern(parameters.split(), functools.partial(function, *given))
    _EXTERNS.update(dict.fromkeys(names.split(), extern))


def _add_math(name: str, count: int, function: Callable[..., Any], *given: Any) -> None:
    """A function of C++'s library, and C's form of it for float."""
    _add(name, "any " * count, function, *given)
    _add(f"{name}f", "float " * count, function, *given)


def _cast_to(dtype: str, x: Expr) -> Expr:
    return cast(x, dtype)


def _reinterpret_as(dtype: str, x: Expr) -> Expr:
    return regroup_bits(x, as_dtype(dtype))


def _on_lanes(dtype: str, op: Callable[..., Expr], saturates: bool, a: Expr, b: Expr) -> Expr:
    """CUDA's SIMD intrinsics take a uint32 for a vector."""
    own = as_dtype(dtype)
    result = op(regroup_bits(a, own), regroup_bits(b, own))
    if saturates:
        result = _scalars.clamp(result, *own.element.limits)
    return regroup_bits(cast(result, own), a.dtype)


def _add_library() -> None:
    for name in ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "rsqrt", "erf"):
        _add_math(name, 1, apply, name)
    for name in ("sin", "cos", "tan", "tanh", "floor", "ceil", "trunc", "round"):
        _add_math(name, 1, apply, name)
    for name in ("asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh"):
        _add_math(name, 1, apply, name)
    for name, op in (("rint", "roundeven"), ("nearbyint", "roundeven"), ("fabs", "absf")):
        _add_math(name, 1, apply, op)
    for name, op in (("pow", "powf"), ("fmin", "min"), ("fmax", "max"), ("fmod", "remf")):
        _add_math(name, 2, apply, op)
    _add_math("atan2", 2, apply, "atan2")
    _add_math("copysign", 2, _scalars.copysign)
    _add_math("fma", 3, _floats.fma)
    _add_math("exp10", 1, _floats.exp10)
    _add_math("hypot", 2, _floats.hypot)
    _add_math("nextafter", 2, _floats.nextafter)
    _add("ldexpf scalbnf", "float int", _floats.ldexp)
    _add("ldexp scalbn", "any int", _floats.ldexp)
    _add("abs llabs", "any", abs)
    for name in ("min", "max"):
        _add(name, "any any", binary, name)
    for name in ("isnan", "isinf", "isfinite"):
        _add(name, "any", _scalars.define_function(name, boolean))


def _add_rounded(letter: str, own: str, fused: str, mode: str) -> None:
    def in_mode(function: Callable[..., Any]) -> Callable[..., Any]:
        return functools.partial(function, rounding_mode=mode)

    for op in ("add", "sub", "mul", "div"):
        _add(f"__{letter}{op}_{mode}", own * 2, in_mode(_floats.define_ieee(op)))
    _add(f"__{letter}rcp_{mode}", own, in_mode(_floats.ieee_frcp))
    _add(f"__{letter}sqrt_{mode}", own, in_mode(_floats.ieee_fsqrt))
    _add(fused, own * 3, in_mode(_floats.fma))


def _add_float_intrinsics() -> None:
    for name in ("exp", "log", "log2", "log10", "sin", "cos", "tanh"):
        _add(f"__{name}f", "float", apply, f"fast_{name}")
    _add("__tanf", "float", _floats.fast_tan)
    _add("__exp10f", "float", _floats.fast_exp10)
    _add("__powf", "float float", apply, "fast_powf")
    _add("__fdividef", "float float", apply, "fast_div")
    _add("fdividef", "float float", operator.truediv)
    _add("__saturatef", "float", lambda x: _scalars.clamp(x, 0, 1))
    _add("__frsqrt_rn", "float", _floats.ieee_frsqrt)
    _add_rounded("d", "double ", "__fma_rn", "rn")
    for mode in _floats.MODES:
        _add_rounded("f", "float ", f"__fmaf_{mode} __fmaf_ieee_{mode}", mode)
    for op in ("add", "sub", "mul", "max", "min"):
        _add(f"__h{op} __h{op}2", "any any", _on_halves, op)
    for op in ("max", "min"):
        _add(f"__h{op}_nan __h{op}2_nan", "any any", _keep_nan_of_halves, op)
    _add("__hfma __hfma2", "any any any", _on_halves, "fma")
    _add("__habs __habs2", "any", _on_halves, "absf")
    _add("__hneg __hneg2", "any", _on_halves, "negf")


def _check_halves(*values: Expr) -> None:
    for dtype in (each.dtype for each in values):
        if not dtype.is_float or dtype.bits != 16:
            raise refuse(f"this needs float16 or bfloat16, found a {dtype}")


def _on_halves(op: str, *values: Expr) -> Expr:
    """Of integers, `__hadd` would be another function."""
    _check_halves(*values)
    return apply(op, *values)


def _keep_nan_of_halves(op: str, a: Expr, b: Expr) -> Expr:
    _check_halves(a, b)
    return select((a != a) | (b != b), a + b, apply(op, a, b))


def _add_conversions() -> None:
    for mode in _floats.MODES:
        for to in ("half", "bfloat16"):
            _add(f"__float2{to}_{mode}", "float", _floats.narrow, as_dtype(to), mode)
        for to in ("int", "uint"):
            _add(f"__float2{to}_{mode}", "float", _floats.saturate_to_integer, as_dtype(to), mode)
        _add(f"__double2float_{mode}", "double", _floats.narrow, as_dtype("float"), mode)
    for name in ("int", "uint"):
        _add(f"__{name}2float_rn", name, _cast_to, "float")
        _add(f"__{name}_as_float", name, _reinterpret_as, "float")
        _add(f"__float_as_{name}", "float", _reinterpret_as, name)
    for name in ("half", "bfloat16"):
        _add(f"__float2{name}", "float", _cast_to, name)
        _add(f"__{name}2float", name, _cast_to, "float")
        _add(f"__floats2{name}2_rn", "float float", as_dtype(f"{name}x2"))
        _add(f"__float22{name}2_rn", "floatx2", _cast_to, f"{name}x2")
        _add(f"__{name}22float2", f"{name}x2", _cast_to, "floatx2")
        for integer, dtype in (("short", "int16"), ("ushort", "uint16")):
            _add(f"__{name}_as_{integer}", name, _reinterpret_as, dtype)
            _add(f"__{integer}_as_{name}", dtype, _reinterpret_as, name)
    _add("__double_as_longlong", "double", _reinterpret_as, "long")
    _add("__longlong_as_double", "long", _reinterpret_as, "double")


def _add_integer_intrinsics() -> None:
    for suffix, own in (("", "uint"), ("ll", "ulong")):
        _add(f"__popc{suffix}", own, _bits.count_ones)
        _add(f"__clz{suffix}", own, _bits.clz)
        _add(f"__ffs{suffix}", own, _bits.find_first_set)
        _add(f"__brev{suffix}", own, _bits.reverse_bits)
    _add("__fns", "uint uint int", _bits.find_nth_set)
    _add("__byte_perm", "uint uint uint", _bits.permute_bytes)
    _add("__mulhi", "int int", _bits.multiply_high)
    _add("__umulhi", "uint uint", _bits.multiply_high)
    _add("__dp4a", "any any any", _bits.add_dot_product)
    for side, shift in (("l", _bits.funnel_left), ("r", _bits.funnel_right)):
        words = "uint uint uint"
        _add(f"__funnelshift_{side}", words, lambda f, a, b, n: f(a, b, n & 31), shift)
        _add(
            f"__funnelshift_{side}c", words, lambda f, a, b, n: f(a, b, binary("min", n, 32)), shift
        )
    _add("__mul24", "int int", lambda a, b: (a << 8 >> 8) * (b << 8 >> 8))
    _add("__umul24", "uint uint", lambda a, b: (a & 0xFFFFFF) * (b & 0xFFFFFF))
    _add_simd(2, "int16x2")
    _add_simd(4, "int8x4")


def _add_simd(count: int, signed: str) -> None:
    def add(name: str, dtype: str, op: Callable[..., Expr], saturates: bool = False) -> None:
        _add(f"__v{name}{count}", "uint uint", _on_lanes, dtype, op, saturates)

    def add_tests(sign: str, dtype: str, *ops: str) -> None:
        for op in ops:
            add(f"cmp{op}{sign}", dtype, lambda a, b, op=op: select(binary(op, a, b), -1, 0))
            add(f"set{op}{sign}", dtype, functools.partial(binary, op))

    for op in ("add", "sub"):
        add(op, signed, functools.partial(binary, op))
    add_tests("", signed, "eq", "ne")
    for sign, dtype in (("s", signed), ("u", f"u{signed}")):
        for op in ("add", "sub"):
            add(f"{op}{sign}s", dtype, functools.partial(binary, op), saturates=True)
        for op in ("max", "min"):
            add(f"{op}{sign}", dtype, functools.partial(binary, op))
        add(f"absdiff{sign}", dtype, lambda a, b: abs(a - b))
        add_tests(sign, dtype, "lt", "le", "gt", "ge")


def _with_mask_last(function: Callable[..., Any], mask: Expr, *values: Expr) -> Any:
    return function(*values, mask=mask)


def _reduce_lanes(combiner: str, value: Expr, mask: Expr) -> Any:
    if not (isinstance(mask, Const) and mask.value == mask.dtype.limits[1]):
        raise refuse("this needs the mask 0xFFFFFFFF; the lanes that reach it take part")
    return _warps.reduce_lanes(combiner, value)


def _add_warp_intrinsics() -> None:
    _add("__syncwarp", "uint?", _warps.sync_warp)
    _add("__activemask", "", _warps.activemask)
    for name in ("shfl_sync", "shfl_up", "shfl_down", "shfl_xor"):
        full_name = f"__{name.removesuffix('_sync')}_sync"
        _add(full_name, "uint any int int?", _with_mask_last, getattr(_warps, name))
    for name in ("any_sync", "all_sync", "ballot_sync", "match_any_sync"):
        _add(f"__{name}", "uint any", _with_mask_last, getattr(_warps, name))
    for name in ("add", "min", "max", "and", "or", "xor"):
        combiner = f"{name}_num" if name in ("min", "max") else name
        reduce = functools.partial(_reduce_lanes, combiner)
        _add(f"__reduce_{name}_sync", "uint any", _with_mask_last, reduce)


def _add_thread_intrinsics() -> None:
    _add("__syncthreads", "", _barriers.sync_threads)
    for name in ("count", "and", "or"):
        _add(f"__syncthreads_{name}", "int", getattr(_barriers, f"syncthreads_{name}"))
    for suffix, scope in (("_block", "block"), ("", "device"), ("_system", "system")):
        _add(f"__threadfence{suffix}", "", _barriers.fence, scope)
    _add("__trap", "", add_assertion, False, "the kernel has called __trap")
    # CUDA allows a sleep to take no time.
    _add("__nanosleep", "uint", lambda nanoseconds: None)


def _update(combiner: str, pointer: Pointer, value: Expr) -> Any:
    return update_element(combiner, pointer.element, value)


def _add_atomics() -> None:
    combiners = {name: name.lower() for name in ("Add", "Max", "Min", "And", "Or", "Xor")}
    for suffix in ("", "_block"):
        for name, combiner in (combiners | {"Exch": "exchange"}).items():
            _add(f"atomic{name}{suffix}", "pointer any", _update, combiner)
        _add(f"atomicSub{suffix}", "pointer any", lambda at, value: _update("add", at, -value))


_add_atomics()
_add_library()
_add_float_intrinsics()
_add_conversions()
_add_integer_intrinsics()
_add_thread_intrinsics()
_add_warp_intrinsics()


def _convert(value: Any, kind: str) -> Any:
    if kind == "pointer" and not isinstance(value, Pointer):
        raise refuse(f"this needs a T.address_of or a T.access_ptr, found {value!r}")
    return value if kind == "pointer" else as_expr(value) if kind == "any" else cast(value, kind)


def call_extern(*arguments: Any, dtype: Any = None) -> Any:
    """Takes the result's type, the function's name in CUDA, and its arguments."""
    given = arguments if dtype is None else (dtype, *arguments)
    if len(given) < 2:
        raise refuse("T.call_extern needs the result's type, and then the function's name")
    result_type, name, *values = given
    if name not in _EXTERNS:
        raise refuse(
            f"out of scope: {name!r} is not among the CUDA functions that Tile has, and Tile "
            "compiles no C++; write it as a T.macro"
        )
    parameters, function = _EXTERNS[name]
    if parameters and parameters[-1].endswith("?"):
        is_given = len(values) >= len(parameters)
        parameters = [*parameters[:-1], *[parameters[-1][:-1]] * is_given]
    if len(values) != len(parameters):
        raise refuse(f"{name} takes {len(parameters)} arguments, found {len(values)}")
    pairs = zip(values, parameters, strict=True)
    result = function(*(_convert(value, kind) for value, kind in pairs))
    is_unused = result_type in ("", "void", "handle")
    return None if is_unused or result is None else cast(result, result_type)


# TileLang's intrinsics that it gives no function, and the function of CUDA that each is.
_INTRINSICS = {"tl.max_nan": "__hmax_nan", "tl.min_nan": "__hmin_nan"}


def call_intrin(dtype: Any, func_name: str, *args: Any) -> Any:
    if func_name not in _INTRINSICS:
        raise refuse(
            f"out of scope: {func_name!r} is an intrinsic of TVM's IR; "
            "use T's own function, or T.call_extern"
        )
    return call_extern(dtype, _INTRINSICS[func_name], *args)
