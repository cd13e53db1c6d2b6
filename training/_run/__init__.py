"""A training run: its start, its loop, its checkpoints, its folder and its learning curves."""
