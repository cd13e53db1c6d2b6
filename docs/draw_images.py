"""Draws the pictures in docs/images. Run it from the repository's root; the last two need Chromium on PATH."""

import io
import itertools
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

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


@contextmanager
def screenshot(name: str, game: str, seed: int, width: int, height: int) -> Iterator[Page]:
    """A new game against the preselected bots, with the picture taken when the block ends."""
    with tempfile.TemporaryDirectory() as folder, listen(0) as listener, sync_playwright() as playwright:
        server = make_server(Room([Offer(game, {}, [], [])], Path(folder, "games.jsonl"), seed), listener)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": width, "height": height}, reduced_motion="reduce")
        page.set_default_timeout(600_000)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        thread.start()
        page.goto(address)
        page.click("#start")
        page.select_option("#pace", label="Instant")
        yield page
        page.select_option("#pace", label="Normal")
        page.mouse.move(0, 0)
        save(Image.open(io.BytesIO(page.screenshot(animations="disabled"))), name)
        browser.close()
        server.should_exit = True
        thread.join()


def play(page: Page, moves: int) -> None:
    """The first move on offer, so many times or until the game ends."""
    for left in range(moves, -1, -1):
        table = page.wait_for_selector("[data-stage=turn], [data-stage=over]")
        if not left or (table and table.get_attribute("data-stage") == "over"):
            return
        page.locator("[data-action]").first.click()


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    position("facestamp", faces_half_done)
    position("beffababbo", parcels_half_placed)
    with screenshot("table", "beffababbo", 2, 1200, 720) as page:
        play(page, 5)
    with screenshot("review", "facestamp", 2, 1060, 640) as page:
        play(page, 1000)
        page.click("#analyse")
        page.wait_for_selector("[data-stage=review]")
