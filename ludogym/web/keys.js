// The keyboard: arrows that pick a move or step through a paused game, and a letter for each main control.

import { stage, targets } from "/board.js";
import { $ } from "/page.js";

const SHORTCUTS = { b: "back", h: "hint", n: "next", p: "toggle", r: "show-rules", s: "skip" };
const ARROWS = { ArrowLeft: -1, ArrowRight: 1 };
const CHOOSING = ["turn", "handover", "covered", "over"];
// While events are rolling, an arrow was meant for the choice before or after them, so it does nothing.
const STEPPING = ["paused", "stepping", "end", "review"];

function moveFocus(direction) {
  const all = [...new Set([...targets(), ...$("buttons").querySelectorAll("button")])];
  const place = all.indexOf(document.activeElement);
  const last = Math.max(0, targets().length - 1);
  all.at(place < 0 ? (direction > 0 ? 0 : last) : (place + direction) % all.length)?.focus({ preventScroll: true });
}

// Returns whether the key was used, so that the browser must not act on it too.
function atTable({ key, repeat, target }) {
  const shortcut = $(SHORTCUTS[key.toLowerCase()]);
  const isField = target.matches("input, select");
  if (shortcut && !shortcut.hidden) {
    if (isField) target.blur(); // Or the Speed menu would take the letter as the start of "Slow" or "Normal".
    shortcut.click();
    return true;
  }
  if (isField) return false;
  if (key in ARROWS) {
    if (CHOOSING.includes(stage())) moveFocus(ARROWS[key]);
    else if (STEPPING.includes(stage())) $(ARROWS[key] < 0 ? "back" : "next").click();
    return true;
  }
  if (key !== "Enter" && key !== " ") return false;
  if (repeat) return true; // A key held down must not play one move after another.
  const isCard = target.matches("g[data-action]"); // Unlike a button, a card is not clicked by the browser.
  if (isCard) target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  return isCard;
}

// Close is the only control in the rules, so Tab would otherwise leave the page.
function inRules({ key }) {
  if (key === "Tab") $("close-rules").focus();
  return key === "Tab";
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const used = $("rules").open ? inRules(event) : !$("table").hidden && atTable(event);
  if (used) event.preventDefault();
});
