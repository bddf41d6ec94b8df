"""The exceptions that the package raises."""


class TileError(RuntimeError):
    """A program or its arguments were refused, or the device failed."""


class UnsupportedError(TileError, AttributeError):
    """A name of TileLang that Tile lacks. To `hasattr`, it is not there."""
