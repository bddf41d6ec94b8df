"""The parts of TileLang and TVM that Tile leaves out on purpose, and what to write instead."""

from tile_mlir._support.errors import TileError
from tile_mlir._support.places import refuse

_TVM_IR = (
    "works on TVM's IR, which Tile does not have; write the kernel with T, compile it with "
    "tilelang.compile, and read the result in the kernel's 'mlir' and 'assembly'"
)
_EMITTER = (
    "belongs to TileLang's emitters of matrix instructions; "
    "write T.gemm, which chooses the instructions and their layouts"
)
_INJECTION = (
    "works on CUDA or HIP C++, which Tile does not generate; "
    "write that code in the kernel, with the functions of T"
)
_TOOL = (
    "is one of TileLang's own tools; use a kernel's explain() for its layouts and costs, "
    "TILE_DEVICE=sim to debug it, and profiler.do_bench to time it"
)
_INTERNAL = (
    "is part of TileLang's own compiler; use tilelang.jit or tilelang.compile, "
    "and the kernel that they give"
)
_BLACKWELL = "needs Blackwell's instructions; write T.gemm into a fragment, which runs there too"
_OTHER_CHIPS = (
    "is for a kind of chip that Tile has no target for; "
    "write the kernel with tilelang.language, for the target 'cuda' or 'hip'"
)
_QUANTIZE = "is TileLang's old library for unpacking; write T.cast, T.reinterpret and shifts"

# Where TileLang defines the names of `T`. Those names are supported, and the others there are not.
_MODULES_OF_T = """annotations atomic builtin common copy_op customize dtypes fill_op frame gemm_op
    kernel logical loop math_intrinsics proxy reduce_op scan_op symbolics utils warp_specialize"""

# Each entry covers all that lies below it, and the longest that matches applies.
_PARTS = {
    _TVM_IR: """tvm tilelang.analysis tilelang.engine tilelang.ir tilelang.lower
        tilelang.transform tilelang.testing.ir tilelang.utils.language tilelang.language.ast
        tilelang.language.eager tilelang.language.parser tilelang.language.tir
        tilelang.carver.analysis tilelang.carver.matmul_analysis tilelang.carver.roller.policy""",
    _EMITTER: """tilelang.intrinsics tilelang.cuda.intrinsics tilelang.cuda.language.intrinsics
        tilelang.rocm.intrinsics tilelang.cuda.op tilelang.rocm.op tilelang.primitives
        tilelang.tileop""",
    _INJECTION: """tilelang.contrib tilelang.engine.callback tilelang.register_c_postproc
        tilelang.register_cuda_postproc tilelang.register_hip_postproc
        tilelang.env.COMPOSABLE_KERNEL_INCLUDE_DIR tilelang.env.CUTLASS_INCLUDE_DIR
        tilelang.env.TILELANG_TEMPLATE_PATH""",
    _TOOL: """tilelang.autodd tilelang.instrumentation tilelang.tools tilelang.testing.regression
        tilelang.testing.perf_regression tilelang.testing.process_func tilelang.utils.pass_diff
        tilelang.utils.pass_diff_hook""",
    _INTERNAL: """tilelang._ffi_api tilelang.backend tilelang.cache tilelang.cuda tilelang.errors
        tilelang.jit tilelang.libinfo tilelang.rocm tilelang.autotuner.grouped_compile
        tilelang.profiler.torch_bench tilelang.profiler.wall tilelang.layout.cute """
    + " ".join(f"tilelang.language.{name}" for name in _MODULES_OF_T.split()),
    _BLACKWELL: """tilelang.cuda.intrinsics.macro.mma_sm120_macro_generator
        tilelang.cuda.intrinsics.macro.tcgen05_macro_generator tilelang.cuda.op.gemm.gemm_mma_sm120
        tilelang.cuda.intrinsics.TCGEN05TensorCoreIntrinEmitter
        tilelang.cuda.intrinsics.TensorCoreIntrinEmitterSM120""",
    _OTHER_CHIPS: """tilelang.ascend tilelang.cpu tilelang.metal tilelang.webgpu
        tilelang.profiler.msprof""",
    _QUANTIZE: "tilelang.quantize",
}
_ADVICE = {name: advice for advice, names in _PARTS.items() for name in names.split()}


def find_advice(name: str) -> str | None:
    """For a full name such as "tilelang.tools.Analyzer". None if no entry covers it."""
    while name and name not in _ADVICE:
        name = name.rpartition(".")[0]
    return _ADVICE.get(name)


def is_listed(name: str) -> bool:
    """Whether it has an entry of its own."""
    return name in _ADVICE


def refuse_use(name: str) -> TileError:
    return refuse(f"out of scope: '{name}' {find_advice(name)}")
