"""A bot with memory gets every event of its seat once, under an id that is ended once."""

import copy
import sys
from collections import defaultdict

import numpy as np
import pytest
from support.environments import every_game

from ludogym import Game, LudogymError, PolicyError, make_setup, new_game
from ludogym.envs import Batch
from ludogym.envs.players import check_policy, choose, choose_in_game, close_game, close_games, prepare, take_turn


class Diarist:
    def __init__(self):
        self.events, self.rewards, self.setups = defaultdict(list), {}, {}

    def act(self, observations, masks, seeds, context):
        for key, first, events in zip(context.ids.tolist(), context.first, context.events, strict=True):
            assert first == (key not in self.events) and key not in self.rewards
            assert not events[: np.count_nonzero(events[:, 0] == 0)].any()
            self.events[key] += events[events[:, 0] > 0].tolist()
            self.setups[key] = context.setup
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(1)

    def end(self, ids, rewards):
        assert self.rewards.keys().isdisjoint(ids.tolist())
        self.rewards.update(zip(ids.tolist(), rewards.tolist(), strict=True))

    def diaries(self):
        return sorted((events, self.rewards[key]) for key, events in self.events.items())


def started(setups, bot, size=3):
    batch = Batch(setups, size)
    prepare(batch, [bot])
    batch.deal(range(size))
    return batch


def finish(bot, batch):
    while len(rows := np.flatnonzero(~batch.over())):
        take_turn(bot, batch, rows)


def expected_diaries(games):
    """Each seat's history up to its last decision, and its reward."""
    diaries = []
    for game in games:
        seen = {}
        while not game.is_over:
            seen[game.current_player] = game.history()
            game.step(game.legal_actions()[-1])
        diaries += [(events.tolist(), game.returns()[seat]) for seat, events in seen.items()]
    return sorted(diaries)


LONG_WAITS = {"num_players": 2, "deck": {"gift": 60, "courier 9": 40, "bomb 1": 10}, "max_rounds": 2}


@pytest.mark.parametrize(
    "setups",
    [
        [make_setup("facestamp", num_players=players, max_turns=30) for players in (2, 4)],
        [make_setup("beffababbo", num_players=players, max_rounds=2) for players in (1, 4)],
        [make_setup("beffababbo", **LONG_WAITS | {"num_players": 1})],
    ],
    ids=["facestamp", "beffababbo", "long waits"],
)
def test_the_contexts_of_an_id_add_up_to_its_seats_history(setups):
    bot = Diarist()
    batch = started(setups, bot)
    finish(bot, batch)
    close_games(batch), close_games(batch), batch.deal()
    games = [Game.deal(setups[row % len(setups)], row, history=True) for row in range(3)]
    assert bot.diaries() == expected_diaries(games)
    assert set(bot.setups.values()) == set(setups)


def test_a_seat_that_waits_for_hundreds_of_events_misses_none():
    class Longest(Diarist):
        longest = 0

        def act(self, observations, masks, seeds, context):
            self.longest = max(self.longest, context.events.shape[1])
            return super().act(observations, masks, seeds, context)

    bot, setup = Longest(), make_setup("beffababbo", **LONG_WAITS)
    finish(bot, batch := started(setup, bot, 2))
    close_games(batch)
    assert bot.longest > 256
    assert bot.diaries() == expected_diaries(Game.deal(setup, seed, history=True) for seed in range(2))


@every_game
def test_a_game_with_history_gives_what_a_batch_gives(game):
    bot, one = Diarist(), new_game(game, 0, history=True)
    expected = expected_diaries([one.clone()])
    while not one.is_over:
        one.step(choose_in_game(bot, one))
    close_game(one), close_game(one)
    assert bot.diaries() == expected


def test_a_bot_that_joins_late_or_is_asked_about_a_clone_gets_the_whole_history_under_a_new_id():
    bot, game = Diarist(), new_game("facestamp", 0, history=True)
    for _ in range(9):
        game.step(game.legal_actions()[0])
    choose_in_game(bot, game), choose_in_game(bot, game), choose_in_game(bot, game.clone())
    assert list(bot.events.values()) == [game.history().tolist()] * 2


@pytest.mark.parametrize(
    "again",
    [Batch.deal, lambda batch: batch.advance([-2] * 3), lambda batch: batch.load(new_game("facestamp", 0))],
    ids=["deal", "advance", "load"],
)
def test_starting_again_ends_the_abandoned_games_with_no_reward(again):
    bot = Diarist()
    batch = started(make_setup("facestamp"), bot)
    take_turn(bot, batch, batch.all_rows)
    again(batch)
    assert list(bot.rewards.values()) == [0, 0, 0]
    take_turn(bot, batch, batch.all_rows)
    assert len(bot.events) == 6


def test_ids_differ_between_batches_with_the_same_deals_and_between_copies():
    bot = Diarist()
    batches = [started(make_setup("facestamp"), bot) for _ in range(2)]
    for batch in (*batches, copy.deepcopy(batches[0])):
        choose(bot, batch, batch.all_rows)
    assert len(bot.events) == 9


def test_a_batch_copied_with_its_bot_goes_on_under_the_same_ids():
    bot = Diarist()
    batch = started(make_setup("facestamp", max_turns=8), bot)
    for _ in range(4):
        take_turn(bot, batch, batch.all_rows)
    pairs = [(bot, batch), copy.deepcopy((bot, batch))]
    for pair in pairs:
        finish(*pair)
        close_games(pair[1])
    assert pairs[1][0].events == bot.events and pairs[1][0].rewards == bot.rewards


@every_game
def test_a_loaded_game_brings_its_history(game):
    bot, source = Diarist(), new_game(game, 0, history=True)
    for _ in range(40):
        source.step(source.legal_actions()[-1])
    batch = started(source.setup, bot, 2)
    batch.load([source, Game.from_json(source.to_json())])
    choose(bot, batch, batch.all_rows)
    assert list(bot.events.values()) == [source.history().tolist(), []]


def test_asking_for_more_events_in_mid_game_never_gives_stale_ones():
    game, batch = new_game("beffababbo", 0, history=True), Batch(make_setup("beffababbo"), 1)
    batch.keep_events(1)
    batch.deal([0])
    for _ in range(100):
        game.step(action := game.legal_actions()[0])
        batch.play([action])
    batch.keep_events(200)
    events = batch.recent_events(200, 0)[0]
    kept = np.count_nonzero(events[:, 0])
    assert 0 < kept < 200 and np.array_equal(events[-kept:], game.history(0)[-kept:])


def test_no_events_are_kept_for_bots_without_memory():
    class Forgetful:
        def act(self, observations, masks, context):  # The third parameter is the seeds, whatever its name.
            return masks.argmax(1)

    batch = started(make_setup("facestamp"), Forgetful())
    assert not batch.keeps_events
    with pytest.raises(LudogymError, match="keeps no events"):
        batch.recent_events(1, 0)


def test_a_game_without_history_refuses_a_bot_that_needs_a_context():
    class Either:
        def act(self, observations, masks, seeds, context=None):
            assert context is None
            return masks.argmax(1)

    game = new_game("facestamp", 0)
    assert choose_in_game(Either(), game) == game.legal_actions()[0]
    with pytest.raises(LudogymError, match="history=True"):
        choose_in_game(Diarist(), game)


def test_a_search_bot_can_have_memory_too():
    class Searcher(Diarist):
        def act_on_views(self, views, seeds, context):
            return self.act(views.observations, views.masks, seeds, context)

    bot, game = Searcher(), new_game("facestamp", 0, history=True)
    choose_in_game(bot, game)
    assert list(bot.events.values()) == [game.history().tolist()]


def test_a_wrapper_that_forwards_everything_plays_with_memory_and_is_not_unwrapped():
    class Fitted(Diarist):
        def for_table(self, setup):
            return Fitted()

    class Wrapper:
        def __getattr__(self, name):
            return getattr(inner, name)

    inner, wrapper, game = Fitted(), Wrapper(), new_game("facestamp", 0, history=True)
    assert check_policy(wrapper, game.setup) is wrapper and check_policy(inner, game.setup) is not inner
    choose_in_game(wrapper, game)
    close_game(game)
    assert inner.diaries() == [(game.history().tolist(), 0)]


@pytest.mark.parametrize("method", ["act", "end"])
def test_a_bot_that_exits_is_blamed(method):
    bot, game = Diarist(), new_game("facestamp", 0, history=True)
    setattr(bot, method, lambda *arguments: sys.exit(0))
    with pytest.raises(PolicyError, match="bot 'mine' tried to end the program"):
        choose_in_game(bot, game, "mine")
        close_game(game)
