"""A built position runs on until a seat is asked. Where it stops must not show in another seat's history."""

import copy
import pickle

import gymnasium as gym
import pytest

import ludogym

OPTIONS = {"num_players": 4, "gifts": 40}


def built(hidden, **keywords):
    """Seat 1 opens first, and is asked only if its hidden card is a defence or a thief."""
    hands = {0: ["police"], 1: [hidden], 2: [], 3: []}
    position = {"first_player": 1, "opening": True, "hands": hands, "columns": dict.fromkeys(range(4), ("gift",) * 4)}
    return ludogym.new_game("beffababbo", 0, position=position, **OPTIONS, **keywords)


class Passer:
    def act(self, observations, masks, seeds):
        return [masks.shape[1] - 1] * len(masks)


@pytest.mark.parametrize("hidden", ["police", "Santa thief 1"])
def test_twins_give_a_seat_the_same_history(hidden):
    def history(card):
        game = built(card, history=True)
        while game.current_player != 0:
            game.step(game.legal_actions()[-1])
        return game.history(0).tolist()

    assert built(hidden).current_player != built("gift").current_player
    assert history(hidden) == history("gift") != []


@pytest.mark.parametrize("history", [False, True])
@pytest.mark.parametrize("copied", [copy.copy, lambda game: pickle.loads(pickle.dumps(game))])
def test_twins_give_the_same_events_in_an_environment_that_starts_from_them(history, copied):
    env = gym.make("ludogym/BeffaBabbo-v0", opponents=Passer(), seat=0, events=16, **OPTIONS)

    def events(card):
        return env.reset(seed=0, options={"game": copied(built(card, history=history))})[1]["events"]

    assert events("police").any() and (events("police") == events("gift")).all()
