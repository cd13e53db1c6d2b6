"""Draws the pictures in docs/images. Run it from the repository's root; the last one needs Chromium on PATH."""

import io
import itertools
import shutil
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import ludogym
from ludogym.envs.game import Game
from ludogym.envs.pictures import as_image
from ludogym.envs.players import choose_in_game
from ludogym.web.offers import Offer
from ludogym.web.room import Room
from ludogym.web.server import LOOPBACK, listen, make_server

IMAGES = Path(__file__).parent / "images"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def save(image: Image.Image, name: str) -> None:
    small = image.convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=8, dither=Image.Dither.NONE)
    small.save(IMAGES / f"{name}.png", optimize=True)


def position(name: str, telling: Callable[[Game], bool]) -> None:
    """The first position, in the games of seed 0 and on, that shows enough."""
    bot = ludogym.load_policy("greedy", name, num_players=4)
    for seed in itertools.count():
        game = ludogym.new_game(name, seed=seed, num_players=4)
        while not game.is_over:
            if telling(game):
                save(as_image(game, game.current_player), name)
                return
            game.step(choose_in_game(bot, game))


def faces_half_done(game: Game) -> bool:
    picture = game.svg(game.current_player)
    mixed = all(word in picture for word in ("stamp!", "joker", "red", "green", "blue", "+"))
    return mixed and game.state.stamps.min() >= 3 and game.state.spots.any() and 2 <= len(game.legal_actions()) <= 3


def parcels_half_placed(game: Game) -> bool:
    state = game.state
    return not state.opening and (state.row, state.turn) == (3, 2) and state.won.min() and len(game.legal_actions()) > 3


def screenshot(seed: int, moves: int) -> None:
    with tempfile.TemporaryDirectory() as folder, listen(0) as listener, sync_playwright() as playwright:
        room = Room([Offer("beffababbo", {}, [], ["expert"])], Path(folder, "games.jsonl"), seed)
        server = make_server(room, listener)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1200, "height": 720}, reduced_motion="reduce")
        page.set_default_timeout(180_000)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        thread.start()
        page.goto(address)
        page.click("#start")
        page.select_option("#pace", label="Instant")
        for _ in range(moves):
            page.locator("[data-stage=turn] [data-action]").first.click()
        page.wait_for_selector("[data-stage=turn]")
        page.select_option("#pace", label="Normal")
        page.mouse.move(0, 0)
        save(Image.open(io.BytesIO(page.screenshot(animations="disabled"))), "table")
        browser.close()
        server.should_exit = True
        thread.join()


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    position("facestamp", faces_half_done)
    position("beffababbo", parcels_half_placed)
    screenshot(seed=2, moves=5)
