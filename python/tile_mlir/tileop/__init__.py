"""Where TileLang keeps `GemmWarpPolicy`."""
