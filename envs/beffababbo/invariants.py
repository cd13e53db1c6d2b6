"""What holds in every BeffaBabbo position. Compiled code relies on it, so a saved game is checked against it."""

import numpy as np

from ludogym.envs.authoring.contract import require
from ludogym.envs.authoring.record import named
from ludogym.envs.authoring.table import NO_CARD, NOBODY, Status, leaders
from ludogym.envs.beffababbo.cards import MAX_VALUE, Type
from ludogym.envs.beffababbo.piles import after
from ludogym.envs.beffababbo.rules import can_be_attacked, current_column, gifts_left
from ludogym.envs.beffababbo.state import CIRCLE, DECK, EXPERT, GIFT, MAX_KINDS, OPEN, POLICE, SAFE, Kit, Phase, State
from ludogym.envs.setup import Setup


def check(setup: Setup, state: State) -> None:
    kit: Kit = named(setup.kit)
    loose = np.concatenate([state.parcel.ravel(), state.waiting[: state.num_waiting], [state.acting]])
    cards = np.bincount(loose[loose != NO_CARD], minlength=MAX_KINDS)
    cards += state.cards.sum(axis=0) + state.aside.sum(axis=0) + state.couriers_out
    cards[GIFT] += state.won.sum()
    cards[EXPERT : POLICE + 1] += state.defences.sum(axis=(0, 1))
    require(np.array_equal(cards, named(setup.blank).cards[DECK]), "the cards are not those of the deck")
    require(np.array_equal(state.cards.sum(axis=1), state.num_cards), "the sizes of the hands and the deck are wrong")
    require(np.array_equal(state.aside.sum(axis=1), state.aside_size), "the size of the set-aside pile is wrong")
    require(not state.couriers_out[kit.type != Type.COURIER].any(), "a card that is no courier is out on delivery")
    require(not state.num_cards[:CIRCLE][state.seat == NOBODY].any(), "a dummy holds cards")
    require(state.round_number <= state.max_rounds and state.turn < CIRCLE, "too many rounds or turns")
    require(not state.attacking, "a thief is in mid-attack")
    if state.phase == Phase.ATTACK_TARGET:
        require(state.acting != NO_CARD and kit.type[state.acting] == Type.THIEF, "no thief was chosen")
    else:
        require(state.acting == NO_CARD, "a card is at work while somebody is asked")
    if state.status == Status.ASKING or state.forfeited:
        _check_question(state)
    else:
        require(state.phase == Phase.NEW_ROUND and not state.num_waiting, "the match ended in mid-round")
        require(state.round_number == state.max_rounds or not gifts_left(state), "the match should go on")
        require(state.winners == leaders(state.won, CIRCLE), "the winners are wrong")


def _check_question(state: State) -> None:
    phase = Phase(state.phase)
    column = current_column(state)
    require(phase < Phase.TURN, "nobody is asked anything")
    require(state.opening == (phase != Phase.PLACE), "the phase does not match the stage of the round")
    for turn in range(CIRCLE):
        if state.opening:  # The rows above are opened, and so is this one as far as the turn.
            gone = state.parcel[after(state.first, turn), state.row + (turn >= state.turn) :]
        else:
            gone = state.parcel[after(state.first + state.row, turn), state.row + (turn < state.turn) :]
        require((gone == NO_CARD).all(), "a parcel lies where none can be")
    if phase >= Phase.DEFEND_SAFE:
        asked = state.target
        _check_delivery(state, phase, column)
    else:
        asked = after(state.first, state.row) if phase == Phase.PLACE else column
        delivering = state.num_waiting or state.batch or state.remaining or state.couriers_out.any()
        require(not delivering, "a courier is out of place")
    if phase in (Phase.ATTACK, Phase.ATTACK_TARGET):
        targets = [can_be_attacked(state, column, character) for character in range(CIRCLE)]
        require(state.thief_attack and any(targets), "no attack is possible")
    if phase == Phase.DEFEND_OPEN:
        there = state.zone == OPEN and state.target == column and state.parcel[column, state.row] != NO_CARD
        require(there, "there is no parcel to defend against")
    require(state.seat[asked] == state.player, "the wrong seat is asked")


def _check_delivery(state: State, phase: Phase, column: int) -> None:
    require(state.zone == SAFE and state.couriers_out.any(), "no courier is out")
    require(state.parcel[column, state.row] == NO_CARD, "the courier was never turned")
    require((state.remaining > 0) == (phase == Phase.FETCH), "the count of cards to fetch is wrong")
    require(state.batch + state.remaining <= MAX_VALUE, "the batch is too large")
    if phase != Phase.FETCH:
        require((state.batch == 0) == (phase == Phase.DEFEND_SAFE), "the batch does not match the phase")
    newest = 1 if phase == Phase.DEFEND_SAFE else state.batch
    require(newest <= state.num_waiting, "too few parcels are waiting")
    zones = state.waiting_zone[state.num_waiting - newest : state.num_waiting]
    require((zones == state.target).all(), "the parcels wait in the wrong zone")
