"""Analysis and review: known answers, no hindsight, and honest noise."""

import numpy as np
import pytest

import ludogym
from ludogym.arena._analysis.intervals import score_interval
from ludogym.arena._analysis.review import _cross_validated_gain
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


@pytest.mark.parametrize("chance", [0.03, 0.13, 0.5, 0.9])
def test_the_interval_of_a_few_rollouts_holds_the_chance_even_when_they_all_agree(chance):
    wins = np.random.default_rng(0).random((1000, 16)) < chance
    intervals = [score_interval(results.astype(float), 0, 1) for results in wins]
    assert all(low < high for _, low, high in intervals)
    assert 0.915 < np.mean([low <= chance <= high for _, low, high in intervals]) < 0.995


def test_late_in_a_game_only_a_move_that_ends_it_has_an_interval_of_no_width():
    agreed = 0
    for seed in range(4):
        game, positions = ludogym.new_game("facestamp", seed), []
        while not game.is_over:
            positions.append(game.clone())
            game.step(game.legal_actions()[0])
        for position in positions[-4:]:
            for move in ludogym.analyse(position, "search:32"):
                (after := position.clone()).step(move.action)
                assert move.low < move.high or after.is_over
                agreed += move.win_chance in (0, 1) and not after.is_over
    assert agreed


def test_among_equal_moves_the_loss_averages_zero_and_a_real_gain_is_found():
    noise = np.random.default_rng(0).normal(0, 0.3, (1000, 40, 5))  # Positions, deals and moves.
    gains = noise - noise[:, :, :1]
    assert gains.mean(1).max(1).mean() > 0.04  # What picking and measuring on the same deals would report.
    assert np.mean([_cross_validated_gain(each) for each in gains]) == pytest.approx(0, abs=0.006)
    gains[:, :, 3] += 0.4
    assert np.mean([_cross_validated_gain(each) for each in gains]) == pytest.approx(0.4, abs=0.01)


def test_a_wrong_argument_of_review_is_named(tmp_path):
    ludogym.match("facestamp", ["greedy", "random"], 1, record=(path := tmp_path / "games.jsonl"))
    records = ludogym.read_records(path)
    wrong = [("record", value) for value in (records, path, ludogym.new_game("facestamp", 0))]
    wrong += [("seats", 0), ("seats", "0"), ("seats", [2]), ("seed", -1), ("progress", 3)]
    for name, value in wrong:
        with pytest.raises(ludogym.LudogymError, match=f"^{name} must be"):
            ludogym.review(**{"record": records[0], "bot": "random", name: value})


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
        for seat in review.seats:
            losses = [move.signed_loss for move in review.moves if move.seat == seat.seat and not move.forced]
            assert seat.mean_loss == pytest.approx(np.mean(losses))
        assert list(review.to_dict()["provenance"]["bots"][0]["sha256"]) == ["facestamp-learned-v3.safetensors"]
    assert min(move.signed_loss for review in reviews for move in review.moves) < 0
    careless, careful = (
        [seat for review in reviews for seat in review.seats if seat.name.startswith(name)]
        for name in ("random", "learned")
    )
    assert sum(seat.mean_loss for seat in careless) > 4 * sum(seat.mean_loss for seat in careful)
    assert sum(seat.mistakes for seat in careless) > 10 + 4 * sum(seat.mistakes for seat in careful)
    one_seat = ludogym.review(records[0], "master:128", seats=[1])
    assert one_seat.moves == [move for move in reviews[0].moves if move.seat == 1]
