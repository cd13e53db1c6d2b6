"""What keeping events costs: `python benchmarks/events.py`. Each figure is the best of several runs, in CPU time."""

import time
from collections.abc import Callable

import numpy as np

import ludogym
from ludogym.envs import Batch

GAMES, STEPS, RUNS, EVENTS = 1024, 100, 7, 16


def batch_seconds(game: str, events: int) -> float:
    """For each decision: the step, the observation and, if any are asked for, the acting seat's last events."""
    batch, spent = Batch(ludogym.make_setup(game), GAMES, num_threads=1), 0.0
    if events:
        batch.keep_events(events)
    batch.deal(range(GAMES))
    for _ in range(STEPS):
        orders = np.where(batch.over(), -2, batch.masks().argmax(1))
        start = time.process_time()
        seats = batch.advance(orders)[2]
        if events:
            batch.recent_events(events, seats)
        spent += time.process_time() - start
    return spent / (GAMES * STEPS)


def game_seconds(game: str, events: int) -> float:
    """For each `Game.step`."""
    first, actions = ludogym.new_game(game, 0, history=bool(events)), []
    clones = [first.clone() for _ in range(STEPS)]
    while not first.is_over:
        actions.append(first.legal_actions()[0])
        first.step(actions[-1])
    start = time.process_time()
    for clone in clones:
        for action in actions:
            clone.step(action)
    return (time.process_time() - start) / (STEPS * len(actions))


def report(label: str, seconds: Callable[[str, int], float], game: str) -> None:
    plain, kept = np.min([[seconds(game, events) for events in (0, EVENTS)] for _ in range(RUNS)], axis=0) * 1e9
    print(f"{game}, {label}: {plain:,.0f} ns a decision, and {kept:,.0f} with events ({kept / plain:.1f} times)")


if __name__ == "__main__":
    for name in ("facestamp", "beffababbo"):
        report(f"a batch of {GAMES:,}", batch_seconds, name)
        report("one game", game_seconds, name)
