"""Default values that the commands share with the functions. This imports nothing, so `--help` stays quick."""


class _DefaultNumber(int):
    """A number that `is` tells apart from the same number given by the user."""


DEFAULT_GAMES: int = _DefaultNumber(1200)  # A whole number of seat rotations at every table size.
DEFAULT_SEED: int = _DefaultNumber(0)

# Other people's bots may fail, hang, or remember a deal and work out the next.
ENTRANTS_DEFAULTS = {"on_fault": "forfeit", "move_seconds": 1.0, "paired": False, "seed": None}
