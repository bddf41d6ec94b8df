"""TileLang's pass configs, and what each means here."""

from enum import Enum
from typing import Any

from tile_mlir._support.places import refuse, refuse_name


class _Keys(type(Enum)):  # type: ignore[misc]
    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in vars(cls).get("_member_map_", ()):
            refuse_name("PassConfigKey", name)
        return cls._member_map_[name]


class PassConfigKey(str, Enum, metaclass=_Keys):
    # Tile has a switch for each of these.
    TL_DEVICE_COMPILE_FLAGS = "tl.device_compile_flags"
    TL_DISABLE_FAST_MATH = "tl.disable_fast_math"
    TL_DISABLE_SHARED_MEMORY_REUSE = "tl.disable_shared_memory_reuse"
    TL_DISABLE_TMA_LOWER = "tl.disable_tma_lower"
    TL_DISABLE_WARP_SPECIALIZED = "tl.disable_warp_specialized"
    TL_ENABLE_FAST_MATH = "tl.enable_fast_math"
    # This one is refused.
    TIR_ADD_LOWER_PASS = "tirx.add_lower_pass"
    # These ask for reports, which Tile gives in other ways.
    CUDA_KERNELS_OUTPUT_DIR = "cuda.kernels_output_dir"
    TL_AST_PRINT_ENABLE = "tl.ast_print_enable"
    TL_DEBUG_MERGE_SHARED_MEMORY_ALLOCATIONS = "tl.debug_merge_shared_memory_allocations"
    TL_ENABLE_DUMP_IR = "tl.enable_dump_ir"
    TL_ENABLE_REDUCER_PLAN_VERBOSE = "tl.enable_reducer_plan_verbose"
    TL_ENABLE_VECTORIZE_PLANNER_VERBOSE = "tl.enable_vectorize_planner_verbose"
    TL_LAYOUT_VISUALIZATION_ENABLE = "tl.layout_visualization_enable"
    TL_PASS_PROFILE = "tl.pass_profile"
    # The rest steer TileLang's own passes, and change no result of a correct kernel.
    ARITH_Z3_RLIMIT = "arith.z3_rlimit"
    TIR_DISABLE_CSE = "tirx.disable_cse_tir"
    TIR_DISABLE_STORAGE_REWRITE = "tirx.disable_storage_rewrite"
    TIR_DISABLE_VECTORIZE = "tirx.disable_vectorize"
    TIR_ENABLE_DEBUG = "tirx.enable_debug"
    TIR_ENABLE_EQUIV_TERMS_IN_CSE = "tir.enable_equiv_terms_in_cse_tir"
    TIR_MERGE_STATIC_SMEM = "tirx.merge_static_smem"
    TIR_NOALIAS = "tirx.noalias"
    TIR_SIMPLIFY = "tirx.Simplify"
    TIR_USE_ASYNC_COPY = "tirx.use_async_copy"
    TL_CONFIG_INDEX_BITWIDTH = "tl.config_index_bitwidth"
    TL_CPU_PARALLEL = "tl.cpu_parallel"
    TL_CPU_PARALLEL_MIN_TRIP = "tl.cpu_parallel_min_trip"
    TL_CUDA_COMPILER = "tl.cuda_compiler"
    TL_DISABLE_BUFFER_INIT_CHECK = "tl.disable_buffer_init_check"
    TL_DISABLE_DATA_RACE_CHECK = "tl.disable_data_race_check"
    TL_DISABLE_LOOP_UNSWITCHING = "tl.disable_loop_unswitching"
    TL_DISABLE_OUT_OF_BOUND_WARNING = "tl.disable_out_of_bound_warning"
    TL_DISABLE_PRELOWER_SEMANTIC_CHECK = "tl.disable_prelower_semantic_check"
    TL_DISABLE_SAFE_MEMORY_ACCESS = "tl.disable_safe_memory_legalize"
    TL_DISABLE_SHUFFLE_ELECT = "tl.disable_shuffle_elect"
    TL_DISABLE_THREAD_STORAGE_SYNC = "tl.disable_thread_storage_sync"
    TL_DISABLE_VECTORIZE_256 = "tl.disable_vectorize_256"
    TL_DISABLE_WGMMA = "tl.disable_wgmma"
    TL_DUMP_IR_DIR = "tl.dump_ir_path"
    TL_EMIT_LINE_DIRECTIVES = "tl.emit_line_directives"
    TL_ENABLE_AGGRESSIVE_SHARED_MEMORY_MERGE = "tl.enable_aggressive_shared_memory_merge"
    TL_ENABLE_ASYNC_COPY = "tl.enable_async_copy"
    TL_ENABLE_AUTO_SCHEDULE = "tl.enable_auto_schedule"
    TL_ENABLE_AUTO_WARP_SPECIALIZATION = "tl.enable_auto_warp_specialization"
    TL_ENABLE_FP32X2_REDUCTION = "tl.enable_fp32x2_reduction"
    TL_ENABLE_LOWER_LDGSTG = "tl.enable_lower_ldgstg"
    TL_ENABLE_LOWER_LDGSTG_PREDICATED = "tl.enable_lower_ldgstg_predicated"
    TL_ENABLE_PTXAS_VERBOSE_OUTPUT = "tl.enable_ptxas_verbose_output"
    TL_FORCE_LET_INLINE = "tl.force_let_inline"
    TL_IF_STMT_BINDING_INLINE_REPLAYABLE_BINDS = "tl.if_stmt_binding_inline_replayable_binds"
    TL_LAYOUT_COST_MODEL = "tl.layout_cost_model"
    TL_LAYOUT_VISUALIZATION_FORMATS = "tl.layout_visualization_formats"
    TL_LOOP_UNSWITCHING_ALLOW_NON_TRIVIAL_ELSE = "tl.loop_unswitching_allow_non_trivial_else"
    TL_PASS_PROFILE_THRESHOLD_MS = "tl.pass_profile_threshold_ms"
    TL_PTXAS_REGISTER_USAGE_LEVEL = "tl.ptxas_register_usage_level"
    TL_REDUCER_FORCE_BASELINE = "tl.reducer_force_baseline"
    TL_SIMPLIFY = "tl.Simplify"
    TL_SIMPLIFY_APPLY_CONSTRAINTS_TO_BOOLEAN_BRANCHES = "apply_constraints_to_boolean_branches"
    TL_SIMPLIFY_CONVERT_BOOLEAN_TO_AND_OF_ORS = "convert_boolean_to_and_of_ors"
    TL_SIMPLIFY_ENABLE_LET_INLINE = "enable_simplify_let_inline"
    TL_SIMPLIFY_PROPAGATE_KNOWNS_TO_PROVE_CONDITIONAL = "propagate_knowns_to_prove_conditional"
    TL_SIMPLIFY_PROPAGATE_KNOWNS_TO_SIMPLIFY_EXPRESSIONS = (
        "propagate_knowns_to_simplify_expressions"
    )
    TL_SIMPLIFY_TRANSITIVELY_PROVE_INEQUALITIES = "transitively_prove_inequalities"
    TL_STORAGE_REWRITE_DETECT_INPLACE = "tl.storage_rewrite_detect_inplace"


# The optimisation that each key leaves out.
DISABLED_BY = {
    PassConfigKey.TL_DISABLE_WARP_SPECIALIZED: "roles",
    PassConfigKey.TL_DISABLE_TMA_LOWER: "tma",
    PassConfigKey.TL_DISABLE_SHARED_MEMORY_REUSE: "reuse-shared",
}
# Where Tile gives the report that each key asks for.
REPORTED_BY = {
    PassConfigKey.CUDA_KERNELS_OUTPUT_DIR: "the kernel's 'assembly'",
    PassConfigKey.TL_AST_PRINT_ENABLE: "the kernel's 'mlir'",
    PassConfigKey.TL_DEBUG_MERGE_SHARED_MEMORY_ALLOCATIONS: "the kernel's 'explain()'",
    PassConfigKey.TL_ENABLE_DUMP_IR: "TILE_DEBUG_FLAGS=--mlir-print-ir-after-all",
    PassConfigKey.TL_ENABLE_REDUCER_PLAN_VERBOSE: "the kernel's 'explain()'",
    PassConfigKey.TL_ENABLE_VECTORIZE_PLANNER_VERBOSE: "the kernel's 'explain()'",
    PassConfigKey.TL_LAYOUT_VISUALIZATION_ENABLE: "the kernel's 'explain()'",
    PassConfigKey.TL_PASS_PROFILE: "TILE_DEBUG_FLAGS=--mlir-timing",
}
# Earlier releases wrote "tir." for "tirx.".
_BY_TEXT: dict[str, PassConfigKey] = {
    text: key for key in PassConfigKey for text in (key.value, key.value.replace("tirx.", "tir."))
}


def find_key(given: Any) -> PassConfigKey:
    """Takes a key or its text."""
    if given not in _BY_TEXT:
        raise refuse(f"Tile does not support the pass config {given!r}")
    return _BY_TEXT[given]
