"""FaceStamp's rules: the set-up, a turn, and the piles.

There is one action for each kind of card, one for each feature, one for each seat, and pass. In an action, seats are
counted from the one that acts.
"""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.table import NO_CARD, NOBODY, allow, ask, finish, leaders, roll, tell
from ludogym.envs.facestamp.cards import Type
from ludogym.envs.facestamp.memory import remember_play, remember_reshuffle, remember_unmatched
from ludogym.envs.facestamp.state import FULL_FACE, HAND, NUM_FEATURES, STAMPS_TO_WIN, Event, Kit, Phase, State

IN_EVERY_COLOUR = 0x11111111  # The marks of the first feature.

# Set-up


@rule
def choose_first_player(state: State) -> None:
    drawn = roll(state, state.num_players)  # Even if one is named, so that naming one does not change the cards.
    state.player = drawn if state.first_player == NOBODY else state.first_player
    state.phase = Phase.DEAL
    tell(state, Event.STARTED, state.player, NO_CARD, 0, 0)


@rule
def deal_card(state: State) -> None:
    seat = state.dealt // HAND
    place = state.dealt % HAND
    state.hand[seat, place] = take_from_pile(state)
    state.dealt += 1
    if state.dealt == HAND * state.num_players:
        state.phase = Phase.TURN_UP
    tell(state, Event.DEALT, seat, state.hand[seat, place], 0, 0)


@rule
def turn_up(state: State) -> None:
    """Turn a card from the draw pile onto the centre. Nobody stamps anything for it."""
    put_on_centre(state, take_from_pile(state))
    state.phase = Phase.PLAY
    tell(state, Event.TURNED_UP, NOBODY, state.top, 0, 0)


# A turn


@rule
def fits(kit: Kit, card: int, top: int) -> bool:
    """Whether two cards share a feature or a colour. A joker shows every colour, so it always does."""
    return (kit.features[card] & kit.features[top]) | (kit.colours[card] & kit.colours[top]) != 0


@rule
def matched_features(kit: Kit, card: int, top: int) -> int:
    """One bit for each feature that the two cards show in the same colour."""
    shared = kit.marks[card] & kit.marks[top]
    features = 0
    for feature in range(NUM_FEATURES):
        features |= ((shared >> feature) & IN_EVERY_COLOUR != 0) << feature
    return features


@rule
def misses(state: State, seat: int, feature: int) -> bool:
    """Whether the seat's face still has room for this feature."""
    return state.face[seat, feature] < FULL_FACE[feature]


@rule
def stamp(state: State, seat: int, feature: int) -> bool:
    """Stamp a feature on the seat's face if it has room, and return whether it had."""
    if not misses(state, seat, feature):
        return False
    state.face[seat, feature] += 1
    state.stamps[seat] += 1
    return True


@rule
def play_card(state: State, kit: Kit, card: int) -> None:
    """Play a card onto the centre, and stamp the features that it matches in the same colour."""
    seat = state.player
    matched = matched_features(kit, card, state.top)
    stamped = 0
    if matched:
        for feature in range(NUM_FEATURES):
            if (matched >> feature) & 1 and stamp(state, seat, feature):
                stamped |= 1 << feature
    gap = 0
    for place in range(HAND):
        gap = place if state.hand[seat, place] == card else gap
    state.gap = gap
    state.hand[seat, gap] = NO_CARD
    remember_unmatched(state, kit.marks[state.top] & ~kit.marks[card])
    remember_play(state, card)
    put_on_centre(state, card)
    state.passes = 0
    tell(state, Event.PLAYED, seat, card, 0, stamped)
    if kit.type[card] == Type.WINK:
        state.phase = Phase.WINK
    elif kit.type[card] == Type.PUSTULE:
        state.phase = Phase.PUSTULE
    else:
        end_turn(state)


@rule
def wink(state: State, feature: int) -> None:
    """Everybody who misses the feature stamps it."""
    stamped = 0
    for seat in range(state.num_players):
        if stamp(state, seat, feature):
            stamped |= 1 << seat
    tell(state, Event.WINKED, state.player, state.top, feature, stamped)
    end_turn(state)


@rule
def decline_wink(state: State) -> None:
    tell(state, Event.DECLINED, state.player, state.top, 0, 0)
    end_turn(state)


@rule
def pustule(state: State, seat: int) -> None:
    """Put a spot on that seat's face."""
    state.spots[seat] += 1
    tell(state, Event.SPOTTED, state.player, state.top, seat, 0)
    end_turn(state)


@rule
def draw(state: State) -> None:
    """Fill the gap in the player's hand from the draw pile, and end their turn."""
    card = take_from_pile(state)
    state.hand[state.player, state.gap] = card
    state.gap = 0  # The gap's place is a clue to a hidden hand, and `resample` would not erase it.
    tell(state, Event.DREW, state.player, card, 0, 0)
    next_player(state)


@rule
def pass_turn(state: State, kit: Kit) -> None:
    """Passing draws nothing. Once all have passed in a row, a new top card is turned."""
    remember_unmatched(state, kit.marks[state.top])
    tell(state, Event.PASSED, state.player, NO_CARD, 0, 0)
    if count_turn_and_check_end(state):
        return
    next_player(state)
    state.passes += 1
    if state.passes == state.num_players:
        state.passes = 0
        state.phase = Phase.TURN_UP


@rule
def end_turn(state: State) -> None:
    if not count_turn_and_check_end(state):
        state.phase = Phase.DRAW


@rule
def count_turn_and_check_end(state: State) -> bool:
    """Count the turn, and return whether it has ended the game.

    The player's own full face wins alone. Other full faces share the win, as do the most stamps at `max_turns`.
    """
    state.turns += 1
    if state.stamps[state.player] == STAMPS_TO_WIN:
        finish(state, 1 << state.player)
        return True
    over = state.turns >= state.max_turns
    for seat in range(len(state.stamps)):
        over |= state.stamps[seat] == STAMPS_TO_WIN
    if over:
        finish(state, leaders(state.stamps, state.num_players))
    return over


@rule
def next_player(state: State) -> None:
    state.player = seat_after(state, state.player, 1)
    state.phase = Phase.PLAY


@rule
def seat_after(state: State, seat: int, places: int) -> int:
    """The seat this many places further in play order."""
    return seat + places - (state.num_players if seat + places >= state.num_players else 0)


# The piles


@rule
def put_on_centre(state: State, card: int) -> None:
    state.top = card
    state.centre[card] += 1


@rule
def put_in_pile(state: State, kind: int, copies: int) -> None:
    for _ in range(copies):
        state.pile[state.pile_size] = kind
        state.pile_size += 1


@rule
def take_from_pile(state: State) -> int:
    """Remove a uniformly random card from the draw pile, and return it."""
    place = roll(state, state.pile_size)
    card = state.pile[place]
    state.pile_size -= 1
    state.pile[place] = state.pile[state.pile_size]
    state.pile[state.pile_size] = 0
    return card


@rule
def reshuffle(state: State, kit: Kit) -> None:
    """The centre pile, all but its top card, becomes the draw pile."""
    remember_reshuffle(state, kit)
    for kind in range(kit.num_kinds):
        staying = 1 if kind == state.top else 0
        put_in_pile(state, kind, state.centre[kind] - staying)
        state.centre[kind] = staying
    tell(state, Event.RESHUFFLED, NOBODY, NO_CARD, 0, 0)


# What the engine calls


@rule
def proceed(state: State, kit: Kit) -> None:
    if state.phase <= Phase.PUSTULE:
        ask(state, state.player)
    elif state.pile_size == 0:
        reshuffle(state, kit)
    elif state.phase == Phase.DRAW:
        draw(state)
    elif state.phase == Phase.DEAL:
        deal_card(state)
    elif state.phase == Phase.TURN_UP:
        turn_up(state)
    else:
        choose_first_player(state)


@rule
def legal(state: State, kit: Kit) -> None:
    if state.phase == Phase.PLAY:
        can_play = False
        for place in range(HAND):
            card = state.hand[state.player, place]
            playable = fits(kit, card, state.top)
            allow(state, card, playable)
            can_play |= playable
        allow(state, kit.pass_action, not can_play)
    elif state.phase == Phase.WINK:
        for feature in range(NUM_FEATURES):
            allow(state, kit.num_kinds + feature, misses(state, state.player, feature))
        allow(state, kit.pass_action, True)
    else:
        for places in range(state.num_players):
            allow(state, kit.num_kinds + NUM_FEATURES + places, True)


@rule
def act(state: State, kit: Kit, action: int) -> None:
    if action < kit.num_kinds:
        play_card(state, kit, action)
    elif state.phase == Phase.PLAY:
        pass_turn(state, kit)
    elif state.phase == Phase.PUSTULE:
        pustule(state, seat_after(state, state.player, action - kit.num_kinds - NUM_FEATURES))
    elif action == kit.pass_action:
        decline_wink(state)
    else:
        wink(state, action - kit.num_kinds)
