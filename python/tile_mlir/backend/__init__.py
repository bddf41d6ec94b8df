"""Where TileLang keeps its targets."""
