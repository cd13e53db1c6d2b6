"""What holds for every built-in bot, in both games and at every table size."""

import pickle

import numpy as np
import pytest

import ludogym
from ludogym.envs.authoring.compiler import compile_kernel
from ludogym.envs.batch import Batch, spread_seeds
from ludogym.envs.players import choose, take_turn
from ludogym.envs.setup import make_setup
from ludogym.policies._search.search import drop_losers
from ludogym.policies.loading import load_policies

TABLES = [("facestamp", players) for players in (2, 3, 4)] + [("beffababbo", players) for players in (1, 2, 3, 4)]
GAMES = ["facestamp", "beffababbo"]
ODD_DECKS = {
    "facestamp": {"red eye": 9, "pink eye + brown ear": 6, "nose joker": 3, "yellow wink": 3, "pink pustule": 3},
    "beffababbo": {"gift": 7, "Jack thief 9": 3, "courier 7": 4, "bomb 5": 2},
}


def mid_game(game, size=60, moves=9, **options):
    batch = Batch(make_setup(game, **options), size)
    batch.deal(spread_seeds(5, size))
    (bot,) = load_policies(["random"], batch.setup)
    for _ in range(moves):
        take_turn(bot, batch, np.flatnonzero(~batch.over()))
    return batch, np.flatnonzero(~batch.over())


def wins(game, bot, other, players, games):
    return ludogym.match(game, [bot, *[other] * (players - 1)], games, seed=11).bots[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["random", "greedy", "expert", "search:4", "learned", "master:4"])
@pytest.mark.parametrize(("game", "players"), TABLES)
def test_a_bot_plays_whole_games_by_the_rules(game, players, name):
    result = ludogym.match(game, [name] * players, games=4)
    assert result.games == 4 and sum(side.win_share for side in result.sides) == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["random", "greedy", "expert", "search:4", "learned", "master:4"])
@pytest.mark.parametrize("game", GAMES)
def test_scripts_search_and_lenses_play_any_deck(game, name):
    assert ludogym.match(game, [name] * 3, games=6, deck=ODD_DECKS[game]).complete


@pytest.mark.parametrize("name", ["expert", "learned", "master:4"])
@pytest.mark.parametrize("game", GAMES)
def test_a_bot_loaded_for_one_deck_plays_the_tables_deck(game, name):
    bot, default = ludogym.load_policy(name, game), make_setup(game).options["deck"]
    for deck in (
        {card: 1 + count * (index % 2) for index, (card, count) in enumerate(default.items())},
        ODD_DECKS[game],
    ):
        batch, rows = mid_game(game, size=400, deck=deck)
        seated, named = load_policies([bot, name], batch.setup)
        assert choose(seated, batch, rows).tolist() == choose(named, batch, rows).tolist()
    assert bot.setup.options["deck"] == default


@pytest.mark.parametrize("name", ["random", "greedy", "expert", "search:16", "learned", "master:16"])
@pytest.mark.parametrize("game", GAMES)
def test_a_move_depends_on_neither_the_batch_nor_the_process(game, name):
    batch, rows = mid_game(game)
    (bot,) = load_policies([name], batch.setup)
    before = batch.states.tobytes()
    together = choose(bot, batch, rows)
    assert [choose(bot, batch, rows[[index]])[0] for index in range(len(rows))] == together.tolist()
    assert choose(pickle.loads(pickle.dumps(bot)), batch, rows).tolist() == together.tolist()
    assert batch.states.tobytes() == before


@pytest.mark.parametrize("name", ["search:64", "master:64"])
@pytest.mark.parametrize(("game", "players"), TABLES)
def test_search_cannot_peek(game, players, name):
    batch, rows = mid_game(game, size=20, num_players=players)
    (bot,) = load_policies([name], batch.setup)
    moves, truth = choose(bot, batch, rows), batch.reveal(rows)
    for row in rows:  # Other hidden cards and another future, with the bots' seeds as they were.
        other = batch.game(row).resample(1000 + int(row)).states
        other["seed"], other["decisions"] = batch.states["seed"][row], batch.states["decisions"][row]
        batch.states[row] = other[0]
    assert players == 1 or (batch.reveal(rows) != truth).any(axis=1).all()
    assert choose(bot, batch, rows).tolist() == moves.tolist()


def test_search_drops_only_the_moves_that_trail_by_more_than_their_own_noise():
    """Move 1 overtakes move 0. Moves 2 and 3 trail alike but differ in noise, and move 4 always ties."""
    moves, scores = np.arange(5), np.array([9.0, 10.0, 7.0, 7.0, 10.0])
    squares = np.array([0.0, 2.0, 1.0, 20.0, 0.0])
    count = compile_kernel(drop_losers)(moves, scores, squares, 2.0)
    assert moves[:count].tolist() == [1, 0, 3] and squares[:2].tolist() == [2, 0]


def test_master_plays_no_further_than_the_next_round():
    batch, rows = mid_game("beffababbo")
    (bot,) = load_policies(["master:32"], batch.setup)
    moves = choose(bot, batch, rows).tolist()
    bot.tuning = bot.tuning._replace(depth=bot.tuning.depth + (1 << 16))  # The simulations draw the same numbers.
    assert choose(bot, batch, rows).tolist() == moves
    bot.tuning = bot.tuning._replace(depth=0)
    assert choose(bot, batch, rows).tolist() != moves


def test_random_is_uniform():
    bot, masks = ludogym.load_policy("random", game="facestamp"), np.zeros((30_000, 47), bool)
    masks[:, [3, 17, 46]] = True
    actions = bot.act(np.zeros((len(masks), bot.setup.layout.size)), masks, np.arange(len(masks)))
    assert np.bincount(actions)[[3, 17, 46]] == pytest.approx([10_000] * 3, abs=300)


@pytest.mark.parametrize("name", ["random", "greedy", "expert", "learned-v1", "learned"])
@pytest.mark.parametrize("game", GAMES)
def test_nonsense_observations_still_get_a_move_that_the_mask_allows(game, name):
    bot, random = ludogym.load_policy(name, game=game), np.random.default_rng(0)
    seen = random.choice([0, 0, 1, -3, 1e30, np.nan, np.inf], (500, bot.setup.layout.size))
    masks = random.random((500, bot.setup.num_actions)) < 0.3
    masks[:, -1] = True
    assert masks[np.arange(500), bot.act(seen, masks, np.arange(500))].all()


@pytest.mark.parametrize("name", ["expert", "learned"])
def test_a_wrong_batch_is_refused(name):
    bot = ludogym.load_policy(name, game="facestamp")
    seen, masks = np.zeros((2, bot.setup.layout.size)), np.ones((2, 47), bool)
    for arguments in [(seen[0], masks[0], 0), (seen[:, 1:], masks, [0, 1]), (seen, masks, [0])]:
        with pytest.raises(ludogym.LudogymError, match="takes a batch"):
            bot.act(*arguments)
    with pytest.raises(ludogym.LudogymError, match="row 0 allows no action"):
        bot.act(seen, ~masks, [0, 1])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "bot", "other", "players", "games", "floor"),
    [
        ("facestamp", "greedy", "random", 2, 2000, 0.88),
        ("facestamp", "expert", "random", 2, 10_000, 0.98),
        ("facestamp", "expert", "greedy", 2, 2000, 0.78),
        ("facestamp", "learned", "expert", 2, 20_000, 0.54),
        ("facestamp", "learned", "expert", 3, 15_000, 1 / 3),
        ("facestamp", "learned", "expert", 4, 12_000, 0.25),
        ("facestamp", "master:64", "expert", 2, 1000, 0.54),
        ("beffababbo", "greedy", "random", 4, 1200, 0.45),
        ("beffababbo", "expert", "random", 4, 1200, 0.60),
        ("beffababbo", "expert", "random", 1, 600, 0.90),
        ("beffababbo", "learned", "expert", 4, 1200, 0.32),
    ],
)
def test_the_bots_keep_their_strength(game, bot, other, players, games, floor):
    assert wins(game, bot, other, players, games).low > floor


@pytest.mark.slow
@pytest.mark.parametrize(("game", "players", "games"), [("facestamp", 2, 400), ("beffababbo", 4, 240)])
def test_simulations_alone_find_good_moves_and_more_find_better(game, players, games):
    """Beating the expert takes minutes to show, so benchmarks/strength.py does that. Here its opinion is ignored."""
    few, many = (ludogym.load_policy(f"search:{count}", game=game) for count in (1, 150))
    for bot in (few, many):
        bot.tuning = bot.tuning._replace(trust=0.0, margin=1e6)
    assert wins(game, many, few, players, games).low > 1 / players


@pytest.mark.parametrize(("players", "deterministic"), [(1, False), (1, True), (2, False)])
@pytest.mark.parametrize(("name", "rounds"), [("learned-v3", 11), ("learned", 12)])  # `expert` takes 12 alone.
def test_learned_does_not_stall_at_a_table_with_dummies(name, rounds, players, deterministic):
    batch = Batch(make_setup("beffababbo", num_players=players), 600)
    policy = ludogym.load_policy(name, "beffababbo", deterministic=deterministic)
    batch.deal(spread_seeds(1, batch.size))
    while len(rows := np.flatnonzero(~batch.over())):
        batch.play(policy.act(*batch.look(rows)), rows)
    assert batch.setup.spec.capped(batch.states).mean() < 0.03 and np.median(batch.states["round_number"]) <= rounds
    assert players > 1 or batch.score()[0][:, 0].mean() > 0.97
