#!/usr/bin/env bash
# Installs what is missing, builds into build/, and then does what the argument says.
set -euo pipefail
cd "$(dirname "$0")"

usage="usage: ./build.sh [run | test | lint | lint-changed [BASE] | dist | wheel]
  (nothing)     build the tools in build/bin, and tile_mlir for build/venv/bin/python
  run           also compile, run and check examples/gemm_relu.mlir
  test          also run every test
  lint          also run the formatters' checks, the linters and the type checker
  lint-changed  the same, for the files that differ from the merge base with BASE or main
  dist          also build build/dist, which runs on machines that have no LLVM
  wheel         only build a self-contained Python wheel, into build/wheel
Set MLIR_DIR to use an MLIR 22 that is already there."

action=${1:-build}
case "$#:$action" in
  0:build | 1:run | 1:test | 1:lint | [12]:lint-changed | 1:dist | 1:wheel) ;;
  1:-h | 1:--help) echo "$usage"; exit ;;
  *) echo "$usage" >&2; exit 2 ;;
esac

missing=()
# need PACKAGES TEST...: Debian's PACKAGES are wanted unless TEST succeeds.
need() {
  local packages
  read -ra packages <<<"$1"
  "${@:2}" >/dev/null 2>&1 || missing+=("${packages[@]}")
}

# find_mirror CODENAME: where apt gets that suite of Debian's, if it lists it.
find_mirror() {
  apt-get indextargets --format '$(REPO_URI)' "Origin: Debian" "Codename: $1" | sed -n 1p
}

install_with_apt() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq) mirror
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  # Debian 12 has LLVM 22 only among its security updates, which a minimal system does not list.
  mirror=$(find_mirror bookworm)
  if [[ -n $mirror && -z $(find_mirror bookworm-security) ]] &&
    ! apt-get install --dry-run "$@" >/dev/null 2>&1; then
    echo "Also reading bookworm-security, for this installation only"
    mkdir -p build
    cat /etc/apt/sources.list >build/sources.list 2>/dev/null || true
    printf '\ndeb %s-security bookworm-security main\n' "${mirror%/}" >>build/sources.list
    apt+=(-o "Dir::Etc::SourceList=$PWD/build/sources.list")
    "${apt[@]}" update
  fi
  "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
}

install_system_packages() {
  local llvm=/usr/lib/llvm-22
  if [[ -z ${MLIR_DIR:-} ]]; then
    need libmlir-22-dev test -e $llvm/lib/cmake/mlir/MLIRConfig.cmake
    need mlir-22-tools test -e $llvm/bin/mlir-tblgen
    need llvm-22-dev test -e $llvm/lib/cmake/llvm/LLVMConfig.cmake
    need liblld-22-dev test -e $llvm/lib/liblldELF.a
    need llvm-22-tools test -e $llvm/bin/FileCheck
    MLIR_DIR=$llvm/lib/cmake/mlir
  elif [[ ! -e $MLIR_DIR/MLIRConfig.cmake ]]; then
    echo "MLIR_DIR is $MLIR_DIR, which holds no MLIRConfig.cmake" >&2
    exit 1
  fi
  if [[ -z ${CXX:-} ]]; then
    need clang-22 command -v clang++-22
    need lld-22 command -v ld.lld-22
    export CC=clang-22 CXX=clang++-22 LDFLAGS="-fuse-ld=lld ${LDFLAGS:-}"
  fi
  need cmake command -v cmake
  need ninja-build command -v ninja
  need ccache command -v ccache
  need "python3 python3-venv" python3 -c "import ensurepip"
  need libboost-context-dev compgen -G "/usr/lib/*/libboost_context.a"
  need libgtest-dev test -e /usr/include/gtest/gtest.h
  need zlib1g-dev test -e /usr/include/zlib.h
  need libzstd-dev test -e /usr/include/zstd.h
  if [[ $action == lint* ]]; then
    need clang-format-22 command -v clang-format-22
    need clang-tidy-22 command -v clang-tidy-22
    need clang-22 command -v clang++-22
    need llvm-22-dev test -e $llvm/include/llvm/Support/Registry.h
    need libclang-22-dev test -e $llvm/include/clang/AST/ASTContext.h
  fi
  ((${#missing[@]})) || return 0

  echo "Installing from Debian: ${missing[*]}"
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so install their like yourself." >&2
    exit 1
  fi
  install_with_apt "${missing[@]}"
}

install_python_packages() {
  # The system's packages stay visible, since PyTorch is likely among them.
  cmp -s requirements.txt build/venv/requirements.txt && return
  echo "Installing from PyPI into build/venv: $(grep -v '^#' requirements.txt | xargs)"
  python3 -m venv --system-site-packages build/venv
  build/venv/bin/python -m pip install -q --disable-pip-version-check -r requirements.txt
  build/venv/bin/python -c "import os, pathlib, site
pathlib.Path(site.getsitepackages()[0], 'tile_mlir.pth').write_text(os.path.abspath('build/python'))"
  cp requirements.txt build/venv
}

build() {
  # Without this ccache would pass over every file that uses a precompiled header.
  local ccache="env;CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime;ccache"
  cmake -S . -B build -G Ninja --log-level=WARNING -DMLIR_DIR="$MLIR_DIR" \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$ccache"
  cmake --build build --parallel "$(nproc)" --target all "$@"
}

run_tests() {
  local lit=(build/venv/bin/python -c "import lit.main; lit.main.main()" -sv --show-unsupported)
  # That test reads the free memory of the whole GPU, so no other may run beside it.
  "${lit[@]}" build/test --filter=GPU/leaks
  "${lit[@]}" build/test --filter-out=GPU/leaks
}

# lint_cpp FILE...
lint_cpp() {
  local plugin=build/TidyScope.so
  clang-format-22 --dry-run --Werror "$@" .ci/TidyScope.cpp
  [[ $plugin -nt .ci/TidyScope.cpp ]] ||
    clang++-22 -std=c++20 -shared -fPIC -isystem /usr/lib/llvm-22/include .ci/TidyScope.cpp -o $plugin
  build/venv/bin/python .ci/files_to_tidy.py "$@" |
    xargs -r -d '\n' -n1 -P"$(nproc)" clang-tidy-22 -p build --quiet --load=$plugin
}

# lint_python [FILE...]: types and imports are always checked for the whole package.
lint_python() {
  build/venv/bin/python -m ruff format --check "$@"
  build/venv/bin/python -m ruff check "$@"
  build/venv/bin/python -m mypy
  PYTHONPATH=python build/venv/bin/lint-imports --no-cache --no-logo
  build/venv/bin/python python/check_import_cycles.py
}

lint() {
  local folders=(include lib tools test unittests benchmarks examples) files
  mapfile -d '' files < <(
    find "${folders[@]}" \( -name '*.cpp' -o -name '*.h' -o -name '*.c' \) -print0)
  lint_python
  lint_cpp "${files[@]}"
}

# list_changed COMMIT PATTERN...: with those that git does not track yet.
list_changed() {
  git diff -z --name-only --diff-filter=d "$1" -- "${@:2}"
  git ls-files -z --others --exclude-standard -- "${@:2}"
}

# lint_changed [BASE]
lint_changed() {
  local base=${1:-} name python cpp
  for name in upstream/main origin/main main; do
    [[ -z $base ]] && git rev-parse -q --verify "$name" >/dev/null && base=$name
  done
  base=$(git merge-base "${base:-main}" HEAD)
  mapfile -d '' python < <(list_changed "$base" '*.py')
  mapfile -d '' cpp < <(list_changed "$base" '*.cpp' '*.h' '*.c' ':!.ci')
  echo "Linting ${#python[@]} Python and ${#cpp[@]} C++ files that differ from ${base:0:7}"
  ((${#python[@]} == 0)) || lint_python "${python[@]}"
  ((${#cpp[@]} == 0)) || lint_cpp "${cpp[@]}"
}

install_system_packages
install_python_packages
case $action in
  wheel) MLIR_DIR=$MLIR_DIR build/venv/bin/python -m pip wheel --no-deps -w build/wheel . ;;
  dist | test) build dist ;;
  *) build ;;
esac

case $action in
  run)
    build/bin/tile-translate --tile-to-ptx examples/gemm_relu.mlir -o build/gemm_relu.ptx
    echo "compiled examples/gemm_relu.mlir to build/gemm_relu.ptx"
    build/bin/tile-run examples/gemm_relu.mlir --check
    ;;
  test) run_tests ;;
  lint) lint ;;
  lint-changed) lint_changed "${@:2}" ;;
esac
