"""Where TileLang keeps its helpers for tensors."""
