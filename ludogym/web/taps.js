// The guard against double taps.
//
// An area whose controls have just changed is "settling" for a moment, and style.css makes them ignore the pointer. A
// tap on the same spot as the one before was meant for what stood there earlier. It is dropped and restarts the moment,
// so that drumming on the screen never lands either. A tap on a move somewhere else is deliberate, and counts at once.

const SETTLE = 500; // Milliseconds: the usual limit of a double click.
const SAME_SPOT = 24; // Pixels by which a finger strays between the two taps of a double tap.

const timers = new Map();
let lastTap = null;
let dropNextClick = false;

export function settle(area = document.body) {
  clearTimeout(timers.get(area));
  area.classList.add("settling");
  timers.set(
    area,
    setTimeout(() => area.classList.remove("settling"), SETTLE),
  );
}

// Whether the point lies on the element, or within `margin` pixels of it.
export function isOn(element, { x, y }, margin = 0) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return x >= left - margin && x <= right + margin && y >= top - margin && y <= bottom + margin;
}

export const isUnderLastTap = (element) => Boolean(lastTap) && isOn(element, lastTap, SAME_SPOT / 2);

function noteTap({ target, x, y }) {
  const area = target.closest(".settling");
  const repeated = Boolean(lastTap) && Math.hypot(x - lastTap.x, y - lastTap.y) < SAME_SPOT;
  lastTap = { x, y };
  dropNextClick = Boolean(area) && (repeated || !target.closest("#play"));
  if (area && repeated) settle(area);
}

function dropEarlyClick(event) {
  if (!dropNextClick || !event.detail) return; // A click with no detail comes from the keyboard.
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("pointerdown", noteTap, true);
addEventListener("click", dropEarlyClick, true);
