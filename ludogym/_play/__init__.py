"""What the browser table and the terminal share: a game in progress, its hints and the file that records it."""
