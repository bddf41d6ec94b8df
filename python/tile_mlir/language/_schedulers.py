"""Tile schedulers for persistent kernels, which walk over tiles in a `while` loop."""

from typing import Any

from tile_mlir._frontend.tracing.allocations import declare_variable
from tile_mlir._frontend.tracing.trace import pin
from tile_mlir._frontend.tree.integers import ceildiv
from tile_mlir._runtime.kernel import describe_chip
from tile_mlir._runtime.pytorch import find_torch_cuda
from tile_mlir._support.places import refuse
from tile_mlir.language._scalars import clamp


def _count_multiprocessors() -> int:
    """The number that `get_num_sms` gives the author for the grid."""
    if cuda := find_torch_cuda():
        return int(cuda.get_device_properties(0).multi_processor_count)
    return int(describe_chip(None)["multiprocessors"])


def _read(variable: str) -> property:
    def get(scheduler: Any) -> Any:
        if not hasattr(scheduler, variable):
            raise refuse("a scheduler that is not stateful has only 'coord'")
        return getattr(scheduler, variable)[0]

    return property(get)


class BaseTileScheduler:
    """A subclass sets `_total_tiles`, and stores `_m_idx` and `_n_idx` in `update_current_idx`."""

    m_idx, n_idx = _read("_m_idx"), _read("_n_idx")
    linear_idx, current_iter = _read("_linear_idx"), _read("_current_iter")

    def __init__(self, stateful: bool = True, name: str | None = None) -> None:
        self._total_tiles: Any = 0
        if stateful:
            variables = [declare_variable("int32", 0).buffer for _ in range(4)]
            self._m_idx, self._n_idx, self._linear_idx, self._current_iter = variables

    def update_current_idx(self, linear_idx: Any) -> None:
        raise NotImplementedError

    def _move(self, position: Any, iteration: Any) -> None:
        self._linear_idx[0], self._current_iter[0] = pin((position, iteration))
        self.update_current_idx(pin(self.linear_idx))

    def init(self, linear_init: Any) -> None:
        self._move(linear_init, 0)

    def next_tile(self, step: Any) -> None:
        self._move(self.linear_idx + step, self.current_iter + 1)

    def valid(self) -> Any:
        return self.linear_idx < self._total_tiles


class PersistentTileScheduler(BaseTileScheduler):
    """Each worker takes every `num_workers`th tile, in panels of `swizzle_size` columns or rows.

    `m_idx` counts clusters of `cluster_size` tiles. By default there is a block for each SM.
    """

    def __init__(
        self,
        num_m_tiles: Any,
        num_n_tiles: Any,
        num_workers: Any = None,
        swizzle_size: int = 1,
        column_major: bool = True,
        cluster_size: int = 1,
        stateful: bool = True,
        name: str | None = None,
    ) -> None:
        super().__init__(stateful, name)
        if num_workers is None:
            num_workers = _count_multiprocessors() // cluster_size
        self.num_workers = pin(num_workers)
        self.swizzle_size, self.cluster_size = swizzle_size, cluster_size
        rows, columns = pin((ceildiv(num_m_tiles, cluster_size), num_n_tiles))
        self._total_tiles = rows * columns
        self._is_by_columns = column_major
        # A line is a column, or else a row.
        self._line_length, self._lines = (rows, columns) if column_major else (columns, rows)

    def coord(self, tile_id: Any) -> tuple[Any, Any]:
        """The row and the column of a tile, by its place in the order."""
        panel_tiles = self._line_length * self.swizzle_size
        first_line = tile_id // panel_tiles * self.swizzle_size
        # The last panel may be narrower, and a number past the end has none.
        width = clamp(self._lines - first_line, 1, self.swizzle_size)
        along, line = tile_id % panel_tiles // width, first_line + tile_id % panel_tiles % width
        return (along, line) if self._is_by_columns else (line, along)

    def update_current_idx(self, linear_idx: Any) -> None:
        self._m_idx[0], self._n_idx[0] = pin(self.coord(linear_idx))

    def init(self, worker_id: Any) -> None:
        super().init(worker_id)

    def next_tile(self, step: Any = None) -> None:
        super().next_tile(self.num_workers if step is None else step)
