"""Estimates of how good a move, a finished game's moves or a deck is."""
