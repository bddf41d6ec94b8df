"""The log that TileLang's users configure. Compiling writes nothing to it, unless it fails."""

import logging

logger = logging.getLogger("tilelang")


def set_log_level(level: int | str) -> None:
    """Takes a level of `logging`, or its name in any letter case."""
    logger.setLevel(level.upper() if isinstance(level, str) else level)
