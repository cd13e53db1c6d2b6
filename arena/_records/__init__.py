"""Records of finished games: writing, reading, replaying and ranking them."""
