from tile_mlir.language import GemmWarpPolicy

__all__ = ["GemmWarpPolicy"]
