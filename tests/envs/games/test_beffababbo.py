"""Each rule and ruling of a BeffaBabbo round as a position. Couriers have a file of their own."""

from collections import Counter

import pytest
from support.rules.beffababbo_position import clearing, new_round, placing, turn_of

from ludogym.envs.beffababbo.cards import CHARACTERS, DEFAULT_DECK
from ludogym.envs.beffababbo.state import OPEN, SAFE, Event
from ludogym.envs.game import Game, new_game
from ludogym.envs.setup import make_setup

# Cards and seats


def test_the_default_deck_has_20_gifts_and_26_other_cards():
    thieves = {f"{name} thief {value}": 1 for name in CHARACTERS for value in (1, 2)}
    bombs, couriers = ({f"{card} 1": 2, f"{card} 2": 2, f"{card} 3": 1} for card in ("bomb", "courier"))
    assert {"gift": 20, "expert": 4, "police": 4, **thieves, **bombs, **couriers} == DEFAULT_DECK
    assert make_setup("beffababbo").num_actions == 22


@pytest.mark.parametrize(("gifts", "rounds"), [(20, 60), (40, 120), (60, 180)])
def test_the_expansion_adds_only_gifts_and_the_cap_is_three_rounds_a_gift(gifts, rounds):
    options = make_setup("beffababbo", gifts=gifts).options
    assert (options["deck"], options["max_rounds"]) == (DEFAULT_DECK | {"gift": gifts}, rounds)


@pytest.mark.parametrize("players", [1, 2, 3, 4])
def test_the_players_support_the_first_characters_unless_they_are_named(players):
    assert make_setup("beffababbo", num_players=players).options["characters"] == list(CHARACTERS[:players])
    assert new_game("beffababbo", 0, characters=["Jack", "Befana"]).state.seat.tolist() == [-1, 1, -1, 0]


def test_the_first_character_is_drawn_among_all_four_unless_it_is_named():
    def firsts(games, **options):
        setup = make_setup("beffababbo", characters=["Befana", "Jack"], **options)
        return Counter(CHARACTERS[Game.deal(setup, seed).states["first"][0]] for seed in range(games))

    assert firsts(400) == pytest.approx(dict.fromkeys(CHARACTERS, 100), abs=35)
    assert firsts(20, first_player=1) == {"Jack": 20}
    assert firsts(20, first_player="Bunny") == {"Bunny": 20}


# Deal


def hand_sizes(table):
    return [len(table.hand(name)) for name in CHARACTERS]


def test_the_next_character_is_first_in_the_next_round():
    assert new_round(deck=["gift"] * 20).asked == "Befana"


def test_each_player_takes_five_on_top_of_those_kept_with_no_limit():
    table = new_round(hands={"Santa": ["police"] * 30, "Bunny": ["expert"]}, deck=["gift"] * 25)
    assert (hand_sizes(table), len(table.deck)) == ([35, 5, 6, 5], 5)


def test_a_short_deck_is_dealt_one_card_at_a_time_in_play_order():
    assert hand_sizes(new_round(deck=["gift"] * 6)) == [1, 2, 2, 1]


def test_dummies_are_dealt_nothing():
    assert hand_sizes(new_round(deck=["gift"] * 20, characters=["Befana", "Jack"])) == [0, 5, 0, 5]


def test_every_card_of_the_deck_is_as_likely_to_be_dealt():
    setup = make_setup("beffababbo", deck={"gift": 40, "police": 20, "Jack thief 1": 20}, first_player=0)
    dealt = sum(Game.deal(setup, seed).states["cards"][0, 0].astype(int) for seed in range(400))
    counts = {name: count for name, count in zip(setup.kinds, dealt, strict=False) if count}
    assert counts == pytest.approx({"gift": 1000, "police": 500, "Jack thief 1": 500}, abs=80)


# Place


def test_a_player_places_one_card_a_column_from_their_own_and_keeps_the_rest():
    table = placing(hands={"Bunny": ["gift", "bomb 1", "police", "expert", "courier 1"]})
    table.do("place gift under Bunny", "place bomb 1 under Jack", "place police under Santa")
    assert table.choices == {"place expert under Befana", "place courier 1 under Befana"}
    table.do("place expert under Befana")
    assert (table.row(2), table.hand("Bunny")) == (["police", "expert", "gift", "bomb 1"], ["courier 1"])


def test_with_four_cards_no_column_may_be_skipped():
    table = placing(hands={"Santa": ["gift"] * 4})
    for name in CHARACTERS:
        assert table.choices == {f"place gift under {name}"}
        table.do(*table.choices)


def test_a_short_hand_must_fill_its_own_column_and_then_goes_where_it_likes():
    table = placing(hands={"Santa": ["gift", "bomb 1"]})
    assert table.choices == {"place gift under Santa", "place bomb 1 under Santa"}
    table.do("place gift under Santa", "place nothing under Befana", "place bomb 1 under Bunny")
    assert (table.row(0), table.asked) == (["gift", None, "bomb 1", None], None)


def test_a_short_hand_may_not_keep_a_card_back():
    table = placing(hands={"Santa": ["gift"] * 3}).do("place gift under Santa")
    assert table.choices == {"place gift under Befana", "place nothing under Befana"}
    assert table.do("place nothing under Befana").choices == {"place gift under Bunny"}


def test_an_empty_hand_is_not_asked_and_its_row_stays_empty():
    table = placing(hands={"Befana": ["gift"]})
    assert table.asked == "Befana"
    table.do("place gift under Befana")
    assert [table.row(row) for row in range(4)] == [[None] * 4, [None, "gift", None, None], [None] * 4, [None] * 4]


def test_a_dummy_places_from_the_deck_own_column_first_while_cards_last():
    table = placing(characters=["Santa"], deck=["gift"] * 7)
    assert [table.row(row) for row in (1, 2, 3)] == [["gift"] * 4, ["gift", None, "gift", "gift"], [None] * 4]


# Open


def test_rows_are_opened_from_the_last_placed_and_each_in_play_order():
    game = new_game("beffababbo", 0, deck={"gift": 20}, first_player="Bunny")
    events = [position.state for _ in range(16) for position in game.step_traced(0)]
    turned = [(state.event_detail, CHARACTERS[state.event_where]) for state in events if state.event == Event.TURNED]
    assert turned == [(row, name) for row in (3, 2, 1, 0) for name in ("Bunny", "Jack", "Santa", "Befana")]


def test_a_gift_goes_to_the_columns_safe_zone_whoever_placed_it():
    table = turn_of("Bunny", 1, columns={"Bunny": ["bomb 1", "gift"]})
    assert (table.won, table.parcels("Bunny"), table.aside) == ({"Bunny": 1}, ["bomb 1"], [])


def test_rows_stay_fixed_so_an_empty_slot_turns_nothing():
    table = turn_of("Santa", 2, columns={"Santa": ["gift", "gift", None]}, hands={"Santa": ["police"]})
    assert (table.asked, table.won, table.parcels("Santa")) == (None, {}, ["gift", "gift"])


# Bombs and thieves


def test_a_bomb_sets_aside_the_top_parcels_of_its_own_column_without_effect():
    table = turn_of("Santa", 3, columns={"Santa": ["police", "gift", "courier 1", "bomb 2"], "Jack": ["gift"]})
    assert (table.parcels("Santa"), table.parcels("Jack")) == (["police"], ["gift"])
    assert (table.aside, table.won) == (["bomb 2", "courier 1", "gift"], {})


def test_empty_slots_do_not_count_towards_a_cards_value():
    table = turn_of("Santa", 3, columns={"Santa": ["police", "gift", None, "bomb 1"]})
    assert table.column("Santa") == ["police", None, None, None]


@pytest.mark.parametrize(("card", "won"), [("bomb 3", {"Santa": 2}), ("Jack thief 3", {"Santa": 2, "Jack": 1})])
def test_a_card_takes_what_there_is_and_never_reaches_from_the_open_zone_into_the_safe(card, won):
    table = turn_of("Santa", 1, columns={"Santa": ["gift", card]}, won={"Santa": 2})
    assert (table.parcels("Santa"), table.won) == ([], won)


def test_bombed_parcels_stay_unseen_by_all_but_their_placer():
    table = turn_of("Santa", 2, columns={"Santa": [None, "police", "bomb 1"]})
    layout, police = table.game.setup.layout, table.kinds.index("police")
    assert [bool(table.game.observation(seat)[layout["aside"]][police]) for seat in range(4)] == [0, 1, 0, 0]


def test_a_thief_steals_gifts_for_the_character_on_the_card_and_the_rest_has_no_effect():
    table = turn_of("Santa", 3, columns={"Santa": ["gift", "gift", "bomb 3", "Bunny thief 2"]})
    assert (table.won, table.parcels("Santa"), table.aside) == ({"Bunny": 1}, ["gift"], ["bomb 3", "Bunny thief 2"])


def test_a_thief_shows_what_it_takes():
    table = turn_of("Santa", 2, columns={"Santa": [None, "police", "Jack thief 1"]})
    layout, police = table.game.setup.layout, table.kinds.index("police")
    assert all(table.game.observation(seat)[layout["aside"]][police] for seat in range(4))
    assert table.standing(OPEN, "Santa") == []


def test_a_thief_steals_for_a_dummy_too():
    assert turn_of("Santa", 1, columns={"Santa": ["gift", "Jack thief 1"]}, num_players=1).won == {"Jack": 1}


# Experts and police


@pytest.mark.parametrize("players", [4, 1])
@pytest.mark.parametrize("card", ["expert", "police"])
def test_a_turned_defence_stands_in_that_zone_even_a_dummys(card, players):
    table = turn_of("Bunny", 0, columns={"Bunny": [card]}, num_players=players)
    assert (table.standing(OPEN, "Bunny"), table.standing(SAFE, "Bunny"), table.aside) == ([card], [], [])


@pytest.mark.parametrize(
    ("defence", "card"), [("expert", "bomb 2"), ("police", "Jack thief 2"), ("police", "Santa thief 1")]
)
def test_a_defence_blocks_by_itself_once_even_ones_own_thief_and_is_set_aside(defence, card):
    table = turn_of("Santa", 1, columns={"Santa": ["gift", card]}, open_defences={"Santa": [defence] * 2})
    assert (table.parcels("Santa"), table.won, table.standing(OPEN, "Santa")) == (["gift"], {}, [defence])
    assert set(table.aside) == {defence, card}


def test_a_defence_is_spent_even_with_nothing_to_protect():
    table = turn_of("Santa", 0, columns={"Santa": ["bomb 1"]}, open_defences={"Santa": ["expert"]})
    assert table.aside == ["bomb 1", "expert"]


@pytest.mark.parametrize(("defence", "card"), [("police", "bomb 1"), ("expert", "Jack thief 1")])
def test_the_wrong_defence_stops_nothing_and_is_not_one_of_the_parcels(defence, card):
    table = turn_of("Santa", 1, columns={"Santa": ["gift", card]}, open_defences={"Santa": [defence]})
    assert (table.parcels("Santa"), table.standing(OPEN, "Santa")) == ([], [defence])


def test_a_defence_guards_only_its_own_zone_and_column():
    elsewhere = {"open_defences": {"Jack": ["expert"]}, "safe_defences": {"Santa": ["expert"]}}
    assert turn_of("Santa", 1, columns={"Santa": ["gift", "bomb 1"]}, **elsewhere).aside == ["bomb 1", "gift"]


def test_a_player_may_lay_any_number_of_defences_before_turning():
    table = turn_of("Santa", 1, columns={"Santa": ["gift", "bomb 1"]}, hands={"Santa": ["expert", "police", "police"]})
    assert table.choices == {"lay expert in the Open zone", "lay police in the Open zone", "turn the parcel"}
    table.do("lay police in the Open zone", "lay expert in the Open zone")
    assert table.choices == {"lay police in the Open zone", "turn the parcel"}
    table.do("turn the parcel")
    assert (table.parcels("Santa"), table.standing(OPEN, "Santa")) == (["gift"], ["police"])


def test_defending_is_blind_so_there_is_no_second_chance():
    table = turn_of("Santa", 1, columns={"Santa": ["gift", "bomb 1"]}, hands={"Santa": ["expert"]})
    table.do("turn the parcel")
    assert (table.asked, table.parcels("Santa"), table.hand("Santa")) == (None, [], ["expert"])


def test_a_window_with_no_usable_card_is_skipped():
    table = turn_of("Santa", 0, columns={"Santa": ["gift"], "Jack": ["gift"]}, hands={"Santa": ["bomb 1", "courier 1"]})
    assert (table.asked, table.won) == (None, {"Santa": 1})


# Attacks


def test_an_attack_comes_first_and_acts_as_if_turned_in_the_target_zone():
    table = turn_of(
        "Befana",
        2,
        columns={"Befana": [None, None, "gift"], "Santa": ["police", "gift"]},
        hands={"Befana": ["Befana thief 1", "expert"]},
    )
    assert table.choices == {"attack with Befana thief 1", "do not attack"}
    table.do("attack with Befana thief 1", "send the thief to Santa")
    assert (table.won, table.parcels("Santa"), table.aside) == ({"Befana": 1}, ["police"], ["Befana thief 1"])
    assert table.choices == {"lay expert in the Open zone", "turn the parcel"}


def test_an_attack_steals_for_the_character_on_the_card_whoever_plays_it():
    table = turn_of("Befana", 0, columns={"Jack": ["gift"]}, hands={"Befana": ["Santa thief 2"]})
    assert table.do("attack with Santa thief 2", "send the thief to Jack").won == {"Santa": 1}


def test_a_thiefs_action_and_its_target_are_counted_from_the_actors_character():
    table = turn_of("Bunny", 1, columns={"Befana": ["gift"]}, hands={"Bunny": ["Jack thief 1"]})
    action = table.game.setup.actions.index
    assert table.go_on(action("thief 1 of character +1")).go_on(action("character +3")).won == {"Jack": 1}


def test_the_targets_are_the_opponents_with_parcels_dummies_included():
    columns = {"Santa": ["gift"], "Befana": ["gift"], "Jack": ["gift"]}
    table = turn_of("Santa", 0, columns=columns, hands={"Santa": ["Santa thief 1"]}, won={"Bunny": 2}, num_players=2)
    assert table.do("attack with Santa thief 1").choices == {"send the thief to Befana", "send the thief to Jack"}


def test_a_thief_with_no_target_is_not_offered():
    table = turn_of("Santa", 0, columns={"Santa": ["gift"]}, hands={"Santa": ["Santa thief 1"]}, won={"Jack": 2})
    assert (table.asked, table.hand("Santa")) == (None, ["Santa thief 1"])


def test_one_attack_a_turn_and_it_comes_even_with_an_empty_slot():
    table = turn_of("Santa", 2, columns={"Jack": ["gift"] * 3}, hands={"Santa": ["Santa thief 1"] * 2})
    assert table.do("attack with Santa thief 1", "send the thief to Jack").asked is None
    for _ in ("Befana", "Bunny", "Jack", "Santa"):
        table.go_on()
    assert table.choices == {"attack with Santa thief 1", "do not attack"}


def test_only_police_already_standing_block_an_attack():
    def attacked(**defences):
        hands = {"Santa": ["Santa thief 1"], "Jack": ["police"]}
        table = turn_of("Santa", 0, columns={"Jack": ["gift"]}, hands=hands, **defences)
        return table.do("attack with Santa thief 1", "send the thief to Jack")

    assert (attacked().won, attacked().hand("Jack")) == ({"Santa": 1}, ["police"])
    blocked = attacked(open_defences={"Jack": ["police"]})
    assert (blocked.won, blocked.parcels("Jack"), blocked.aside) == ({}, ["gift"], ["police", "Santa thief 1"])


def test_declining_to_attack_keeps_the_thief_and_the_turn_goes_on():
    table = turn_of("Santa", 0, columns={"Santa": ["gift"], "Jack": ["gift"]}, hands={"Santa": ["Santa thief 1"]})
    table.do("do not attack")
    assert (table.won, table.hand("Santa")) == ({"Santa": 1}, ["Santa thief 1"])


def test_with_attacks_switched_off_thieves_still_work_as_parcels():
    columns = {"Santa": ["gift", "Bunny thief 1"], "Jack": ["gift"]}
    table = turn_of("Santa", 1, columns=columns, hands={"Santa": ["Santa thief 1"]}, thief_attack=False)
    assert (table.asked, table.won) == (None, {"Bunny": 1})


# Clear, and the end


def test_unused_defences_and_set_aside_cards_return_to_the_deck_and_hands_are_kept():
    standing = {"open_defences": {"Santa": ["expert"]}, "safe_defences": {"Jack": ["police"]}}
    table = clearing(
        **standing, aside=["bomb 1", "police"], hands={"Bunny": ["expert"]}, deck=["gift"], won={"Jack": 1}
    )
    assert table.deck == ["bomb 1", "expert", "gift", "police", "police"]
    assert (table.aside, table.standing(OPEN, "Santa"), table.standing(SAFE, "Jack")) == ([], [], [])
    assert (table.hand("Bunny"), table.won) == (["expert"], {"Jack": 1})


def test_the_most_gifts_win_as_in_the_rulebooks_example():
    table = clearing(won={"Santa": 4, "Befana": 7, "Bunny": 4, "Jack": 5}, deck=[])
    assert table.winners == ["Befana"]
    assert table.game.returns() == pytest.approx([-1 / 3, 1, -1 / 3, -1 / 3])


@pytest.mark.parametrize(
    ("gifts", "rewards"),
    [
        ((7, 3, 7, 3), [1 / 3, -1 / 3, 1 / 3, -1 / 3]),
        ((6, 6, 2, 6), [1 / 9, 1 / 9, -1 / 3, 1 / 9]),
        ((5,) * 4, [0] * 4),
    ],
)
def test_ties_share_the_win(gifts, rewards):
    assert clearing(won=zip(CHARACTERS, gifts, strict=True), deck=[]).game.returns() == pytest.approx(rewards)


def test_a_dummy_can_win_or_share_and_rewards_follow_the_seats_characters():
    lost = clearing(won={"Santa": 3, "Jack": 1}, deck=[], characters=["Jack", "Befana"])
    assert (lost.winners, lost.game.returns().tolist()) == (["Santa"], pytest.approx([-1 / 3, -1 / 3]))
    shared = clearing(won={"Santa": 2, "Jack": 2}, deck=[], characters=["Jack", "Befana"])
    assert shared.game.returns() == pytest.approx([1 / 3, -1 / 3])


@pytest.mark.parametrize("last_gift", [{"hands": {"Jack": ["gift"]}}, {"aside": ["gift"]}, {"deck": ["gift"]}])
def test_the_match_goes_on_while_any_gift_is_not_won(last_gift):
    assert not clearing(won={"Santa": 19}, **({"deck": []} | last_gift)).game.is_over


def test_the_end_is_checked_only_when_the_round_ends():
    columns = {"Bunny": ["gift"], "Jack": ["courier 1"]}
    table = turn_of("Bunny", 0, columns=columns, won={"Jack": 3}, deck=["bomb 1"])
    assert (table.won, table.game.is_over) == ({"Bunny": 1, "Jack": 3}, False)
    table.go_on().go_on()
    assert (table.won, table.game.is_over) == ({"Bunny": 1, "Jack": 2}, False)


def test_at_the_cap_the_match_is_scored_as_it_stands():
    stalled = {"won": {"Santa": 1, "Bunny": 2}, "hands": {"Santa": ["gift"] * 5}, "max_rounds": 3}
    assert clearing(round_number=2, **stalled).winners == []
    assert clearing(round_number=3, **stalled).winners == ["Bunny"]
