"""The names of `T` that its module does not define: vector types, and what is out of scope."""

import re
from typing import Any

from tile_mlir._frontend.tree.dtypes import find_vector_type
from tile_mlir._support import names
from tile_mlir._support.errors import UnsupportedError
from tile_mlir._support.out_of_scope import is_listed
from tile_mlir._support.places import here, refuse_name

# For each reason, and what to write instead, the patterns of the names.
OUT_OF_SCOPE = {
    "injects CUDA C++; write the code as a T.macro": "import_source CUDASourceCodeKernel",
    "is for Blackwell; use T.gemm into a T.alloc_fragment": (
        r"\w*(tcgen05|TCGEN05|tmem|umma(?!x))\w* TensorCoreIntrinEmitterSM120 mma_gemm_blockscaled "
        "ptx_mma_block_scale make_blockscaled_gemm_layout"
    ),
    "is for Blackwell; use T.Persistent or T.PersistentTileScheduler": r"clc_\w+",
    "is for Blackwell; use T.tma_copy, or load the rows in T.Parallel": (
        r"tma_gather4\w* tma_scatter4 tma_load_2sm"
    ),
    "is a type for Blackwell; use float8_e4m3fn or float4_e2m1fn": (
        r"float6_\w+ float4_e2m1_unpacked\w* is_float4_e2m1_unpacked is_f8f6f4_family"
    ),
    "is for Ascend; use T.Kernel, T.alloc_shared, T.alloc_fragment and T.Parallel": (
        r"[Aa]scend\w+ simd Sim[dt]VF MixedKernel (PerCore)?Task Stage alloc_l(1|0\w+) dual_copy"
    ),
    "declares a schedule of roles; use T.Pipelined, or write the roles with T.ws": (
        "WS(Instr|OpRef|Pipeline|Role|Schedule|Scope|Sync|SyncKind) "
        "annotate_ws_(schedule|pipeline_depth)"
    ),
    "belongs to TileLang's emitters of matrix instructions; use T.gemm or T.wgmma_gemm": (
        r"\w*IntrinEmitter\w* WGMMADescriptorParams wgmma_mma ptx_wgmma_\w+ ptx_mma_s(p|m70) "
        r"get_ldmatrix_offset get_mma_micro_size mma_(fill|store\w*) "
        r"alloc_(descriptor|wgmma_desc) \w+_w?gmma_descriptor increase_descriptor_offset "
        r"warpgroup_commit_batch validate_gemm_ab_dtypes "
        r"tvm_(\w+_matrix_sync|b?mma_sync|fill_fragment|mfma\w*|rdna_wmma\w*)"
    ),
    "is what TileLang lowers copies and mbarriers to; use T.tma_copy and T.alloc_barrier": (
        "create_tma_descriptor tma_load ptx_cp_async_bulk create_barriers ptx_wait_barrier "
        r"ptx_init_barrier_thread_count ptx_fence_barrier_init \w*barrier_(arrive_)?expect_tx"
    ),
    "calls into TVM's runtime; do that in Python, around the kernel's call": (
        r"(tvm_)?call_c?packed\w* call_kernel TVMBackend\w+ anylist_\w+ tvm_(stack|struct)_\w+ "
        "tvm_throw_last_error lookup_param (start|end)_profile_intrinsic"
    ),
    "names an intrinsic of TVM or LLVM; use T's own function, or T.call_extern": (
        r"call_llvm_\w+ llvm_lookup_intrinsic_id Call CallEffectKind vscale "
        r"q_multiply_shift\w* get_active_lane_mask"
    ),
    "builds or reads TVM's IR; write a T.prim_func with T.Kernel and Python's statements": (
        "arg func_name func_ret ret buffer buffer_decl buffer_var block_name_suffix_context init "
        "where axis sblock_attr env_thread iter_var IterVar index_map target Range Reduce Let "
        "CommReducer ProducerLoad StringImm tvm_tuple undef ignore_loop_partition "
        "(get|has)_let_value JITFunc WarpSpecializeFrame"
    ),
}


def find_name(name: str) -> Any:
    for reason, patterns in OUT_OF_SCOPE.items():
        if re.fullmatch("|".join(patterns.split()), name):
            raise UnsupportedError(f"{here()}: error: out of scope: T.{name} {reason}")
    if re.fullmatch(r"float8_(e3m4|e4m3b11fnuz)(x\d+)?", name):
        raise UnsupportedError(
            f"{here()}: error: no chip of Tile's has T.{name}; use float8_e4m3fn"
        )
    if is_listed(f"tilelang.language.{name}"):
        return names.find_name("tilelang.language", name)
    return find_vector_type(name) or refuse_name("T", name)
