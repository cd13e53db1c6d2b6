"""A person at the page. The page's clock stands still until a test moves it, so a slow machine changes nothing."""

from playwright.sync_api import expect

DESKTOP, PHONE, SMALL_PHONE, SIDEWAYS = SIZES = [(1280, 800), (390, 720), (320, 568), (844, 390)]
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
window.outOfView = () =>
  [...controls(), ...document.querySelectorAll("#board svg, #message, #graph")]
    .filter((part) => part.checkVisibility() && !part.closest("aside, #history"))
    .filter((part) => !(part.closest("#new-game") && document.getElementById("in-progress")))
    .filter((part) => {
      const { left, top, right, bottom } = part.getBoundingClientRect();
      const inside = left >= 0 && top >= 0 && right <= innerWidth + 1 && bottom <= innerHeight + 1;
      const topmost = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
      const covered = part.matches("button, select, input") && !part.contains(topmost);
      return !inside || covered || (part.matches("button") && part.scrollWidth > part.clientWidth);
    })
    .map(nameOf)
    .concat(document.documentElement.scrollWidth > innerWidth ? ["the page's width"] : []);
"""
STATE = """() => [orders, location.hash, document.getElementById("rules").open,
    ...["message", "board"].map((id) => document.getElementById(id).innerHTML)]"""


class Person:
    def __init__(self, page):
        self.page, self.seen, self.pressed = page, set(), set()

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
            self.page.mouse.click(*spot)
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
            self.page.mouse.click(*spot)
        assert self.page.evaluate(STATE) == before
        return stage

    def choose(self, selector, value):
        self.aim(selector)
        self.page.locator(selector).select_option(value)

    def seat(self, *takers):
        for place, who in enumerate(takers):
            self.choose(f"[name=who-{place}]", f'"{who}"')

    def has_all_in_view(self):
        self.wait()
        missing = self.page.evaluate("scrollTo(0, 0), outOfView()")
        assert not missing, missing

    def play_by_keyboard(self):
        """To the end of the game, with the first move or button each time."""
        while self.stage("turn", "handover", "covered", "over") != "over":
            self.page.keyboard.press("ArrowRight")
            self.page.keyboard.press("Enter")
