"""Monte Carlo estimates of how good a move is, of a finished game's mistakes, and of how a deck plays."""
