# ruff: noqa: F821 (lit defines `config`)
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import lit.formats

tests = Path(__file__).parent
build = Path(config.build_dir)
examples = tests.parent / "examples"
hip_include = Path(os.environ.get("ROCM_PATH", "/opt/rocm")) / "include"

config.name = "Tile"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test", ".py", ".c"]
config.excludes = ["Inputs", "lit.cfg.py", "conftest.py", "generator", "support.py"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")

for name in ("CUDA_HOME", "CUDA_VISIBLE_DEVICES", "HOME", "TILE_AMD_LAYOUTS", "TILE_PTXAS"):
    if name in os.environ:
        config.environment[name] = os.environ[name]
folders = [build / "bin", build / "test", config.llvm_tools_dir, os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(map(str, folders))
config.environment["PYTHONPATH"] = str(build / "python")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["TILE_CACHE_DIR"] = ""

# These test the tools and the simulator, or run on a GPU by themselves.
not_numerical = " ".join(
    f"--ignore=%source/test/python/test_{name}.py"
    for name in (
        *("cache", "code_objects", "explanation", "frontend_torch", "leaks", "libraries", "limits"),
        *("removals", "tile_run", "torch", "tuner", "tuning_files"),
        *("files", "interrupts", "retracing_torch", "torch_bookkeeping"),
    )
)
config.substitutions += [
    ("%numerical", f"%pytest --device=cuda %source/test/python {not_numerical}"),
    ("%pytest", f"{sys.executable} -m pytest -q"),
    ("%python", sys.executable),
    ("%examples", str(examples)),
    ("%build", str(build)),
    ("%fake_cuda", f"LD_LIBRARY_PATH={build / 'test' / 'fake-cuda'}"),
    ("%fake_hip", f"LD_LIBRARY_PATH={build / 'test' / 'fake-hip'}"),
    ("%hip_include", str(hip_include)),
    ("%cxx", config.cxx),
    ("%cc", config.cc),
    ("%mlir_dir", config.mlir_dir),
    ("%mlir_include", str(Path(config.mlir_dir).parents[2] / "include")),
    ("%source", str(tests.parent)),
    (
        "%link_runtime",
        f"-I{tests.parent}/include -L{build}/lib -Wl,-rpath,{build}/lib -lTileRuntime",
    ),
]


def says(message, tool, *flags):
    """A feature is off only where a tool names its absence, so other failures fail tests."""
    command = [build / "bin" / tool, *flags, examples / "gemm_nt.mlir"]
    result = subprocess.run(command, capture_output=True, check=False)
    return message in result.stdout + result.stderr


if not says(b"needs the CUDA toolkit", "tile-translate", "--tile-to-cubin"):
    config.available_features.add("ptxas")
if not says(b"no GPU to run on", "tile-run"):
    config.available_features.add("gpu")
if importlib.util.find_spec("torch"):
    config.available_features.add("torch")
if (hip_include / "hip" / "hip_runtime_api.h").exists():
    config.available_features.add("hip-headers")
