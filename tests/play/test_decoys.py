"""On a shared screen, whom the screen is passed to must not depend on the cards that people hold."""

import io
import json
import sys

import numpy as np
import pytest
from play.seats import Seat, request

from ludogym._play.sitting import Player, Sitting
from ludogym.arena._records.records import read_records
from ludogym.cli import main
from ludogym.envs.pictures.scene import ONLOOKER
from ludogym.envs.setup import make_setup

DECK = {"gift": 20, "police": 6, "expert": 3, "bomb 1": 4, "Jack thief 1": 6}


@pytest.mark.parametrize(("quick", "outcomes"), [(False, 1), (True, 2)])
def test_onlookers_are_sent_the_same_whichever_card_a_person_has_kept(make_room, connect, quick, outcomes):
    room = make_room("beffababbo", deck=DECK, max_rounds=1)
    client = connect(room)

    def sent_to_onlookers(card):
        room._seed = 1
        seat = Seat(client, request("beffababbo", "person", "person", first=0, quick=quick))
        sitting = room.tables[seat.id].sitting
        sent = []
        while not seat.view["outcome"]:
            if len(sitting.actions) == 4:  # Santa has placed, and holds one card.
                sitting.game.state.cards[0] = 0
                sitting.game.state.cards[0, sitting.setup.kinds.index(card)] = 1
            if seat.view["stage"] == "handover":
                sent.append(seat.view | {"token": None})
                seat.send("reveal")
            seat.send("move", action=seat.moves()[-1])
        return json.dumps(sent)

    assert len({sent_to_onlookers(card) for card in ("gift", "police", "Jack thief 1")}) == outcomes


@pytest.mark.parametrize("seed", range(4))
def test_decoys_change_no_game_and_survive_being_stored(seed):
    """Random play with the whole deck, so with couriers too. At every decoy the game is taken up afresh."""
    setup = make_setup("beffababbo", num_players=3, max_rounds=2)
    players = [Player("person")] * 3
    sitting = Sitting(setup, players, seed, adviser="random", decoys=True)
    rng = np.random.default_rng(seed)
    decoys = 0
    while not sitting.is_over:
        timeline = sitting.timeline
        if timeline.decoy:
            decoys += 1
            assert sitting.position.state.num_cards[sitting.asked] > 0
        if timeline.decoy and decoys % 5 == 0:
            again = Sitting(
                setup,
                players,
                seed,
                actions=sitting.actions,
                adviser="random",
                decoys=True,
                decoys_left=timeline.decoys_left,
            )
            assert (again.timeline.decoy, len(again.events)) == (timeline.decoy, len(sitting.events))
        sitting.play(int(rng.choice(list(sitting.question()[1]))))
    plain = Sitting(setup, players, seed, actions=sitting.record().actions)
    assert decoys and plain.story(ONLOOKER) == sitting.story(ONLOOKER)


def test_the_terminal_stops_at_decoys_unless_the_handover_is_quick(tmp_path, monkeypatch, capsys):
    stops = []
    for flags in ([], ["--quick-handover"]):
        monkeypatch.setattr(sys, "stdin", io.StringIO("1\n" * 999))
        table = ["beffababbo", "--terminal", "--seats", "person", "person", "--max-rounds", "1", "--seed", "3"]
        main(["play", *table, "--record", str(tmp_path / "games.jsonl"), "--no-thief-attack", *flags])
        stops.append(capsys.readouterr().out.count("You have no card to play here"))
    careful, quick = read_records(tmp_path / "games.jsonl")
    assert stops[0] > 0 == stops[1] and careful.actions == quick.actions
