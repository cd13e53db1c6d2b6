"""Bots as a user would write them, sound and faulty."""

import numpy as np


class First:
    """Plays its first legal action."""

    def __init__(self, name="first"):
        self.name = name

    def act(self, observations, masks, seeds):
        return masks.argmax(1)


class Faulty(First):
    """Sound for its first `moves` decisions; from then on `fault(masks)` answers."""

    def __init__(self, fault, moves=3000):
        super().__init__("faulty")
        self.fault, self.moves = fault, moves

    def act(self, observations, masks, seeds):
        self.moves -= len(masks)
        return masks.argmax(1) if self.moves >= 0 else self.fault(masks)


def raising(error):
    def fault(masks):
        raise error

    return fault


FAULTS = {
    "raised ZeroDivisionError: oops": raising(ZeroDivisionError("oops")),
    "tried to end the program": raising(SystemExit(0)),
    "returned None": lambda masks: None,
    "whole numbers": lambda masks: np.full(len(masks), np.nan),
    "is not legal": lambda masks: masks.argmin(1),
    "action 999": lambda masks: np.full(len(masks), 999),
}
