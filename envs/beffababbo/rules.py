"""BeffaBabbo's rules, in the order of a round: deal, place, open and clear.

There is one action for each kind of card, one for each character, and pass. In an action, characters are counted from
the one who acts. A rule named `offer_...` asks a seat if it has a choice to make, and otherwise moves the game on.
"""

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.table import NO_CARD, NOBODY, allow, ask, finish, leaders, roll, tell
from ludogym.envs.beffababbo.cards import Type
from ludogym.envs.beffababbo.piles import (
    add,
    add_waiting,
    after,
    holds_any,
    is_dummy,
    parcels_in_column,
    pile_size,
    set_aside,
    shuffle_aside_into_deck,
    take_at_random,
    take_top,
)
from ludogym.envs.beffababbo.state import (
    CARDS_A_ROUND,
    CIRCLE,
    DECK,
    EXPERT,
    GIFT,
    OPEN,
    POLICE,
    ROWS,
    SAFE,
    SHOWN,
    Event,
    Kit,
    Phase,
    State,
)

# 1. Deal


@rule
def choose_first_player(state: State) -> None:
    drawn = roll(state, CIRCLE)  # Even if one is named, so that naming one does not change the cards.
    state.first = drawn if state.first_player == NOBODY else state.first_player
    state.phase = Phase.NEW_ROUND


@rule
def begin_round(state: State) -> None:
    if state.round_number:
        state.first = after(state.first, 1)
    state.round_number += 1
    state.opening = state.row = state.turn = 0
    state.phase = Phase.DEAL
    tell(state, Event.ROUND, state.first, NO_CARD, 0, 0)


@rule
def deal_card(state: State, kit: Kit) -> None:
    """Five cards for each player, one at a time in play order, while the deck lasts."""
    if state.turn == CIRCLE * CARDS_A_ROUND or state.num_cards[DECK] == 0:
        state.turn = 0
        state.phase = Phase.PLACE
        return
    character = after(state.first, state.turn)
    state.turn += 1
    if not is_dummy(state, character):
        card = take_at_random(state, kit, DECK)
        add(state, character, card, 1)
        tell(state, Event.DEALT, character, card, 0, 0)


# 2. Place


@rule
def placer(state: State) -> int:
    """The character who places the current row."""
    return after(state.first, state.row)


@rule
def current_column(state: State) -> int:
    """The column in play. A row is placed from the placer's own column, and opened from the first character's."""
    return after(state.first if state.opening else placer(state), state.turn)


@rule
def offer_place(state: State, kit: Kit) -> None:
    character = placer(state)
    if state.num_cards[character]:
        ask(state, state.seat[character])
    elif is_dummy(state, character) and state.num_cards[DECK]:
        place(state, take_at_random(state, kit, DECK))
    else:
        place(state, NO_CARD)


@rule
def may_leave_empty(state: State) -> bool:
    """A placer may skip a column only if it is not their own, and they hold fewer cards than columns remain."""
    return state.turn > 0 and state.num_cards[placer(state)] < CIRCLE - state.turn


@rule
def place(state: State, card: int) -> None:
    """Put a parcel, or NO_CARD, in the current slot, and move on to the next."""
    column = current_column(state)
    state.parcel[column, state.row] = card
    tell(state, Event.LEFT_EMPTY if card == NO_CARD else Event.PLACED, placer(state), card, column, state.row)
    state.turn = after(state.turn, 1)
    if state.turn == 0 and state.row == ROWS - 1:
        state.opening = 1
        state.phase = Phase.ATTACK
    elif state.turn == 0:
        state.row += 1


# 3. Open


@rule
def can_be_attacked(state: State, attacker: int, character: int) -> bool:
    return character != attacker and parcels_in_column(state, character) > 0


@rule
def offer_attack(state: State, kit: Kit) -> None:
    attacker = current_column(state)
    if state.thief_attack and holds_any(state, attacker, kit.first_thief, kit.num_kinds):
        for character in range(CIRCLE):
            if can_be_attacked(state, attacker, character):
                ask(state, state.seat[attacker])
                return
    state.phase = Phase.DEFEND_OPEN


@rule
def attack(state: State, character: int) -> None:
    """Play the chosen thief against a character. It acts as if it had been turned in that character's Open zone."""
    state.zone = OPEN
    state.target = character
    state.attacking = 1
    state.phase = Phase.STRIKE
    tell(state, Event.ATTACKED, current_column(state), state.acting, character, 0)


@rule
def offer_defence(state: State, zone: int, character: int) -> None:
    """Before a parcel is turned, its zone's owner may lay defences there."""
    state.zone = zone
    state.target = character
    if zone == OPEN and state.parcel[character, state.row] == NO_CARD:
        state.phase = Phase.GO_ON
    elif holds_any(state, character, EXPERT, POLICE + 1):
        ask(state, state.seat[character])
    else:
        state.phase = Phase.TURN


@rule
def stand(state: State, defence: int) -> None:
    """Let an expert or the police stand in the current zone."""
    state.defences[state.zone, state.target, defence - EXPERT] += 1


@rule
def turn_parcel(state: State, kit: Kit) -> None:
    """Turn the top parcel of the current zone face up, and begin its effect."""
    card, origin = take_top(state, state.zone, state.target)
    tell(state, Event.TURNED, origin, card, state.target, state.row if state.zone == OPEN else ROWS)
    state.phase = Phase.GO_ON
    if card == GIFT:
        state.won[state.target] += 1
    elif card <= POLICE:
        stand(state, card)
    elif kit.type[card] == Type.COURIER:
        state.couriers_out[card] += 1
        state.remaining = kit.value[card]
        state.phase = Phase.SEND_COURIER
    else:
        state.acting = card
        state.phase = Phase.STRIKE


@rule
def defence_against(kit: Kit, card: int) -> int:
    """The kind of card that cancels this bomb or thief."""
    return EXPERT if kit.type[card] == Type.BOMB else POLICE


@rule
def strike(state: State, kit: Kit) -> None:
    """An expert cancels one bomb, and police one thief. Otherwise the card takes up to its value in parcels."""
    defence = defence_against(kit, state.acting)
    state.phase = Phase.TAKE
    if state.defences[state.zone, state.target, defence - EXPERT]:
        state.defences[state.zone, state.target, defence - EXPERT] -= 1
        set_aside(state, SHOWN, defence, 1)
        tell(state, Event.BLOCKED, NOBODY, state.acting, state.target, state.zone)
    else:
        state.remaining = min(kit.value[state.acting], pile_size(state, state.zone, state.target))


@rule
def take_parcel(state: State, kit: Kit) -> None:
    """A bomb sets parcels aside unseen. A thief shows them, and its character keeps the gifts."""
    if state.remaining == 0:
        set_aside(state, SHOWN, state.acting, 1)
        state.phase = Phase.DEFEND_OPEN if state.attacking else Phase.GO_ON
        state.acting = NO_CARD
        state.attacking = 0
        return
    state.remaining -= 1
    card, origin = take_top(state, state.zone, state.target)
    bomb = kit.type[state.acting] == Type.BOMB
    if card == GIFT and not bomb:
        state.won[kit.owner[state.acting]] += 1
    else:
        set_aside(state, origin if bomb else SHOWN, card, 1)
    tell(state, Event.BOMBED if bomb else Event.STOLEN, origin, card, state.target, state.zone)


@rule
def go_on(state: State, kit: Kit) -> None:
    """Move on to the newest waiting parcel; if there is none, to the next character's turn, or the row before."""
    state.batch = 0
    if state.num_waiting:
        state.phase = Phase.DEFEND_SAFE
        return
    if state.zone == SAFE:
        end_chain(state, kit)
    state.phase = Phase.ATTACK
    if state.turn < CIRCLE - 1:
        state.turn += 1
    elif state.row:
        state.row = state.row - 1
        state.turn = 0
    else:
        state.phase = Phase.CLEAR


# Couriers


@rule
def send_courier(state: State, kit: Kit) -> None:
    """Before a courier fetches, the cards that were set aside are shuffled back into the deck."""
    before = state.num_cards[DECK]
    shuffle_aside_into_deck(state, kit)
    state.zone = SAFE
    state.phase = Phase.FETCH
    tell(state, Event.RESHUFFLED, NOBODY, NO_CARD, state.target, state.num_cards[DECK] > before)


@rule
def source_of(state: State, character: int) -> int:
    """The holder that a courier fetches from. The recipient's own character stands for the deck."""
    return DECK if character == state.target else character


@rule
def can_fetch_from(state: State, character: int) -> bool:
    source = source_of(state, character)
    return state.num_cards[source] > 0 and (source == DECK or not is_dummy(state, state.target))


@rule
def offer_fetch(state: State, kit: Kit) -> None:
    sources = last = 0
    for character in range(CIRCLE if state.remaining else 0):
        if can_fetch_from(state, character):
            sources = sources + 1
            last = character
    if sources > 1:
        ask(state, state.seat[state.target])
    elif sources:
        fetch(state, kit, last)
    else:
        state.remaining = 0
        state.phase = Phase.REDIRECT if state.batch else Phase.GO_ON


@rule
def fetch(state: State, kit: Kit, character: int) -> None:
    """Take a random card from a character, and lay it face down in the recipient's Safe zone."""
    source = source_of(state, character)
    card = take_at_random(state, kit, source)
    add_waiting(state, card, state.target, source)
    state.remaining -= 1
    state.batch += 1
    tell(state, Event.FETCHED, source, card, state.target, 0)


@rule
def offer_redirect(state: State, kit: Kit) -> None:
    if holds_any(state, state.target, kit.first_courier, kit.first_thief):
        ask(state, state.seat[state.target])
    else:
        state.phase = Phase.GO_ON


@rule
def redirect(state: State, character: int) -> None:
    """The whole batch goes to another recipient, who may redirect it again."""
    for place in range(state.num_waiting - state.batch, state.num_waiting):
        state.waiting_zone[place] = character
    tell(state, Event.REDIRECTED, state.target, NO_CARD, character, 0)
    state.target = character
    state.phase = Phase.REDIRECT


@rule
def end_chain(state: State, kit: Kit) -> None:
    """Set aside the couriers of a chain that has ended. Any sooner, they could be fetched again for ever."""
    for kind in range(kit.first_courier, kit.first_thief):
        set_aside(state, SHOWN, kind, state.couriers_out[kind])
        state.couriers_out[kind] = 0


# 4. Clear


@rule
def gifts_left(state: State) -> int:
    left = state.gifts + 0
    for character in range(CIRCLE):
        left -= state.won[character]
    return left


@rule
def clear(state: State, kit: Kit) -> None:
    """End the round: return defences and set-aside cards to the deck, and finish the game if it is over."""
    for zone in (OPEN, SAFE):
        for character in range(CIRCLE):
            for defence in (EXPERT, POLICE):
                add(state, DECK, defence, state.defences[zone, character, defence - EXPERT])
                state.defences[zone, character, defence - EXPERT] = 0
    shuffle_aside_into_deck(state, kit)
    state.phase = Phase.NEW_ROUND
    tell(state, Event.CLEARED, NOBODY, NO_CARD, 0, 0)
    if gifts_left(state) == 0 or state.round_number >= state.max_rounds:
        finish(state, leaders(state.won, CIRCLE))


# What the engine calls


@rule
def proceed(state: State, kit: Kit) -> None:
    phase = state.phase
    if phase == Phase.DEAL:
        deal_card(state, kit)
    elif phase == Phase.PLACE:
        offer_place(state, kit)
    elif phase == Phase.ATTACK:
        offer_attack(state, kit)
    elif phase == Phase.DEFEND_OPEN:
        offer_defence(state, OPEN, current_column(state))
    elif phase == Phase.DEFEND_SAFE:
        offer_defence(state, SAFE, state.waiting_zone[state.num_waiting - 1])
    elif phase == Phase.TURN:
        turn_parcel(state, kit)
    elif phase == Phase.STRIKE:
        strike(state, kit)
    elif phase == Phase.TAKE:
        take_parcel(state, kit)
    elif phase == Phase.GO_ON:
        go_on(state, kit)
    elif phase == Phase.SEND_COURIER:
        send_courier(state, kit)
    elif phase == Phase.FETCH:
        offer_fetch(state, kit)
    elif phase == Phase.REDIRECT:
        offer_redirect(state, kit)
    elif phase == Phase.CLEAR:
        clear(state, kit)
    elif phase == Phase.NEW_ROUND:
        begin_round(state)
    elif phase == Phase.START:
        choose_first_player(state)
    else:
        ask(state, state.player)  # For the target of the card just played.


@rule
def allow_cards(state: State, kit: Kit, first_kind: int, end_kind: int, may_pass: bool) -> None:
    """Allow the cards in the actor's hand whose kinds lie in this range."""
    me = state.side[state.player]
    for kind in range(first_kind, end_kind):
        allow(state, kit.seen_as[me, kind], state.cards[me, kind] > 0)
    allow(state, kit.pass_action, may_pass)


@rule
def legal(state: State, kit: Kit) -> None:
    phase = state.phase
    me = state.side[state.player]
    if phase == Phase.PLACE:
        allow_cards(state, kit, 0, kit.num_kinds, may_leave_empty(state))
    elif phase == Phase.ATTACK:
        allow_cards(state, kit, kit.first_thief, kit.num_kinds, True)
    elif phase == Phase.DEFEND_OPEN or phase == Phase.DEFEND_SAFE:
        allow_cards(state, kit, EXPERT, POLICE + 1, True)
    elif phase == Phase.REDIRECT:
        allow_cards(state, kit, kit.first_courier, kit.first_thief, True)
    else:
        for places in range(CIRCLE):
            if phase == Phase.ATTACK_TARGET:
                possible = can_be_attacked(state, me, after(me, places))
            elif phase == Phase.FETCH:
                possible = can_fetch_from(state, after(me, places))
            else:
                possible = places > 0
            allow(state, kit.num_kinds + places, possible)


@rule
def play_card(state: State, me: int, card: int) -> None:
    add(state, me, card, -1)
    if state.phase == Phase.PLACE:
        place(state, card)
    elif state.phase == Phase.ATTACK:
        state.acting = card
        state.phase = Phase.ATTACK_TARGET
        tell(state, Event.PLAYED, me, card, 0, 0)
    elif state.phase == Phase.REDIRECT:
        state.couriers_out[card] += 1
        state.phase = Phase.REDIRECT_TARGET
        tell(state, Event.PLAYED, me, card, 0, 0)
    else:
        stand(state, card)
        tell(state, Event.DEFENDED, me, card, me, state.zone)


@rule
def decline(state: State) -> None:
    """Carry out a pass, whose meaning depends on the phase."""
    if state.phase == Phase.PLACE:
        place(state, NO_CARD)
    elif state.phase == Phase.ATTACK:
        state.phase = Phase.DEFEND_OPEN
    elif state.phase == Phase.REDIRECT:
        state.phase = Phase.GO_ON
    else:
        state.phase = Phase.TURN


@rule
def act(state: State, kit: Kit, action: int) -> None:
    me = state.side[state.player]
    if action < kit.num_kinds:
        play_card(state, me, kit.seen_as[after(0, -me), action] + 0)  # Counting back gives the card's true kind.
    elif action == kit.pass_action:
        decline(state)
    elif state.phase == Phase.ATTACK_TARGET:
        attack(state, after(me, action - kit.num_kinds))
    elif state.phase == Phase.FETCH:
        fetch(state, kit, after(me, action - kit.num_kinds))
    else:
        redirect(state, after(me, action - kit.num_kinds))
