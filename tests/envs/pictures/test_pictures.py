import copy
import dataclasses
import random
import subprocess
import sys
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pytest
from PIL import Image

import ludogym
from ludogym._play.sitting import narrate
from ludogym.envs.authoring.record import copy_records
from ludogym.envs.authoring.table import NO_CARD
from ludogym.envs.beffababbo.cards import CHARACTERS
from ludogym.envs.beffababbo.state import DECK, SHOWN, Event as Beffa
from ludogym.envs.facestamp.cards import COLOURS, FEATURES, parse_card
from ludogym.envs.facestamp.picture_art import card_front
from ludogym.envs.facestamp.state import Event as Face
from ludogym.envs.game import Game, Position
from ludogym.envs.pictures import draw, write_gif
from ludogym.envs.pictures.raster import to_image
from ludogym.envs.pictures.scene import ONLOOKER, WHITE, Look, Scene, at, box
from ludogym.envs.pictures.svg import to_svg
from ludogym.envs.setup import make_setup

IDS = ["ludogym/FaceStamp-v0", "ludogym/BeffaBabbo-v0"]
MARKS = [f"{colour} {feature}" for colour in COLOURS for feature in FEATURES]
RAINBOW = {
    **dict.fromkeys([*MARKS[::3], "eye joker", "brown wink", "pink pustule"], 2),
    **{" + ".join(MARKS[:size]): 2 for size in (3, 5, 12, 32)},
}
HEAVY = {
    **{"gift": 20, "expert": 9, "police": 9},
    **{f"{type} {value}": 1 for type in ("bomb", "courier", *(f"{c} thief" for c in CHARACTERS)) for value in (1, 9)},
}
TABLES = [
    ("facestamp", {"num_players": 2, "max_turns": 40}),
    ("facestamp", {"num_players": 4, "max_turns": 40, "deck": RAINBOW}),
    ("beffababbo", {"max_rounds": 2}),
    ("beffababbo", {"characters": ["Bunny", "Santa"], "max_rounds": 2, "deck": HEAVY}),
]
every_table = pytest.mark.parametrize(("name", "options"), TABLES)


def random_game(name, seed=0, **options):
    """The positions after each event, and the game at each decision."""
    game, events = Game.deal_traced(make_setup(name, **options), seed)
    decisions, rng = [], random.Random(seed)
    while not game.is_over:
        decisions.append(game.clone())
        events += game.step_traced(rng.choice(game.legal_actions()))
    return events, decisions


def with_other_secrets(position, viewer):
    """The same public table, with every card and count that the viewer may not know changed."""
    other = Position(position.setup, copy_records(position.states))
    state, kinds = other.state, len(position.setup.kinds)
    me = None if viewer == ONLOOKER else position.setup.seat_sides[viewer]
    state.seed, state.rng, state.decisions[:] = 1, 2, 77

    def changed(cards):
        return np.where(cards == NO_CARD, cards, (cards + 1) % kinds)

    if position.setup.game == "facestamp":
        for seat in set(range(position.num_players)) - {me}:
            state.hand[seat] = changed(state.hand[seat])
        state.pile[:] = changed(state.pile)
        private = (Face.DEALT, Face.DREW)
    else:
        state.player, state.phase = (state.player + 1) % position.num_players, (state.phase + 1) % 8
        for holder in set(range(DECK + 1)) - {me}:
            state.cards[holder, :kinds] = np.roll(state.cards[holder, :kinds], 1)
            state.aside[holder, :kinds] = np.roll(state.aside[holder, :kinds], 1)
        for row in range(4):
            if (state.first + row) % 4 != me:
                state.parcel[:, row] = changed(state.parcel[:, row])
        state.waiting[:] = np.where(state.waiting_origin == me, state.waiting, changed(state.waiting))
        private = (Beffa.DEALT, Beffa.PLACED, Beffa.FETCHED, Beffa.BOMBED)
    if state.event in private and state.event_who not in (me, SHOWN):
        state.event_card = changed(state.event_card)
    return other


@pytest.mark.slow
@every_table
def test_no_event_shows_or_tells_what_the_viewer_may_not_know(name, options):
    events, _ = random_game(name, **options)
    for index, event in enumerate(events):
        viewer, narrow = index % (event.num_players + 1) - 1, index % 7 < 3
        other = with_other_secrets(event, viewer)
        assert draw(event, Look(viewer, narrow)) == draw(other, Look(viewer, narrow))
        assert narrate(event, viewer) == narrate(other, viewer)
    middle = events[len(events) // 3]
    assert middle.svg() != with_other_secrets(middle, 0).svg(), "the referee does see those cards"


@every_table
def test_a_resampled_game_looks_the_same_to_the_seat_that_is_asked(name, options):
    _, decisions = random_game(name, **options)
    for game in decisions[::2]:
        assert game.svg(game.current_player) == game.resample(5).svg(game.current_player)


@every_table
def test_each_legal_move_but_pass_has_a_place_to_click_and_no_other_move_has(name, options):
    for seed in range(2):
        for index, game in enumerate(random_game(name, seed, **options)[1]):
            legal = frozenset(game.legal_actions())
            scene = draw(game, Look(game.current_player, index % 2 == 0, legal))
            assert scene.actions() == legal - {game.setup.num_actions - 1}


@every_table
def test_both_outputs_draw_any_deck(name, options):
    events, decisions = random_game(name, **options)
    for position in (events[0], decisions[-1], events[-1]):
        frame = position.picture()
        assert (frame.shape, frame.dtype) == ((640, 960, 3), np.uint8)
        assert len(np.unique(frame[::8, ::8].reshape(-1, 3), axis=0)) > 20
        assert ElementTree.fromstring(position.svg(0)).get("viewBox") == "0 0 960 640"


def test_a_hand_of_every_kind_stays_on_the_screen():
    deck = {f"{type} {value}": 1 for type in ("bomb", "courier", "Jack thief") for value in range(1, 10)}
    game = ludogym.new_game("beffababbo", seed=0, deck={"gift": 20, **deck})
    game.state.cards[game.current_player, : len(game.setup.kinds)] = 3
    kinds = frozenset(range(len(game.setup.kinds)))
    for narrow in (False, True):
        scene = draw(game, Look(game.current_player, narrow, kinds))
        cards = [shape for shape in scene.shapes if getattr(shape, "action", None) is not None]
        assert len(cards) == len(kinds) == 57
        assert all(0 < card.x < scene.width and 0 < card.y < scene.height for card in cards)


def test_colours_differ_in_shape_too():
    def white_parts(colour):
        front = card_front(parse_card(f"{colour} wink"))
        return (np.array(to_image(Scene(100, 32, WHITE, (at(50, 68, front),)))).min(axis=2) > 250).tobytes()

    assert len(set(map(white_parts, COLOURS))) == len(COLOURS)


def test_a_group_is_scaled_then_turned_then_moved():
    bar = at(50, 20, box(10, 0, 20, 4, 0, "#000000"), scale=2, turn=90)
    rows, columns = np.nonzero(np.array(to_image(Scene(100, 100, WHITE, (bar,))))[:, :, 0] < 64)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (20, 59, 46, 53)
    assert '<g transform="translate(50 20)"><g transform="rotate(90) scale(2)">' in to_svg(Scene(9, 9, "", (bar,)))


@pytest.mark.parametrize("env_id", IDS)
def test_an_environment_shows_one_seat_unless_all_hands_are_asked_for(env_id):
    frames = {}
    for all_hands in (False, True):
        env = gymnasium.make(env_id, opponents="random", seat=1, render_mode="rgb_array", render_all_hands=all_hands)
        env.reset(seed=3)
        frames[all_hands], game = env.render(), env.unwrapped.game
    assert np.array_equal(frames[False], game.picture(1))
    assert np.array_equal(frames[True], game.picture())
    assert not np.array_equal(frames[False], frames[True])
    assert game._repr_svg_() == game.svg()


def test_human_mode_draws_in_a_window_and_the_environment_can_still_be_copied(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    import pygame

    env = gymnasium.make(IDS[0], opponents="random", seat=0, render_mode="human").unwrapped
    env.reset(seed=0)
    assert np.array_equal(pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1), env.game.picture(0))
    assert copy.deepcopy(env).game.to_json() == env.game.to_json()
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    assert env.render() is None
    assert env.render() is None
    assert not pygame.display.get_init(), "a window that the user closed stays closed"
    env.close()


def test_human_mode_names_the_extra_that_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(ludogym.LudogymError, match=r"ludogym\[window\]"):
        gymnasium.make(IDS[0], opponents=None, render_mode="human").reset()


@pytest.mark.slow
def test_record_video_writes_a_film(tmp_path):
    env = gymnasium.make(IDS[0], opponents="random", max_turns=4, render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "films"), episode_trigger=lambda _: True)
    (_, info), ended = env.reset(seed=0), False
    while not ended:
        _, _, ended, _, info = env.step(int(info["action_mask"].argmax()))
    env.close()
    assert [film.stat().st_size > 5000 for film in (tmp_path / "films").glob("*.mp4")] == [True]


@pytest.mark.slow
def test_nothing_for_drawing_loads_until_a_picture_is_made():
    program = f"""
import sys, gymnasium, ludogym
env = gymnasium.make({IDS[0]!r}, opponents=None, render_mode="ansi")
env.reset(); env.render()
print([name for name in sys.modules if name.startswith(("PIL", "pygame", "starlette")) or ".picture" in name])
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


def test_a_gif_has_a_frame_for_each_event_worth_seeing(tmp_path):
    events, _ = random_game("facestamp", max_turns=3)
    write_gif(iter(events), tmp_path / "game.gif", 0)
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == sum(event.state.event not in (Face.DEALT, Face.DREW) for event in events)
        gif.seek(gif.n_frames - 1)
        assert np.abs(np.array(gif.convert("RGB"), int) - events[-1].picture(0)).mean() < 3


def test_a_gif_that_cannot_be_made_spares_the_old_file(tmp_path):
    path, game = tmp_path / "old.gif", ludogym.new_game("facestamp", seed=0)
    path.write_text("old")
    for arguments, cause in [(([], path), "no position"), (([game], path, 2), "seat"), (([game], tmp_path), "folder")]:
        with pytest.raises(ludogym.LudogymError, match=cause):
            write_gif(*arguments)
    assert path.read_text() == "old"


def test_a_gif_does_not_replace_a_file_that_ludogym_reads(tmp_path):
    path, game = tmp_path / "game.gif", ludogym.new_game("facestamp", seed=0)
    path.write_text(game.to_json())
    with pytest.raises(ludogym.LudogymError, match="saved game"):
        write_gif([game], path)
    assert path.read_text() == game.to_json()


def test_a_game_with_no_picture_is_drawn_as_its_text():
    game = ludogym.new_game("facestamp", seed=0)
    game.setup.spec = dataclasses.replace(game.setup.spec, picture=None)
    assert "".join(letter.text for letter in draw(game, Look(1)).shapes) == "".join(game.text(1).split())
    assert game.picture(1).shape == (640, 960, 3)
