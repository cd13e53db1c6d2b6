"""BeffaBabbo's narration says what happened: all of it, and nothing else."""

import re
from collections import Counter

from support.rules.tables import BEFFABABBO, at_tables

from ludogym.envs.beffababbo.state import Event

STRIKES = (Event.BLOCKED, Event.BOMBED, Event.STOLEN)


@at_tables(*(table for table in BEFFABABBO if table.name in ("four", "small-two", "couriers", "violent")))
def test_each_line_agrees_with_the_tables_before_and_after_it(table):
    positions = list(table.events(2))
    for before, position, after in zip(positions, positions[1:], positions[2:], strict=False):
        state, following = position.states[0], after.states["event"][0]
        if state["event"] == Event.RESHUFFLED:
            line, grown = position.narrate(0), state["num_cards"][-1] > before.states["num_cards"][0, -1]
            assert ("shuffled" in line) == grown and ("finds nothing" in line) == (following != Event.FETCHED)
        elif state["event"] == Event.TURNED:
            line, card = position.narrate(0), table.setup.kinds[state["event_card"]]
            assert ("stands guard" in line) == (card in ("expert", "police"))
            assert ("finds nothing" in line) == (("bomb" in card or "thief" in card) and following not in STRIKES)
            assert ("their own" in line) == (state["event_who"] == state["event_where"] and "courier's" not in line)


@at_tables(*(table for table in BEFFABABBO if table.name == "violent"))
def test_the_line_after_a_plain_step_never_gives_a_gift_to_the_wrong_character(table):
    checked = 0
    for game in table.positions(6):
        for action in game.legal_actions()[:1]:
            plain, events = game.clone(), game.clone().step_traced(action)
            plain.step(action)
            if events and "takes a gift" in (line := events[-1].narrate()):
                assert plain.narrate() in (line, f"{line.rpartition(' for ')[0]} for its character.")
                checked += 1
    assert checked


@at_tables(*(table for table in BEFFABABBO if table.name in ("couriers", "violent")))
def test_each_seat_can_add_up_the_gifts_from_the_log_alone(table):
    gifts, taken_from_winners, taken_from_safe_parcels = Counter(), 0, 0
    for position in table.events(8):
        line = position.narrate(0)
        if line.startswith("Round 1: "):
            gifts.clear()
        gifts.update(re.findall(r"(\w+) wins it", line) + re.findall(r"takes a gift .* for (\w+)", line))
        gifts.subtract(re.findall(r"a gift that (\w+) had won", line))
        assert [gifts[name] for name in table.setup.sides] == position.states["won"][0].tolist(), line
        taken_from_winners += "takes a gift that" in line
        taken_from_safe_parcels += "takes a gift from an unopened parcel" in line
    assert taken_from_winners and taken_from_safe_parcels
