"""Each rule and ruling of BeffaBabbo's couriers and Safe zones as a position.

A hand of one card, or a deck of one kind, decides what a courier fetches.
"""

from collections import Counter

import pytest
from support.rules.beffababbo_position import turn_of

from ludogym.envs.beffababbo.state import OPEN, SAFE

DECK, BEFANA, BUNNY, JACK = (
    f"fetch from {source}" for source in ("the deck", "Befana's hand", "Bunny's hand", "Jack's hand")
)


def santa_turns(courier, **table):
    """Jack placed it. Bunny's three gifts are there because a deck needs four cards."""
    table["won"] = {"Bunny": 3} | table.get("won", {})
    return turn_of("Santa", 3, columns={"Santa": [None, None, None, courier]} | table.pop("columns", {}), **table)


# Fetching


def test_the_zones_owner_gets_as_many_parcels_as_the_couriers_value():
    table = santa_turns("courier 3", deck=["gift"] * 5)
    assert (table.won, table.deck, table.aside) == ({"Santa": 3, "Bunny": 3}, ["gift"] * 2, ["courier 3"])


def test_the_set_aside_cards_go_into_the_deck_first():
    table = santa_turns("courier 1", deck=[], aside=["gift", "gift"])
    assert (table.won["Santa"], table.deck, table.aside) == (1, ["gift"], ["courier 1"])


def test_the_source_is_chosen_card_by_card_among_those_with_a_card_but_never_ones_own_hand():
    table = santa_turns("courier 2", hands={"Santa": ["gift"], "Befana": ["gift"], "Jack": ["gift", "gift"]})
    assert (table.asked, table.choices) == ("Santa", {DECK, BEFANA, JACK})
    assert table.do(BEFANA).choices == {DECK, JACK}
    table.do(JACK)
    assert (table.won["Santa"], table.hand("Santa"), table.hand("Befana"), table.hand("Jack")) == (
        2,
        ["gift"],
        [],
        ["gift"],
    )


def test_an_empty_deck_is_no_source():
    assert santa_turns("courier 1", deck=[], hands={"Befana": ["gift"], "Jack": ["gift"]}).choices == {BEFANA, JACK}


def test_a_single_source_is_used_without_asking():
    table = santa_turns("courier 1", deck=[], hands={"Jack": ["gift"]})
    assert (table.asked, table.won["Santa"], table.hand("Jack")) == (None, 1, [])


def test_a_hand_gives_a_random_card():
    table, kept = santa_turns("courier 1", hands={"Jack": ["gift", "gift", "gift", "bomb 1"]}), Counter()
    before = table.game.states.copy()
    for seed in range(200):
        table.game.states[:] = before
        table.state.rng = seed
        kept["bomb 1" in table.do(JACK).hand("Jack")] += 1
    assert kept == pytest.approx({True: 150, False: 50}, abs=20)


def test_with_no_source_left_fewer_come():
    table = santa_turns("courier 3", deck=["gift"])
    assert (table.asked, table.won["Santa"], table.aside) == (None, 1, ["courier 3"])


def test_an_empty_batch_ends_there_with_no_redirect_and_no_defence():
    table = santa_turns("courier 2", deck=[], hands={"Santa": ["courier 1", "police"]}).do("turn the parcel")
    assert (table.asked, table.hand("Santa"), table.aside) == (None, ["courier 1", "police"], ["courier 2"])


def test_a_dummy_fetches_from_the_deck_only():
    table = santa_turns("courier 3", deck=["gift"], hands={"Jack": ["gift"]}, characters=["Jack"])
    assert (table.asked, table.won["Santa"], table.hand("Jack")) == (None, 1, ["gift"])


def test_only_its_former_holder_knows_a_fetched_card():
    table = santa_turns("courier 2", hands={"Jack": ["bomb 1"], "Befana": ["gift"]}).do(JACK)
    layout = table.game.setup.layout
    assert [table.game.observation(seat)[layout["waiting_card"]].any() for seat in range(4)] == [0, 0, 0, 1]
    assert all(table.game.observation(seat)[layout["waiting_origin"]][3 - seat] for seat in range(4))


# Redirecting


def test_a_courier_from_hand_sends_the_whole_batch_to_any_opponent_and_its_value_is_ignored():
    table = santa_turns("courier 2", hands={"Santa": ["courier 1", "courier 3"]}, num_players=2)
    assert table.choices == {"redirect with courier 1", "redirect with courier 3", "keep the parcels"}
    table.do("redirect with courier 3")
    assert table.choices == {f"send the parcels to {name}" for name in ("Befana", "Bunny", "Jack")}
    table.do("send the parcels to Jack")
    assert (table.won, table.hand("Santa")) == ({"Bunny": 3, "Jack": 2}, ["courier 1"])
    assert table.aside == ["courier 2", "courier 3"]


def test_the_recipient_may_keep_the_batch():
    table = santa_turns("courier 2", hands={"Santa": ["courier 1"]}).do("keep the parcels")
    assert (table.asked, table.won["Santa"], table.hand("Santa")) == (None, 2, ["courier 1"])


def test_a_courier_of_ones_own_placing_may_be_redirected_too():
    table = turn_of("Santa", 0, columns={"Santa": ["courier 1"]}, hands={"Santa": ["courier 1"]})
    assert table.choices == {"redirect with courier 1", "keep the parcels"}


def test_the_new_recipient_may_redirect_again_even_back():
    table = santa_turns("courier 1", hands={"Santa": ["courier 2"], "Jack": ["courier 3"]})
    table.do(DECK, "redirect with courier 2", "send the parcels to Jack")
    assert (table.asked, table.waiting) == ("Jack", [("Jack", "gift")])
    assert table.do("redirect with courier 3", "send the parcels to Santa").won == {"Santa": 1, "Bunny": 3}


def test_after_a_redirect_play_resumes_after_the_character_who_turned_the_courier():
    columns = {"Befana": [None, None, None, "gift"]}
    table = santa_turns("courier 1", hands={"Santa": ["courier 2"]}, columns=columns)
    assert table.do("redirect with courier 2", "send the parcels to Jack").go_on().won["Befana"] == 1


# In the Safe zone


@pytest.mark.parametrize("fetches", [(JACK, DECK), (DECK, JACK)])
def test_a_bomb_destroys_the_gift_of_its_batch_whether_it_is_face_down_or_already_won(fetches):
    table = santa_turns("courier 2", hands={"Jack": ["bomb 1"], "Befana": ["gift"]}).do(*fetches)
    assert (table.won, table.aside) == ({"Bunny": 3}, ["bomb 1", "courier 2", "gift"])


@pytest.mark.parametrize(("fetches", "gifts"), [((JACK, BEFANA), 2), ((BEFANA, JACK), 1)])
def test_the_last_parcel_to_arrive_is_turned_first(fetches, gifts):
    hands = {"Jack": ["bomb 2"], "Befana": ["expert"]}
    assert santa_turns("courier 2", hands=hands, won={"Santa": 2}).do(*fetches).won["Santa"] == gifts


def test_a_bomb_takes_face_down_parcels_then_gifts_won_and_spares_the_open_zone():
    columns = {"Santa": ["gift", None, None, "courier 2"]}
    table = santa_turns(
        "courier 2", columns=columns, hands={"Befana": ["police"], "Jack": ["bomb 3"]}, won={"Santa": 5}
    )
    table.do(BEFANA, JACK)
    assert (table.won["Santa"], table.parcels("Santa")) == (3, ["gift"])
    assert table.aside == ["bomb 3", "courier 2", "gift", "gift", "police"]


def test_a_thief_takes_face_down_parcels_then_gifts_won():
    hands = {"Befana": ["courier 3"], "Jack": ["Befana thief 3"]}
    table = santa_turns("courier 3", hands=hands, won={"Santa": 2}).do(BEFANA, DECK, JACK)
    assert table.won == {"Santa": 1, "Befana": 2, "Bunny": 3}
    assert table.aside == ["Befana thief 3", "courier 3", "courier 3"]


@pytest.mark.parametrize(
    ("card", "won"), [("bomb 3", {}), ("Jack thief 3", {"Jack": 1}), ("Santa thief 3", {"Santa": 1})]
)
def test_a_card_takes_what_the_safe_zone_has(card, won):
    assert santa_turns("courier 1", deck=[card], won={"Santa": 1}).won == {"Bunny": 3} | won


def test_the_recipient_may_defend_the_safe_zone_before_each_parcel():
    table = santa_turns("courier 2", deck=["bomb 1"] * 2, hands={"Santa": ["expert", "police"]}, won={"Santa": 1})
    table.do("turn the parcel")
    assert table.choices == {"lay expert in the Safe zone", "lay police in the Safe zone", "turn the parcel"}
    table.do("lay expert in the Safe zone", "turn the parcel")
    assert (table.waiting, table.choices) == ([("Santa", "bomb 1")], {"lay police in the Safe zone", "turn the parcel"})
    table.do("lay police in the Safe zone")
    assert (table.won.get("Santa"), table.standing(SAFE, "Santa")) == (None, ["police"])


def test_after_a_redirect_it_is_the_new_recipient_who_defends():
    table = santa_turns("courier 1", deck=["bomb 1"], hands={"Santa": ["courier 1"], "Bunny": ["expert"]})
    table.do(DECK, "redirect with courier 1", "send the parcels to Bunny")
    assert table.asked == "Bunny"
    assert table.do("lay expert in the Safe zone").won == {"Bunny": 3}


@pytest.mark.parametrize(("defence", "card"), [("expert", "bomb 1"), ("police", "Jack thief 1")])
def test_the_safe_zone_is_guarded_only_by_its_own_defences(defence, card):
    table = {"deck": [card], "won": {"Santa": 2}}
    assert santa_turns("courier 1", safe_defences={"Santa": [defence]}, **table).won["Santa"] == 2
    assert santa_turns("courier 1", open_defences={"Santa": [defence]}, **table).won["Santa"] == 1


def test_a_defence_delivered_to_a_dummy_stands_in_its_safe_zone():
    table = santa_turns("courier 1", deck=["police"], characters=["Jack"])
    assert (table.standing(SAFE, "Santa"), table.standing(OPEN, "Santa")) == (["police"], [])


# Chains


def test_a_delivered_courier_starts_again_from_the_reshuffle():
    hands = {"Befana": ["courier 1"], "Bunny": ["gift"], "Jack": ["bomb 1"]}
    table = santa_turns("courier 3", hands=hands, deck=["police"]).do(BEFANA, DECK, JACK)
    assert (table.choices, table.deck, table.aside) == ({DECK, BUNNY}, ["bomb 1", "police"], [])


def test_a_delivered_couriers_batch_alone_is_redirected_and_is_turned_before_older_parcels():
    hands = {"Santa": ["courier 3", "police"], "Befana": ["courier 1"], "Bunny": ["bomb 1"], "Jack": ["expert"]}
    table = santa_turns("courier 2", hands=hands).do("turn the parcel", BUNNY, BEFANA, "keep the parcels")
    table.do("turn the parcel", DECK, "redirect with courier 3", "send the parcels to Jack")
    assert (table.asked, table.waiting) == ("Jack", [("Jack", "gift"), ("Santa", "bomb 1")])
    table.do("turn the parcel")
    assert (table.asked, table.waiting, table.won["Jack"]) == ("Santa", [("Santa", "bomb 1")], 1)


def test_a_bomb_spares_the_parcels_waiting_in_another_safe_zone():
    hands = {"Santa": ["courier 3"], "Befana": ["courier 1"], "Jack": ["bomb 2"]}
    table = santa_turns("courier 2", hands=hands).do(DECK, BEFANA, "keep the parcels", JACK)
    assert table.do("redirect with courier 3", "send the parcels to Bunny").won == {"Santa": 1, "Bunny": 1}


def test_the_owner_of_the_safe_zone_fetches_for_a_courier_turned_there():
    table = santa_turns("courier 1", deck=["courier 2"] * 2, hands={"Santa": ["courier 1", "gift"]})
    table.do("redirect with courier 1", "send the parcels to Jack")
    assert (table.asked, table.choices) == ("Jack", {DECK, "fetch from Santa's hand"})


def test_couriers_are_set_aside_only_when_no_parcel_waits_so_a_chain_ends():
    table = santa_turns("courier 1", deck=["courier 1"] * 2, hands={"Santa": ["police"]})
    table.do("turn the parcel", "turn the parcel")
    assert (table.waiting, table.aside, table.deck) == ([("Santa", "courier 1")], [], [])
    table.do("turn the parcel")
    assert (table.asked, table.aside) == (None, ["courier 1"] * 3)
