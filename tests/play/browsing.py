"""A person at the page. The page's clock stands still until a test moves it, so a slow machine changes nothing."""

import datetime

from playwright.sync_api import expect

DESKTOP, PHONE = (1280, 800), (390, 720)
# The sizes of one list share a layout of the picture, so a page can go through them without asking the server.
UPRIGHT = [PHONE, (320, 568), (360, 600)]
WIDE = [(844, 390), (667, 330), (720, 360), DESKTOP]
PATIENCE = 40_000  # Milliseconds. On a cold cache, the first deal waits for the compiler.
MOMENT = 600  # Milliseconds after which a new control takes taps.

IN_THE_PAGE = """
window.orders = 0;
const send = window.fetch;
window.fetch = (path, request) => ((orders += request.method !== "GET"), send(path, request));

const CONTROLS = "a, button, select, summary, input:not([type=radio]), .game, #plot, [data-action]";
window.nameOf = (control) => {
  if (control.dataset.action) return control.matches("button") ? "move button" : "move in the picture";
  if (control.closest("#costliest")) return "costly move";
  return control.id || control.name?.replace(/-\\d$/, "") || (control.matches(".game") ? "game" : control.textContent);
};
window.controls = () =>
  [...(document.querySelector("dialog[open]") ?? document).querySelectorAll(CONTROLS)].filter(
    (control) => control.checkVisibility() && !control.disabled && control.ariaDisabled !== "true",
  );
// Pairs of a part that matches `selector` and a text of the picture that it hides, at least in its middle.
window.hiddenTexts = (selector) =>
  [...document.querySelectorAll(selector)].flatMap((part) => {
    const cover = part.getBoundingClientRect();
    return [...document.querySelectorAll("#board text")]
      .filter((text) => {
        const { x, y, width, height } = text.getBoundingClientRect();
        const across = x + width > cover.left && x < cover.right;
        return !part.contains(text) && across && y + height * 0.7 > cover.top && y + height * 0.3 < cover.bottom;
      })
      .map((text) => [part.textContent, text.textContent]);
  });
window.outOfView = () =>
  [...controls(), ...document.querySelectorAll("#board svg, #message, #graph")]
    .filter((part) => part.checkVisibility() && !part.closest("aside, #history"))
    .filter((part) => !(part.closest("#new-game") && document.getElementById("in-progress")))
    .filter((part) => {
      const { left, top, right, bottom } = part.getBoundingClientRect();
      const inside = left >= 0 && top >= 0 && right <= innerWidth + 1 && bottom <= innerHeight + 1;
      const topmost = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
      const covered = part.matches("button, select, input") && !part.contains(topmost);
      const bar = part.closest("#bar");
      if (bar && bottom > bar.getBoundingClientRect().bottom) return true;
      return !inside || covered || (part.matches("button") && part.scrollWidth > part.clientWidth);
    })
    .map(nameOf)
    .concat(document.documentElement.scrollWidth > innerWidth ? ["the page's width"] : []);
"""
STATE = """() => [orders, location.hash, document.getElementById("rules").open,
    ...["message", "board"].map((id) => document.getElementById(id).innerHTML)]"""


class Visits:
    """Opens pages in a browser. `faults` gathers their console errors and their requests to anywhere else."""

    def __init__(self, browser, serve):
        self.browser = browser
        self.serve = serve
        self.faults = []
        self.contexts = []
        expect.set_options(timeout=PATIENCE)

    def __call__(self, room, size=DESKTOP, pace="0", motion="reduce"):
        """Serve a room and open its start page. A phone is tapped, where the browser can be driven so."""
        address = f"{self.serve(room)}/"
        touch = size != DESKTOP and self.browser.browser_type.name == "chromium"
        context = self.browser.new_context(
            viewport={"width": size[0], "height": size[1]},
            has_touch=touch,
            reduced_motion=motion,
            locale="en-GB",
            timezone_id="Asia/Tokyo",
        )
        self.contexts.append(context)
        context.set_default_timeout(PATIENCE)
        context.clock.install(time=0)
        context.clock.pause_at(datetime.datetime.now(datetime.UTC))
        context.add_init_script(f"if (location.host) localStorage.pace ??= '{pace}'; (() => {{{IN_THE_PAGE}}})()")
        context.on("page", lambda page: self._watch(page, address))
        page = context.new_page()
        page.goto(address)
        return Person(page, touch), page

    def close(self):
        for context in self.contexts:
            context.close()
        assert self.faults == [], self.faults

    def _watch(self, page, address):
        faults = page.faults = self.faults
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: request.url.startswith((address, "data:")) or faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())


class Person:
    def __init__(self, page, touch):
        self.page = page
        self.touch = touch
        self.seen = set()
        self.pressed = set()

    def second_window(self):
        page = self.page.context.new_page()
        page.goto(self.page.url)
        return Person(page, self.touch), page

    def tap(self, spot):
        (self.page.touchscreen.tap if self.touch else self.page.mouse.click)(*spot)

    def forgives(self, fault):
        """Expect the errors that a browser logs for failed requests."""
        self.page.faults[:] = [each for each in self.page.faults if fault not in each]

    def stage(self, *stages):
        """Waits for one of the stages, and returns it."""
        found = "stages => stages.find(stage => stage === document.getElementById('table').dataset.stage)"
        return self.page.wait_for_function(found, arg=list(stages)).json_value()

    def sees(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def wait(self, milliseconds=MOMENT):
        self.page.clock.run_for(milliseconds)

    def aim(self, selector):
        """The middle of a control, once it is ready."""
        control = self.page.locator(selector).first
        control.wait_for()
        self.wait()
        seen, name, spot = control.evaluate("""control => {
            control.scrollIntoView({ block: "nearest" });
            const { x, y, width, height } = control.getBoundingClientRect();
            return [controls().map(nameOf), nameOf(control), [x + width / 2, y + height / 2]];
        }""")
        self.seen.update(seen)
        self.pressed.add(name)
        return spot

    def press(self, selector, times=1):
        spot = self.aim(selector)
        for _ in range(times):
            self.tap(spot)
        return spot

    def drum(self, selector, *then):
        """Press, and press the same spot again as soon as the page has answered, then twice more, each time late.

        `then` is the stages that may follow, or a function that waits. Only the first press may do anything.
        """
        spot = self.press(selector)
        stage = then[0]() if callable(then[0]) else self.stage(*then)
        before = self.page.evaluate(STATE)
        for delay in (0, 400, 400):
            self.wait(delay)
            self.tap(spot)
        assert self.page.evaluate(STATE) == before
        return stage

    def choose(self, selector, value):
        self.aim(selector)
        self.page.locator(selector).select_option(value)

    def seat(self, *takers):
        for place, who in enumerate(takers):
            self.choose(f"[name=who-{place}]", f'"{who}"')

    def has_all_in_view(self, sizes):
        self.wait()
        for width, height in sizes[::-1]:
            self.page.set_viewport_size({"width": width, "height": height})
            missing = self.page.evaluate("scrollTo(0, 0), outOfView()")
            assert not missing, (width, height, missing)

    def play_by_keyboard(self):
        """To the end of the game, with the first move or button each time."""
        while self.stage("turn", "handover", "covered", "over") != "over":
            self.page.keyboard.press("ArrowRight")
            self.page.keyboard.press("Enter")


def last_table(room):
    return list(room.tables.values())[-1]


def play_behind_the_page(room, until):
    """As another window would, with the first legal move each time."""
    with room.using(list(room.tables)[-1]) as table:
        while not until(table):
            if table.stage == "handover":
                table.reveal(table.token)
            else:
                table.move(table.token, next(iter(table.sitting.question()[1])))
    return table


def is_over(table):
    return table.stage == "over"


def may_decline(table):
    game = table.sitting.game
    return table.stage == "turn" and not table.sitting.timeline.decoy and game.state.opening and game.action_mask()[-1]


def review(me, room):
    me.press("#analyse")
    return wait_for_review(me, room)


def wait_for_review(me, room):
    """The page asks for the result at intervals, so its clock must move."""
    while me.stage("reviewing", "review") != "review":
        me.page.wait_for_timeout(100)
        me.wait(250)
    return last_table(room).analysis(start=False).report()["result"]
