"""The groups of tests that are reported apart."""

from dataclasses import dataclass
from pathlib import Path

from .packages import FLASH_QLA, TILE_KERNELS, TILELANG, Package

DRIVERS = Path(__file__).parent / "drivers"


@dataclass(frozen=True)
class Suite:
    name: str
    package: Package
    # The test files, under the package's root.
    pattern: str
    # How many cases share a process. Starting one costs seconds, but a long batch delays the end.
    batch: int
    # The package has no tests, so `pattern` names files in `DRIVERS`.
    has_driver: bool = False
    # Starting the profiler takes longer than a small test does, so tiny kernels may go untimed.
    least_timed_bytes: int = 0

    def find_tests_root(self, root: Path) -> Path:
        return DRIVERS if self.has_driver else root

    def list_files(self, root: Path) -> list[str]:
        base = self.find_tests_root(root)
        return sorted(path.relative_to(base).as_posix() for path in base.glob(self.pattern))


def _of_tilelang(name: str, batch: int) -> Suite:
    pattern = f"testing/python/{name}/test_*.py"
    return Suite(name, TILELANG, pattern, batch, least_timed_bytes=1 << 20)


# In the order that they run: FlashQLA's cases take the longest.
SUITES = {
    suite.name: suite
    for suite in (
        Suite("flash-qla", FLASH_QLA, "gated_delta_rule.py", batch=2, has_driver=True),
        Suite("tile-kernels", TILE_KERNELS, "tests/**/test_*.py", batch=3),
        Suite("examples", TILELANG, "examples/**/test_*.py", batch=2),
        _of_tilelang("kernel", batch=4),
        _of_tilelang("language", batch=12),
        _of_tilelang("issue", batch=12),
    )
}
