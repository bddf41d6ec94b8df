"""TileLang's language: `import tile_mlir.language as T`."""

# ruff: noqa: A001 (TileLang's names hide Python's)

import math as _math
import operator as _operator
import typing as _typing

from tile_mlir._frontend.tracing import annotations as _annotations
from tile_mlir._frontend.tracing.allocations import view as view
from tile_mlir._frontend.tracing.annotations import Ref as Ref
from tile_mlir._frontend.tracing.functions import PrimFunc as PrimFunc
from tile_mlir._frontend.tree import dtypes as _dtypes
from tile_mlir._frontend.tree import expressions as _expressions
from tile_mlir._frontend.tree import integers as _integers
from tile_mlir.language import (
    _atomics,
    _bits,
    _floats,
    _hints,
    _lookup,
    _scalars,
    _threads,
    _vectors,
    _warps,
    _words,
)
from tile_mlir.language._allreduce import attr as attr
from tile_mlir.language._allreduce import comm_reducer as comm_reducer
from tile_mlir.language._allreduce import tvm_storage_sync as tvm_storage_sync
from tile_mlir.language._allreduce import tvm_thread_allreduce as tvm_thread_allreduce
from tile_mlir.language._atomics import atomic_add as atomic_add
from tile_mlir.language._atomics import atomic_addx2 as atomic_addx2
from tile_mlir.language._atomics import atomic_addx4 as atomic_addx4
from tile_mlir.language._atomics import atomic_load as atomic_load
from tile_mlir.language._atomics import atomic_store as atomic_store
from tile_mlir.language._barriers import named_barrier_arrive as named_barrier_arrive
from tile_mlir.language._barriers import sync_grid as sync_grid
from tile_mlir.language._barriers import sync_threads as sync_threads
from tile_mlir.language._barriers import syncthreads_and as syncthreads_and
from tile_mlir.language._barriers import syncthreads_count as syncthreads_count
from tile_mlir.language._barriers import syncthreads_or as syncthreads_or
from tile_mlir.language._barriers import thread_return as thread_return
from tile_mlir.language._bits import clz as clz
from tile_mlir.language._classes import meta_class as meta_class
from tile_mlir.language._clusters import ClusterKernel as ClusterKernel
from tile_mlir.language._clusters import block_rank_in_cluster as block_rank_in_cluster
from tile_mlir.language._clusters import cluster_arrive as cluster_arrive
from tile_mlir.language._clusters import cluster_sync as cluster_sync
from tile_mlir.language._clusters import cluster_wait as cluster_wait
from tile_mlir.language._clusters import copy_cluster as copy_cluster
from tile_mlir.language._clusters import get_cluster_dims as get_cluster_dims
from tile_mlir.language._clusters import get_cluster_extent as get_cluster_extent
from tile_mlir.language._clusters import get_cluster_extents as get_cluster_extents
from tile_mlir.language._clusters import get_cluster_id as get_cluster_id
from tile_mlir.language._clusters import get_cluster_ids as get_cluster_ids
from tile_mlir.language._clusters import get_cluster_size as get_cluster_size
from tile_mlir.language._declarations import alloc_buffer as alloc_buffer
from tile_mlir.language._declarations import annotate_compile_flags as annotate_compile_flags
from tile_mlir.language._declarations import annotate_pass_configs as annotate_pass_configs
from tile_mlir.language._declarations import decl_buffer as decl_buffer
from tile_mlir.language._declarations import func_attr as func_attr
from tile_mlir.language._declarations import match_buffer as match_buffer
from tile_mlir.language._declarations import var as var
from tile_mlir.language._externs import call_extern as call_extern
from tile_mlir.language._externs import call_intrin as call_intrin
from tile_mlir.language._floats import clamp_symmetric as clamp_symmetric
from tile_mlir.language._floats import exp10 as exp10
from tile_mlir.language._floats import fast_rcp as fast_rcp
from tile_mlir.language._floats import fma as fma
from tile_mlir.language._floats import fmod as fmod
from tile_mlir.language._floats import hypot as hypot
from tile_mlir.language._floats import ieee_frcp as ieee_frcp
from tile_mlir.language._floats import ieee_frsqrt as ieee_frsqrt
from tile_mlir.language._floats import ieee_fsqrt as ieee_fsqrt
from tile_mlir.language._floats import ldexp as ldexp
from tile_mlir.language._floats import nextafter as nextafter
from tile_mlir.language._gemms import GemmWarpPolicy as GemmWarpPolicy
from tile_mlir.language._gemms import gemm as gemm
from tile_mlir.language._gemms import gemm_blockscaled as gemm_blockscaled
from tile_mlir.language._gemms import gemm_sp as gemm_sp
from tile_mlir.language._hints import annotate_host_mapped_buffers as annotate_host_mapped_buffers
from tile_mlir.language._hints import annotate_l2_hit_ratio as annotate_l2_hit_ratio
from tile_mlir.language._hints import annotate_min_blocks_per_sm as annotate_min_blocks_per_sm
from tile_mlir.language._hints import annotate_restrict_buffers as annotate_restrict_buffers
from tile_mlir.language._hints import evaluate as evaluate
from tile_mlir.language._hints import likely as likely
from tile_mlir.language._hints import reads as reads
from tile_mlir.language._hints import warpgroup_arrive as warpgroup_arrive
from tile_mlir.language._hints import warpgroup_fence_operand as warpgroup_fence_operand
from tile_mlir.language._hints import ws_op as ws_op
from tile_mlir.language._layouts import annotate_layout as annotate_layout
from tile_mlir.language._loops import Parallel as Parallel
from tile_mlir.language._loops import Persistent as Persistent
from tile_mlir.language._loops import Pipelined as Pipelined
from tile_mlir.language._loops import grid as grid
from tile_mlir.language._loops import serial as serial
from tile_mlir.language._loops import unroll as unroll
from tile_mlir.language._loops import vectorized as vectorized
from tile_mlir.language._manual import WarpSpecialize as WarpSpecialize
from tile_mlir.language._manual import alloc_barrier as alloc_barrier
from tile_mlir.language._manual import cp_async_barrier_noinc as cp_async_barrier_noinc
from tile_mlir.language._manual import fence_proxy_async as fence_proxy_async
from tile_mlir.language._manual import mbarrier_arrive as mbarrier_arrive
from tile_mlir.language._manual import mbarrier_wait_parity as mbarrier_wait_parity
from tile_mlir.language._manual import set_max_nreg as set_max_nreg
from tile_mlir.language._manual import tma_copy as tma_copy
from tile_mlir.language._manual import wait_wgmma as wait_wgmma
from tile_mlir.language._manual import warpgroup_wait as warpgroup_wait
from tile_mlir.language._manual import wgmma_gemm as wgmma_gemm
from tile_mlir.language._mma import ptx_ldmatrix as ptx_ldmatrix
from tile_mlir.language._mma import ptx_mma as ptx_mma
from tile_mlir.language._pointers import access_ptr as access_ptr
from tile_mlir.language._pointers import address_of as address_of
from tile_mlir.language._pointers import handle_add_byte_offset as handle_add_byte_offset
from tile_mlir.language._pointers import isnullptr as isnullptr
from tile_mlir.language._pointers import make_tensor as make_tensor
from tile_mlir.language._pointers import make_tensor_from_addr as make_tensor_from_addr
from tile_mlir.language._pointers import tvm_access_ptr as tvm_access_ptr
from tile_mlir.language._pointers import type_annotation as type_annotation
from tile_mlir.language._random import rng_init as rng_init
from tile_mlir.language._random import rng_rand as rng_rand
from tile_mlir.language._random import rng_rand_float as rng_rand_float
from tile_mlir.language._reducers import alloc_reducer as alloc_reducer
from tile_mlir.language._reducers import finalize_reducer as finalize_reducer
from tile_mlir.language._reducers import reducer_init as reducer_init
from tile_mlir.language._reducers import reducer_update as reducer_update
from tile_mlir.language._regions import annotate_safe_value as annotate_safe_value
from tile_mlir.language._regions import index_to_coordinates as index_to_coordinates
from tile_mlir.language._regions import transpose as transpose
from tile_mlir.language._scalars import Cast as Cast
from tile_mlir.language._scalars import align_up as align_up
from tile_mlir.language._scalars import all_of as all_of
from tile_mlir.language._scalars import any_of as any_of
from tile_mlir.language._scalars import cast as cast
from tile_mlir.language._scalars import clamp as clamp
from tile_mlir.language._scalars import copysign as copysign
from tile_mlir.language._scalars import if_then_else as if_then_else
from tile_mlir.language._scalars import infinity as infinity
from tile_mlir.language._scalars import max_value as max_value
from tile_mlir.language._scalars import min_value as min_value
from tile_mlir.language._scalars import popcount as popcount
from tile_mlir.language._scalars import reinterpret as reinterpret
from tile_mlir.language._scalars import sigmoid as sigmoid
from tile_mlir.language._schedulers import BaseTileScheduler as BaseTileScheduler
from tile_mlir.language._schedulers import PersistentTileScheduler as PersistentTileScheduler
from tile_mlir.language._sorts import argmax as argmax
from tile_mlir.language._sorts import argmin as argmin
from tile_mlir.language._sorts import sort as sort
from tile_mlir.language._sorts import topk as topk
from tile_mlir.language._statements import Assert as Assert
from tile_mlir.language._statements import BufferLoad as BufferLoad
from tile_mlir.language._statements import Else as Else
from tile_mlir.language._statements import If as If
from tile_mlir.language._statements import Then as Then
from tile_mlir.language._statements import While as While
from tile_mlir.language._statements import bind as bind
from tile_mlir.language._statements import buffer_store as buffer_store
from tile_mlir.language._statements import continue_loop as continue_loop
from tile_mlir.language._statements import launch_thread as launch_thread
from tile_mlir.language._statements import let as let
from tile_mlir.language._statements import loop_break as loop_break
from tile_mlir.language._statements import meta_var as meta_var
from tile_mlir.language._statements import sblock as sblock
from tile_mlir.language._storage import alloc_fragment as alloc_fragment
from tile_mlir.language._storage import alloc_global as alloc_global
from tile_mlir.language._storage import alloc_local as alloc_local
from tile_mlir.language._storage import alloc_shared as alloc_shared
from tile_mlir.language._storage import alloc_var as alloc_var
from tile_mlir.language._storage import reshape as reshape
from tile_mlir.language._structure import Buffer as Buffer
from tile_mlir.language._structure import FragmentBuffer as FragmentBuffer
from tile_mlir.language._structure import Kernel as Kernel
from tile_mlir.language._structure import LocalBuffer as LocalBuffer
from tile_mlir.language._structure import SharedBuffer as SharedBuffer
from tile_mlir.language._structure import StridedTensor as StridedTensor
from tile_mlir.language._structure import Tensor as Tensor
from tile_mlir.language._structure import assume as assume
from tile_mlir.language._structure import const as const
from tile_mlir.language._structure import dynamic as dynamic
from tile_mlir.language._structure import empty as empty
from tile_mlir.language._structure import macro as macro
from tile_mlir.language._structure import prim_func as prim_func
from tile_mlir.language._structure import use_swizzle as use_swizzle
from tile_mlir.language._threads import KernelLaunchFrame as KernelLaunchFrame
from tile_mlir.language._threads import device_assert as device_assert
from tile_mlir.language._threads import get_block_binding as get_block_binding
from tile_mlir.language._threads import get_block_bindings as get_block_bindings
from tile_mlir.language._threads import get_block_extent as get_block_extent
from tile_mlir.language._threads import get_block_extents as get_block_extents
from tile_mlir.language._threads import get_thread_binding as get_thread_binding
from tile_mlir.language._threads import get_thread_bindings as get_thread_bindings
from tile_mlir.language._threads import get_thread_extent as get_thread_extent
from tile_mlir.language._threads import get_thread_extents as get_thread_extents
from tile_mlir.language._threads import thread_binding as thread_binding
from tile_mlir.language._tiles import async_copy as async_copy
from tile_mlir.language._tiles import clear as clear
from tile_mlir.language._tiles import copy as copy
from tile_mlir.language._tiles import cummax as cummax
from tile_mlir.language._tiles import cumsum as cumsum
from tile_mlir.language._tiles import fill as fill
from tile_mlir.language._tiles import im2col as im2col
from tile_mlir.language._tiles import ptx_commit_group as ptx_commit_group
from tile_mlir.language._tiles import ptx_wait_group as ptx_wait_group
from tile_mlir.language._tiles import reduce as reduce
from tile_mlir.language._tiles import reduce_absmax as reduce_absmax
from tile_mlir.language._tiles import reduce_abssum as reduce_abssum
from tile_mlir.language._tiles import reduce_bitand as reduce_bitand
from tile_mlir.language._tiles import reduce_bitor as reduce_bitor
from tile_mlir.language._tiles import reduce_bitxor as reduce_bitxor
from tile_mlir.language._tiles import reduce_max as reduce_max
from tile_mlir.language._tiles import reduce_min as reduce_min
from tile_mlir.language._tiles import reduce_sum as reduce_sum
from tile_mlir.language._vectors import Broadcast as Broadcast
from tile_mlir.language._vectors import Ramp as Ramp
from tile_mlir.language._vectors import Shuffle as Shuffle
from tile_mlir.language._vectors import abs2 as abs2
from tile_mlir.language._vectors import extract_lane as extract_lane
from tile_mlir.language._vectors import fma2 as fma2
from tile_mlir.language._vectors import vectorcombine as vectorcombine
from tile_mlir.language._vectors import vectorhigh as vectorhigh
from tile_mlir.language._vectors import vectorlow as vectorlow
from tile_mlir.language._warps import activemask as activemask
from tile_mlir.language._warps import all_sync as all_sync
from tile_mlir.language._warps import any_sync as any_sync
from tile_mlir.language._warps import ballot as ballot
from tile_mlir.language._warps import ballot_sync as ballot_sync
from tile_mlir.language._warps import get_lane_idx as get_lane_idx
from tile_mlir.language._warps import get_warp_group_idx as get_warp_group_idx
from tile_mlir.language._warps import get_warp_idx as get_warp_idx
from tile_mlir.language._warps import match_all_sync as match_all_sync
from tile_mlir.language._warps import match_any_sync as match_any_sync
from tile_mlir.language._warps import shfl_down as shfl_down
from tile_mlir.language._warps import shfl_sync as shfl_sync
from tile_mlir.language._warps import shfl_up as shfl_up
from tile_mlir.language._warps import shfl_xor as shfl_xor
from tile_mlir.language._warps import shuffle_elect as shuffle_elect
from tile_mlir.language._warps import sync_warp as sync_warp
from tile_mlir.language._warps import tvm_warp_activemask as tvm_warp_activemask
from tile_mlir.language._words import __ldg as __ldg
from tile_mlir.language._words import dp4a as dp4a
from tile_mlir.language._words import ptx_cp_async as ptx_cp_async
from tile_mlir.layout import Fragment as Fragment
from tile_mlir.layout import Layout as Layout
from tile_mlir.layout import PartialFragment as PartialFragment
from tile_mlir.layout import get_swizzle_layout as get_swizzle_layout
from tile_mlir.layout import make_mma_swizzle_layout as make_mma_swizzle_layout

__getattr__ = _lookup.find_name

Serial = parallel = serial
Unroll = unroll
Vectorized = vectorized
symbolic = dynamic
c2d_im2col = im2col
ws = WarpSpecialize
barrier_arrive, barrier_wait = mbarrier_arrive, mbarrier_wait_parity
alloc_cluster_barrier, cluster_arrive_relaxed = alloc_barrier, cluster_arrive
wgmma_gemm_sp = gemm_sp
inc_max_nreg = dec_max_nreg = set_max_nreg
get_warp_idx_sync = get_warp_idx
ptx_cp_async_barrier = _hints.delay_arrival
tma_store_arrive = tma_store_wait = _hints.await_copies
pdl_sync = pdl_trigger = _hints.order_launches
atomic_max, atomic_min = map(_atomics.define_atomic, ("max", "min"))
atomic_and, atomic_or, atomic_xor = map(_atomics.define_atomic, ("and", "or", "xor"))
warp_reduce_sum, warp_reduce_max, warp_reduce_min = map(
    _warps.define_reduction, ("add", "max_num", "min_num")
)
warp_reduce_bitand, warp_reduce_bitor = map(_warps.define_reduction, ("and", "or"))
tvm_warp_shuffle, tvm_warp_shuffle_up, tvm_warp_shuffle_down = map(
    _warps.define_tvm_shuffle, (shfl_sync, shfl_up, shfl_down)
)
print = _threads.print_values
disable_warp_group_reg_alloc = no_set_max_nreg = _hints.plan_registers
annotate_producer_reg_dealloc = annotate_consumer_reg_alloc = _hints.plan_registers

dtype = _dtypes.DataType
is_float4 = is_float4_e2m1fn = _scalars.is_float4
bool = boolean = _dtypes.boolean
ptr = Ptr = _dtypes.ptr
int4 = _dtypes.int4
int8 = _dtypes.int8
int16 = short = _dtypes.int16
int32 = int = _dtypes.int32
int64 = long = _dtypes.int64
uint4 = _dtypes.uint4
uint8 = _dtypes.uint8
uint16 = _dtypes.uint16
uint32 = uint = _dtypes.uint32
uint64 = ulong = _dtypes.uint64
float16 = half = _dtypes.float16
bfloat16 = _dtypes.bfloat16
float32 = float = _dtypes.float32
tfloat32 = _dtypes.tfloat32
float64 = double = _dtypes.float64
float8_e4m3fn = float8_e4m3 = _dtypes.float8_e4m3fn
float8_e5m2 = _dtypes.float8_e5m2
float8_e4m3fnuz = _dtypes.float8_e4m3fnuz
float8_e5m2fnuz = _dtypes.float8_e5m2fnuz
float8_e8m0fnu = _dtypes.float8_e8m0fnu
float4_e2m1fn = _dtypes.float4_e2m1fn

And, Or, Not, Select = all_of, any_of, _scalars.negate, if_then_else
max, min = map(_scalars.define_extreme, ("max", "min"))
abs = _scalars.absolute
ceildiv = cdiv = _integers.ceildiv
floordiv, floormod, pow = map(_scalars.define_binary, ("floordiv", "mod", "pow"))
truncdiv, truncmod = map(_scalars.define_binary, ("truncdiv", "truncmod"))
shift_left, shift_right = map(_scalars.define_binary, ("lshift", "rshift"))
bitwise_and, bitwise_or, bitwise_xor = map(_scalars.define_binary, ("and_", "or_", "xor"))
bitwise_not = _operator.invert

exp, exp2, expm1 = map(_scalars.define_function, ("exp", "exp2", "expm1"))
log, log2, log10, log1p = map(_scalars.define_function, ("log", "log2", "log10", "log1p"))
sqrt, rsqrt, erf = map(_scalars.define_function, ("sqrt", "rsqrt", "erf"))
sin, cos, tan, tanh = map(_scalars.define_function, ("sin", "cos", "tan", "tanh"))
asin, acos, atan = map(_scalars.define_function, ("asin", "acos", "atan"))
sinh, cosh = map(_scalars.define_function, ("sinh", "cosh"))
asinh, acosh, atanh = map(_scalars.define_function, ("asinh", "acosh", "atanh"))
atan2 = _floats.atan2
isnan, isinf, isfinite = (
    _scalars.define_function(op, bool) for op in ("isnan", "isinf", "isfinite")
)
ceil = _scalars.define_rounding("ceil", _math.ceil)
floor = _scalars.define_rounding("floor", _math.floor)
trunc = _scalars.define_rounding("trunc", _math.trunc)
round = nearbyint = _floats.round_to_integer
fabs = abs

ieee_add, ieee_sub, ieee_mul, ieee_fdiv = map(_floats.define_ieee, ("add", "sub", "mul", "div"))
ieee_fmaf, fmul = fma, ieee_mul
__exp, __log, __log2, __log10 = map(_floats.define_fast, ("exp", "log", "log2", "log10"))
__sin, __cos = map(_floats.define_fast, ("sin", "cos"))
__tan, __exp10 = _floats.fast_tan, _floats.fast_exp10
__ffs, __fns = _bits.find_first_set, _bits.find_nth_set
call_pure_extern, void = call_extern, "void"

prefetch_l1 = prefetchu_l1 = prefetch_l2 = _hints.prefetch
tvm_thread_invariant, WSID = likely, "tl.ws_op_id"
ptx_arrive_barrier = ptx_arrive_cluster_barrier = mbarrier_arrive
Any = AnyDType = _typing.Any
IntImm = FloatImm = Cast
Add, Sub, Mul, Min, Max = map(_scalars.define_binary, ("add", "sub", "mul", "min", "max"))
EQ, NE, LT, LE, GT, GE = map(_scalars.define_binary, _expressions.COMPARISONS)
Div, Mod, FloorDiv, FloorMod = _scalars.divide_as_c, truncmod, floordiv, floormod

Var, handle, PrimExpr = _annotations.Variable, _dtypes.handle, _expressions.Expr
SizeVar, get_tvm_dtype = Var, dtype
inline, writes, break_loop = macro, reads, loop_break
allocate = sblock_alloc_buffer = alloc_buffer
ramp, broadcast = Ramp, Broadcast
add2, sub2, mul2, max2, min2 = map(_vectors.define_packed, ("add", "sub", "mul", "max", "min"))
ldg32, ldg64, ldg128, ldg256 = (_words.define_load("global", n) for n in (32, 64, 128, 256))
stg32, stg64, stg128, stg256 = (_words.define_store("global", n) for n in (32, 64, 128, 256))
lds32, lds64, lds128 = (_words.define_load("shared", n) for n in (32, 64, 128))
sts32, sts64, sts128 = (_words.define_store("shared", n) for n in (32, 64, 128))

# A wrong call's TypeError gives the function's name, which those from a factory lack.
for _name, _value in list(globals().items()):
    if "<locals>" in getattr(_value, "__qualname__", ""):
        _value.__qualname__ = _name
