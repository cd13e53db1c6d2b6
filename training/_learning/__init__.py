"""Learning itself: collecting rollouts, their buffers, the opponent pool and the algorithms."""
