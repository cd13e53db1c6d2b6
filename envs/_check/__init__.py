"""`check_game`: finding the mistakes in a game's rules by playing it, with bounds checks, in a process of its own."""
