"""Game states from outside the engine: saved games, and positions that the caller describes."""
