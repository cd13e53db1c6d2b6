"""Analysis and review: known answers, no hindsight, and honest noise."""

import numpy as np
import pytest

import ludogym
from ludogym.policies.loading import load_policies

GAMES = ["facestamp", "beffababbo"]


def with_a_choice(game, seed=3, after=6):
    game = ludogym.new_game(game, seed=seed)
    for _ in range(after):
        game.step(ludogym.choose_action("random", game))
    while len(game.legal_actions()) < 3:
        game.step(ludogym.choose_action("random", game))
    return game


@pytest.mark.parametrize("bot", ["master:200", "search:200", "greedy"])
@pytest.mark.parametrize("name", GAMES)
def test_every_move_is_estimated_from_what_the_seat_knows(name, bot):
    game = with_a_choice(name)
    before, moves = game.to_json(), ludogym.analyse(game, bot, seed=1)
    assert sorted(move.action for move in moves) == game.legal_actions() and game.to_json() == before
    assert [move.win_chance for move in moves] == sorted((move.win_chance for move in moves), reverse=True)
    assert all(0 <= move.low < move.win_chance < move.high <= 1 for move in moves)
    assert all(move.text == game.describe(move.action) for move in moves)
    assert ludogym.analyse(game.resample(9), bot, seed=1) == moves != ludogym.analyse(game, bot, seed=2)


@pytest.mark.parametrize("bot", ["master:100", "expert"])
def test_a_winning_card_is_certain(bot):
    position = {
        "hands": {0: ["red nose", "red eye", "red ear", "blue mouth", "green ear"]},
        "top": "red nose",
        "faces": {0: ["eye", "eye", "ear", "ear", "mouth"], 1: ["eye", "eye", "ear", "ear", "nose"]},
        "player": 0,
    }
    best, *others = ludogym.analyse(ludogym.new_game("facestamp", seed=0, position=position), bot)
    assert (best.text, best.low) == ("play red nose", 1) and all(move.high < 0.95 for move in others)


def test_the_intervals_hold_the_mean_of_many_analyses():
    game, (bot,) = with_a_choice("facestamp"), load_policies(["master:200"], ludogym.make_setup("facestamp"))
    runs = [min(ludogym.analyse(game, bot, seed), key=lambda move: move.action) for seed in range(100)]
    truth = np.mean([move.win_chance for move in runs])
    assert 0.87 <= np.mean([move.low <= truth <= move.high for move in runs]) < 1


@pytest.mark.parametrize(("game", "message"), [("facestamp", "takes a Game"), (None, "the game is over")])
def test_only_a_live_game_is_analysed(game, message):
    if game is None:
        game = ludogym.new_game("facestamp", seed=0, max_turns=1)
        while not game.is_over:
            game.step(game.legal_actions()[0])
    with pytest.raises(ludogym.LudogymError, match=message):
        ludogym.analyse(game)


def test_a_review_flags_random_play_and_spares_good_play(tmp_path):
    ludogym.match("facestamp", ["random", "learned"], 6, record=tmp_path / "games.jsonl")
    records = ludogym.read_records(tmp_path / "games.jsonl")
    reviews = [ludogym.review(record, "master:128") for record in records]
    for record, review in zip(records, reviews, strict=True):
        assert [move.action for move in review.moves] == record.actions
        assert all((move.better_action is None) == (move.loss == 0) for move in review.moves)
    careless, careful = (
        [seat for review in reviews for seat in review.seats if seat.name.startswith(name)]
        for name in ("random", "learned")
    )
    assert sum(seat.mean_loss for seat in careless) > 4 * sum(seat.mean_loss for seat in careful)
    assert sum(seat.mistakes for seat in careless) > 10 + 4 * sum(seat.mistakes for seat in careful)
    one_seat = ludogym.review(records[0], "master:128", seats=[1])
    assert one_seat.moves == [move for move in reviews[0].moves if move.seat == 1]
