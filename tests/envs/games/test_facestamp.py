"""Each rule and ruling of FaceStamp as a position: the top card, the hands, a move, and what follows."""

from collections import Counter

import pytest
from support.rules.facestamp_position import Position

from ludogym.envs.errors import LudogymError
from ludogym.envs.facestamp.cards import DEFAULT_DECK
from ludogym.envs.game import new_game

FULL = "eye eye ear ear nose mouth"
NO_MOUTH = "eye eye ear ear nose"
NO_NOSE = "eye eye ear ear mouth"

# Cards and set-up


def test_the_default_deck_has_62_cards_of_38_kinds():
    def family(name):
        if "+" in name:
            return "double-entry" if name.split()[1] == name.split()[-1] else "multi-entry"
        return next((word for word in ("joker", "wink", "pustule") if word in name), "single")

    families = Counter(map(family, Counter(DEFAULT_DECK).elements()))
    assert families == {"single": 36, "multi-entry": 12, "double-entry": 4, "joker": 4, "wink": 3, "pustule": 3}
    assert (len(DEFAULT_DECK), new_game("facestamp").setup.num_actions) == (38, 47)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_each_player_is_dealt_five_and_the_card_turned_gives_nobody_anything(players):
    for seed in range(40):
        state = new_game("facestamp", seed, num_players=players).state
        assert (state.hand >= 0).sum(axis=1).tolist() == [5] * players + [0] * (4 - players)
        assert (state.centre.sum(), state.pile_size) == (1, 62 - 5 * players - 1)
        assert not state.face.any() and not state.spots.any()


def test_the_starting_seat_is_drawn_unless_it_is_named():
    drawn = Counter(new_game("facestamp", seed, num_players=3).current_player for seed in range(150))
    assert sorted(drawn) == [0, 1, 2] and min(drawn.values()) > 30
    assert {new_game("facestamp", seed, num_players=3, first_player=1).current_player for seed in range(20)} == {1}


def test_play_goes_round_the_table():
    table = Position("red eye", ["red nose"], ["red ear"], ["red mouth"])
    assert [table.do(f"play red {feature}").player for feature in ("nose", "ear", "mouth")] == [1, 2, 0]


# Which cards fit


@pytest.mark.parametrize(
    ("top", "card", "fits"),
    [
        ("red eye", "blue eye", True),
        ("red eye", "red nose", True),
        ("red eye", "blue nose", False),
        ("red eye", "green ear + red nose", True),
        ("red eye", "blue ear + green mouth", False),
        ("red eye + blue nose", "green nose", True),
        ("red eye + blue nose", "blue mouth", True),
        ("red eye + blue nose", "green ear", False),
        ("red eye + blue eye", "blue mouth", True),
        ("red eye", "nose joker", True),
        ("red wink", "nose joker", True),
        ("eye joker", "nose joker", True),
        ("nose joker", "green ear", True),
        ("nose joker", "blue wink", True),
        ("nose joker", "green pustule", True),
        ("red eye", "red wink", True),
        ("red eye", "blue wink", False),
        ("red eye + blue nose", "blue pustule", True),
        ("red eye + blue nose", "green pustule", False),
        ("red wink", "red mouth", True),
        ("red wink", "red pustule", True),
        ("red wink", "blue eye", False),
        ("red wink", "blue wink", False),
        ("red pustule", "blue pustule", False),
    ],
)
def test_a_card_needs_a_feature_or_a_colour_of_the_top_card(top, card, fits):
    assert (f"play {card}" in Position(top, [card]).choices) == fits


def test_all_marks_of_the_top_card_count_whichever_its_player_used():
    table = Position("red eye", ["red eye + blue nose"], ["blue nose"])
    assert table.do("play red eye + blue nose", "play blue nose").faces == ["eye", "nose"]


def test_playing_is_compulsory_and_the_player_is_asked_even_with_one_choice():
    table = Position("red eye", ["red nose", "red nose", "blue ear"])
    assert (table.player, table.choices) == (0, {"play red nose"})


def test_a_player_with_no_card_that_fits_passes_and_draws_nothing():
    table = Position("red eye", ["blue ear"], ["red nose"], pile=["green mouth"])
    assert table.choices == {"pass"}
    table.do("pass")
    assert (table.player, table.top, table.hand(0), table.state.pile_size) == (1, "red eye", ["blue ear"], 1)


# Stamps


@pytest.mark.parametrize(
    ("top", "card", "stamped"),
    [
        ("red eye", "red eye", "eye"),
        ("red eye", "blue eye", ""),
        ("red eye", "red nose", ""),
        ("blue nose", "red eye + blue nose", "nose"),
        ("red eye + blue nose", "red nose", ""),
        ("red eye + blue nose", "red eye + blue nose", "eye nose"),
        ("red eye + blue nose", "red ear + blue nose", "nose"),
        ("red eye + blue eye", "red eye + blue eye", "eye"),
        ("nose joker", "green nose", "nose"),
        ("green nose", "nose joker", "nose"),
        ("nose joker", "green ear", ""),
        ("green ear", "nose joker", ""),
        ("eye joker", "eye joker", "eye"),
        ("eye joker", "nose joker", ""),
        ("red wink", "red eye", ""),
        ("red pustule", "eye joker", ""),
    ],
)
def test_each_feature_matched_in_its_colour_gives_one_stamp(top, card, stamped):
    assert Position(top, [card]).do(f"play {card}").faces == [stamped, ""]


@pytest.mark.parametrize(
    ("feature", "before", "after"),
    [
        ("eye", "eye", "eye eye"),
        ("eye", "eye eye", "eye eye"),
        ("ear", "ear", "ear ear"),
        ("ear", "ear ear", "ear ear"),
        ("nose", "nose", "nose"),
        ("mouth", "mouth", "mouth"),
    ],
)
def test_a_feature_is_stamped_only_while_it_is_missing(feature, before, after):
    card = f"red {feature}"
    assert Position(card, [card], faces=[before]).do(f"play {card}").faces[0] == after


def test_a_full_face_wins_at_once_and_nobody_draws():
    table = Position("red mouth", ["red mouth"], faces=[NO_MOUTH], pile=["blue ear"]).do("play red mouth")
    assert (table.winners, table.player, table.hand(0), table.state.pile_size) == ([0], None, [], 1)


def test_five_stamps_do_not_win():
    table = Position("red nose", ["red nose"], faces=["eye eye ear ear"]).do("play red nose")
    assert (table.faces[0], table.winners, table.player) == (NO_MOUTH, [], 1)


# Winks


def test_a_wink_offers_the_features_that_its_player_misses():
    table = Position("red eye", ["red wink"], faces=["eye eye ear nose"]).do("play red wink")
    assert table.player == 0
    assert table.choices == {"wink: stamp an ear", "wink: stamp a mouth", "decline the wink"}


def test_everybody_gets_the_winked_stamp_unless_that_feature_is_complete():
    table = Position("red eye", ["red wink"], players=4, faces=["", "eye", "eye eye", "nose"])
    assert table.do("play red wink", "wink: stamp an eye").faces == ["eye", "eye eye", "eye eye", "eye nose"]


def test_a_declined_wink_stamps_nobody_and_is_not_a_pass():
    table = Position("red eye", ["red wink"], pile=["blue ear"]).do("play red wink", "decline the wink")
    assert (table.faces, table.hand(0), table.player) == (["", ""], ["blue ear"], 1)
    assert table.do("pass").top == "red wink"


def test_a_winker_who_completes_their_own_face_wins_alone():
    table = Position("red eye", ["red wink"], players=3, faces=[NO_MOUTH, NO_MOUTH, ""])
    table.do("play red wink", "wink: stamp a mouth")
    assert (table.faces, table.winners) == ([FULL, FULL, "mouth"], [0])


def test_a_wink_can_make_another_player_win():
    table = Position("red eye", ["red wink"], players=3, faces=["", NO_NOSE, NO_MOUTH])
    assert table.do("play red wink", "wink: stamp a mouth").game.returns().tolist() == [-0.5, -0.5, 1]


@pytest.mark.parametrize(
    ("faces", "rewards"),
    [
        (["", NO_MOUTH, NO_MOUTH], [-1 / 2, 1 / 4, 1 / 4]),
        (["", NO_MOUTH, NO_NOSE, NO_MOUTH], [-1 / 3, 1 / 3, -1 / 3, 1 / 3]),
        (["", NO_MOUTH, NO_MOUTH, NO_MOUTH], [-1 / 3, 1 / 9, 1 / 9, 1 / 9]),
    ],
)
def test_other_faces_completed_by_one_wink_share_the_win(faces, rewards):
    table = Position("red eye", ["red wink"], players=len(faces), faces=faces)
    assert table.do("play red wink", "wink: stamp a mouth").game.returns() == pytest.approx(rewards)


# Pustules


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_pustule_must_go_on_a_face_and_ones_own_is_allowed(players):
    table = Position("red eye", ["red pustule"], players=players).do("play red pustule")
    assert table.choices == {f"put spots on Player {seat}" for seat in range(players)}


def test_spots_are_counted_and_faces_are_numbered_from_the_player():
    table = Position("red eye", ["red pustule"], [], ["red pustule"], pile=["blue ear"] * 2)
    table.do("play red pustule", "put spots on Player 0", "pass", "play red pustule")
    table.game.step(table.game.setup.actions.index("face +1"))
    assert (table.spots, table.faces) == ([2, 0, 0], ["", "", ""])


def test_spots_never_stop_a_win():
    table = Position("red eye", ["red pustule"], ["red mouth + green mouth"], ["green mouth"], faces=["", "", NO_MOUTH])
    table.do("play red pustule", "put spots on Player 2", "play red mouth + green mouth", "play green mouth")
    assert (table.spots, table.winners) == ([0, 0, 1], [2])


# Drawing


def test_the_player_draws_back_to_five():
    table = Position("red eye", ["red nose", "blue ear"], pile=["green mouth"]).do("play red nose")
    assert (table.top, table.hand(0)) == ("red nose", ["blue ear", "green mouth"])


@pytest.mark.parametrize(("card", "answer"), [("wink", "wink: stamp a nose"), ("pustule", "put spots on Player 1")])
def test_the_draw_comes_after_the_wink_or_the_pustule(card, answer):
    table = Position("red eye", [f"red {card}"], pile=["green mouth"])
    assert table.do(f"play red {card}").hand(0) == []
    assert table.do(answer).hand(0) == ["green mouth"]


def test_the_centre_is_reshuffled_only_when_a_card_is_needed_and_keeps_its_top():
    table = Position("red eye", ["red nose"], ["red ear"], pile=["green mouth"]).do("play red nose")
    under_the_top = table.state.centre.sum()
    assert table.state.pile_size == 0
    table.do("play red ear")
    assert (table.top, table.state.centre.sum(), table.state.pile_size) == ("red ear", 1, under_the_top - 1)


def test_every_card_of_the_pile_is_as_likely_to_be_drawn():
    pile = ["blue ear", "blue ear", "green mouth", "green nose"]
    table, drawn = Position("red eye", ["red nose"], pile=pile), Counter()
    for seed in range(800):
        table.state.rng = seed
        game = table.game.clone()
        game.step(game.legal_actions()[0])
        drawn[game.setup.kinds[game.states["hand"][0, 0, 0]]] += 1
    assert drawn == pytest.approx({"blue ear": 400, "green mouth": 200, "green nose": 200}, abs=55)


@pytest.mark.parametrize(("players", "cards"), [(2, 12), (3, 17), (4, 22)])
def test_a_deck_too_small_to_reshuffle_is_refused(players, cards):
    assert new_game("facestamp", 0, num_players=players, deck={"red wink": cards}).state.pile_size == 1
    with pytest.raises(LudogymError, match=f"need at least {cards}"):
        new_game("facestamp", 0, num_players=players, deck={"red wink": cards - 1})


# When nobody can play


@pytest.mark.parametrize("players", [2, 3, 4])
def test_when_all_have_passed_a_new_top_card_is_turned_and_that_is_not_a_turn(players):
    table = Position("red eye", players=players, pile=["red eye + blue nose"])
    assert table.do(*["pass"] * (players - 1)).top == "red eye"
    table.do("pass")
    assert (table.top, table.player, table.state.turns) == ("red eye + blue nose", 0, players)
    assert table.faces == [""] * players


def test_after_a_card_is_turned_the_count_of_passes_starts_again():
    table = Position("red eye", pile=["blue ear", "blue ear"]).do("pass", "pass")
    assert table.do("pass").state.pile_size == 1
    assert table.do("pass").state.pile_size == 0


def test_a_card_played_breaks_the_run_of_passes():
    table = Position("red eye", [], ["red nose"], pile=["blue ear"] * 2).do("pass", "play red nose", "pass")
    assert table.top == "red nose"
    assert (table.do("pass").top, table.player) == ("blue ear", 0)


def test_after_all_have_passed_the_next_player_in_order_goes_on():
    table = Position("red eye", ["red nose"], players=3, pile=["blue ear"] * 2)
    assert table.do("play red nose", "pass", "pass", "pass").player == 1


@pytest.mark.parametrize("card", ["blue wink", "blue pustule"])
def test_a_turned_wink_or_pustule_is_only_a_top_card(card):
    table = Position("red eye", ["blue ear"], pile=[card]).do("pass", "pass")
    assert (table.choices, table.faces, table.spots) == ({"play blue ear"}, ["", ""], [0, 0])


def test_turning_a_card_from_an_empty_pile_reshuffles_all_but_the_old_top():
    table = Position("purple eye", pile=[]).do("pass", "pass")
    assert table.top != "purple eye" and table.state.centre.sum() == 2


# The cap on turns


def test_the_cap_is_a_thousand_turns_and_the_most_stamps_win():
    table = Position("red eye", players=3, faces=["eye", "eye ear nose", "nose mouth"], turns=998)
    assert table.do("pass").winners == []
    assert table.do("pass").winners == [1]


def test_the_last_turns_stamp_counts_and_ties_share_the_win():
    table = Position("red eye", ["red eye"], players=3, faces=["", "", "nose"], max_turns=1)
    assert table.do("play red eye").winners == [0, 2]


def test_a_wink_and_its_answer_are_one_turn():
    table = Position("red eye", ["red wink"], faces=["", "nose"], max_turns=1)
    assert table.do("play red wink").winners == []
    assert table.do("wink: stamp a nose").game.returns().tolist() == [0, 0]
