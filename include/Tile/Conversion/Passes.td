//===- Passes.td - Passes out of the tile dialect ----------*- tablegen -*-===//

#ifndef TILE_CONVERSION_PASSES_TD
#define TILE_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def BufferizePass : Pass<"tile-bufferize", "::mlir::ModuleOp"> {
  let summary = "Turn functions on tensors into functions that Tile can call";
  let description = [{
    Upstream's one-shot bufferisation, with the options that an entry point needs.
    Arguments become dense and are not written, unless they are marked
    `bufferization.writable`. Each result becomes a last argument, and keeps its
    attributes. It changes every function on tensors, so a compiler that bufferises for itself
    leaves it out.
  }];
}

def LinalgToTilePass : Pass<"convert-linalg-to-tile", "::mlir::ModuleOp"> {
  let summary = "Turn bufferised linalg ops into fused launches";
  let description = [{
    Takes products, elementwise ops and reductions along one dimension, named or
    generic, and `memref.copy`. Neighbours that have one shape of result, and at most
    one product or reduction among them, share a launch. A `memref.alloc` that only
    launches use becomes a workspace, or nothing if one launch does. One that other
    code uses too gets a warning. Any other linalg op stays, with a remark.

    ```
    linalg.fill ins(%zero) outs(%sum)
    linalg.matmul ins(%A, %B) outs(%sum)
    linalg.generic ins(%sum, %bias) outs(%C) { ... }
    ```
    becomes
    ```
    tile.launch (%block) in (%blocks) threads(%threads) {
      tile.pipelined %k ... { tile.copy ...  tile.copy ...  tile.gemm ... }
      tile.parallel (%i, %j) ... { ... }
      tile.copy %result to %C[%m, %n]
    }
    ```
  }];
  let options = [
    Option<"target", "target", "std::string", "",
           "The chip to choose tiles for, which is recorded on the module">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
                           "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
                           "::mlir::tile::TileDialect"];
}

def OutlineKernelsPass : Pass<"tile-outline-kernels", "::mlir::ModuleOp"> {
  let summary = "Move each launch's body to a kernel function";
  let description = [{
    Needs placed tiles and waits. All kernels go to one new `gpu.module`. A kernel's
    parameters are its pointers, then the sizes and strides that their types
    leave open, then scalars, then tensor maps or a `tile.log`.

    ```
    tile.launch (%x) in (%n) threads(128) { ... %A ... }
    ```
    becomes
    ```
    tile.launch_kernel @kernels::@f_kernel grid(%n) threads 128 ... (%A, %rows)
    gpu.module @kernels [#tile.back_end] { gpu.func @f_kernel(%address, %rows) ... }
    ```
  }];
  let dependentDialects = ["::mlir::gpu::GPUDialect",
                           "::mlir::memref::MemRefDialect"];
}

def OnKernelsPass : Pass<"tile-on-kernels", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Run a pipeline on Tile's kernels, and not on others";
  let description = [{
    Runs `passes` if the module has the target `#tile.back_end`.

    ```
    --tile-on-kernels="passes=cse"
    ```
  }];
  let options = [Option<"passes", "passes", "std::string", "",
                        "What to run on the `gpu.module`">];
}

def TileToGPUPass : Pass<"convert-tile-to-gpu", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Distribute a block's work to its threads";
  let description = [{
    Needs outlined kernels, skewed loops and expanded copies. Lowers all that
    does not depend on the vendor. A fragment becomes an array with constant
    indices, which LLVM keeps in registers. A parallel loop becomes each thread's
    iterations, with the widest loads and stores that are provably aligned.
    Iterations share what does not depend on the variables that they differ in. A
    gemm with no instruction becomes multiply-adds, and a reduction shuffles.

    The ops that remain see their tiles through casts.

    ```
    tile.parallel (%i, %j) in (16, 64) layout(#fragment) { ... tile.load %A[%i, %j] ... }
    ```
    becomes
    ```
    %thread = gpu.thread_id x
    scf.if %in_bounds -> vector<8xf16> { vector.load %A[%row, %column] ... }
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def TileToNVGPUPass : Pass<"convert-tile-to-nvgpu", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lower rings, roles, copies and gemms for NVIDIA chips";
  let description = [{
    Needs `convert-tile-to-gpu`, and like the next two leaves other vendors' kernels
    alone. Uses `nvgpu` for mbarriers, TMA, `cp.async`,
    `ldmatrix` and `mma.sync`, and `nvvm` for the rest. Of the tile dialect, only
    single instructions remain, such as `tile.wgmma`: `nvgpu.warpgroup.mma`
    mishandles transposed operands, and waits after every gemm.

    ```
    %full = tile.consume %ring
    tile.gemm %full, ... async
    ```
    becomes
    ```
    nvgpu.mbarrier.try_wait.parity %full_barriers[%slot], %phase
    nvvm.wgmma.fence.aligned
    tile.wgmma ...
    nvvm.wgmma.commit.group.sync.aligned
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::nvgpu::NVGPUDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def TileToNVVMPass : Pass<"convert-tile-to-nvvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Finish the kernels in the LLVM and NVVM dialects";
  let description = [{
    Needs `convert-nvgpu-to-nvvm`. It differs from
    `convert-gpu-to-nvvm` in that it calls nothing of libdevice, so that PTX needs
    no toolkit; passes tensor maps by value; and fails if any op is left but the
    instructions of the tile dialect.

    ```
    gpu.func @k(%A: memref<0xf16>, %map: !nvgpu.tensormap.descriptor<...>) kernel
    ```
    becomes
    ```
    llvm.func @k(%A: !llvm.ptr, %map: !llvm.ptr {llvm.byval = ..., nvvm.grid_constant})
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::cf::ControlFlowDialect"];
}

def TileToInlinePTXPass : Pass<"convert-tile-to-inline-ptx",
                               "::mlir::gpu::GPUModuleOp"> {
  let summary = "Write the instructions that `nvvm` lacks as inline PTX or intrinsics";
  let description = [{
    Needs `convert-tile-to-nvvm`. Until here every instruction is an op, which
    tests and the simulator can see. Up to four wgmmas in a row on one accumulator
    become one statement.

    ```
    %y = tile.pin %x : f32
    ```
    becomes
    ```
    %y = llvm.inline_asm has_side_effects "", "=f,0" %x
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def TileToAMDGPUPass : Pass<"convert-tile-to-amdgpu", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lower gemms, barriers, shuffles and loads for AMD chips";
  let description = [{
    Needs `convert-tile-to-gpu`, and like the next two leaves other vendors' kernels
    alone. Gemms become MFMA or WMMA, with the widest reads of LDS that the layouts
    allow. Loads of tensors lose their branches, and printing and assertions write
    to the kernel's log.

    ```
    tile.barrier shared
    tile.gemm %a, %b into %sum using<"mfma", ...>
    ```
    becomes
    ```
    amdgpu.lds_barrier
    %row = vector.load %a[...] : vector<8xf16>
    amdgpu.mfma 16x16x16 %column * %row + %sum
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::ROCDL::ROCDLDialect",
                           "::mlir::amdgpu::AMDGPUDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def TileToROCDLPass : Pass<"convert-tile-to-rocdl", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Finish the kernels in the LLVM and ROCDL dialects";
  let description = [{
    Needs `convert-tile-to-amdgpu`. It differs from
    `convert-gpu-to-rocdl` in that it calls nothing of the device libraries, so that
    a code object needs no ROCm, and fails if any op is left but `tile.approximate`.

    ```
    gpu.func @k(%A: memref<0xf16>) kernel { amdgpu.mfma 16x16x16 ... }
    ```
    becomes
    ```
    llvm.func @k(%A: !llvm.ptr) attributes {rocdl.kernel} { rocdl.mfma.f32.16x16x16f16 ... }
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::ROCDL::ROCDLDialect",
                           "::mlir::cf::ControlFlowDialect"];
}

def TileToAMDGCNPass : Pass<"convert-tile-to-amdgcn", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Write the intrinsics, address spaces and alias scopes of AMD's back end";
  let description = [{
    Needs `convert-tile-to-rocdl`. It adds what the simulator has no use for.

    ```
    %array = llvm.alloca %n x f32 : (i64) -> !llvm.ptr
    %y = tile.approximate exp2 %x
    ```
    becomes
    ```
    %array = llvm.alloca %n x f32 : (i64) -> !llvm.ptr<5>
    %y = llvm.call_intrinsic "llvm.amdgcn.exp2"(%x)
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def GPUToSimulatorPass : Pass<"convert-gpu-to-simulator",
                              "::mlir::gpu::GPUModuleOp"> {
  let summary = "Turn kernels into CPU code that calls the simulator";
  let description = [{
    Needs `convert-tile-to-nvvm` or `convert-tile-to-rocdl`, and no later pass. Each instruction becomes
    a call, and each load and store of memory asks the simulator for its address.
    A call's first argument is its place in `sim.sites`, the module's list of
    locations. A kernel takes an array with the address of each parameter.

    ```
    nvvm.barrier0
    ```
    becomes
    ```
    llvm.call @sim.barrier(%site, %zero, %zero)
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def TileToLoopsPass : Pass<"convert-tile-to-loops", "::mlir::ModuleOp"> {
  let summary = "Lower to serial loops: the reference";
  let description = [{
    Needs specialised source with expanded copies. The result defines what a
    program means. Every block starts with its tiles poisoned, floats with NaN.
    Like a GPU's, a launch does nothing once `tileGetStatus` says the call has failed.

    ```
    tile.launch (%x) in (%n) threads(128) { tile.store %v, %A[%x] }
    ```
    becomes
    ```
    scf.for %x = 0 to %n { scf.if %in_bounds { memref.store %v, %A[%x] } }
    ```
  }];
  let options = [Option<"observe", "observe", "bool", "false",
      "Report each sum whose order is open to the functions of Rounding.h">];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::cf::ControlFlowDialect",
                           "::mlir::func::FuncDialect", "::mlir::gpu::GPUDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect"];
}

def SerializeKernelsPass : Pass<"tile-serialize-kernels", "::mlir::ModuleOp"> {
  let summary = "Compile Tile's kernels to a `gpu.binary`";
  let description = [{
    Needs kernels as LLVM's back end takes them. AMD's become a code object. NVIDIA's
    become a cubin if there is a ptxas, and else PTX. Other `gpu.module`s stay.
  }];
  let options = [Option<"assemble", "assemble", "bool", "true",
                        "Whether NVIDIA's may become a cubin, which later chips cannot run">];
}

def AddEntryPointsPass : Pass<"tile-add-entry-points", "::mlir::ModuleOp"> {
  let summary = "Give Tile's public functions checked C entry points";
  let description = [{
    Needs annotated arguments. For a function `f` that launches it adds

    ```
    int32_t f_check(const TileTensor *arguments);
    int32_t f_entry(void *stream, const TileTensor *arguments);
    ```

    The first checks types, sizes, strides and overlap. The second also checks
    alignment, and then calls `f`. Both return 0, or 1 with a message in
    `tileGetLastError()`.
  }];
  let options = [Option<"all", "all", "bool", "false",
                        "Also take public functions that launch nothing">];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::func::FuncDialect",
                           "::mlir::scf::SCFDialect", "::mlir::arith::ArithDialect"];
}

def TileToRuntimePass : Pass<"convert-tile-to-runtime", "::mlir::ModuleOp"> {
  let summary = "Turn the host's tile ops into calls of the runtime";
  let description = [{
    Needs the kernels as a `gpu.binary`, which it embeds. It leaves no `tile` op, and
    every other op as it is. A workspace is a cast from upstream's default descriptor,
    which `reconcile-unrealized-casts` removes after the lowering to LLVM.

    ```
    tile.launch_kernel @kernels::@f_kernel grid(%n) ...
    ```
    becomes
    ```
    llvm.call @tileLaunchKernel(%cache, %binary, %name, %grid, ...)
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
                           "::mlir::memref::MemRefDialect"];
}

def TileToLaunchFuncPass : Pass<"convert-tile-to-launch-func", "::mlir::ModuleOp"> {
  let summary = "Turn the host's tile ops into upstream's";
  let description = [{
    Needs the kernels in the LLVM dialect, or as a `gpu.binary`. A launch becomes a
    `gpu.launch_func` unless its grid is empty, a workspace `gpu.alloc` and
    `gpu.dealloc`, and an assertion `cf.assert`. A tensor map still calls Tile's
    runtime, and an AMD kernel that prints or asserts is refused.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect", "::mlir::gpu::GPUDialect",
                           "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"];
}

def TileToLLVMPass : Pass<"convert-tile-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Lower a module of Tile's host code to the LLVM dialect";
  let description = [{
    Runs after convert-tile-to-runtime. The reference's printing and assertions, and
    integer divisions by zero, become calls of the runtime. Fails if any op is left.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect"];
}

#endif // TILE_CONVERSION_PASSES_TD
