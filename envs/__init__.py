"""The games, and the ways to step them."""
