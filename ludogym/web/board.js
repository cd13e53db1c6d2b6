// The parts of the table's screen: the picture, the bar below it, the buttons above it and the log.

import { $, el, picture } from "/page.js";
import { settle } from "/taps.js";

// style.css lays out the upright table under the same condition.
export const upright = matchMedia("(max-width: 520px), (orientation: portrait) and (max-width: 900px)");
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export const beat = () => Number($("pace").value); // Milliseconds for which an ordinary event stays in view.
export const stage = () => $("table").dataset.stage;
export const targets = () => [...$("play").querySelectorAll("[data-action]")]; // Every move that can be tapped.

// Shows a picture. With `moving`, the cards of its event fly to their places.
export function show(svg, moving = false) {
  const drawing = picture(svg);
  drawing.setAttribute("role", "group"); // As an image, it would hide its buttons from screen readers.
  $("board").replaceChildren(drawing);
  $("board").classList.toggle("moving", moving && beat() > 0);
  $("advice").hidden = true;
  if (!moving || calm.matches) return;
  for (const flier of drawing.querySelectorAll("[data-from]")) {
    const [x, y] = flier.dataset.from.split(" ");
    const path = { transform: [`translate(${x}px, ${y}px) scale(0.5)`, "none"] };
    flier.animate(path, { duration: 0.28 * beat(), easing: "ease-out" });
  }
}

// Enters the stage `name`, and fills the bar.
// The focus never moves to a new button by itself, so a key meant for one cannot press its successor.
export function say(name, heading, text, ...buttons) {
  $("table").dataset.stage = name;
  $("message").replaceChildren(...[heading && el("b", {}, `${heading} `), text].filter(Boolean));
  if (buttons.length === $("buttons").children.length && buttons.every((one) => one.isConnected)) return;
  $("buttons").replaceChildren(...buttons);
  settle($("play"));
}

// The "transport" is the four buttons that move through the game's events.
// They keep their places whatever they can do, so that nothing else ever stands where Skip stood.
const TRANSPORT = ["back", "toggle", "next", "skip"];
let transport = {};

// `actions` holds a function for each button that can be pressed.
export function setTransport(actions = {}, rolling = true) {
  transport = actions;
  for (const id of TRANSPORT) $(id).ariaDisabled = String(!actions[id]);
  $("toggle").title = $("toggle").lastElementChild.textContent = rolling ? "Pause" : "Play";
  $("toggle").classList.toggle("big", !rolling);
}

for (const id of TRANSPORT) $(id).addEventListener("click", () => transport[id]?.());

let logged = [];

// A long game has thousands of lines, so only those that differ are touched.
export function setLog(lines) {
  let same = 0;
  while (same < lines.length && lines[same] === logged[same]) same++;
  for (let extra = logged.length - same; extra > 0; extra--) $("log").firstChild.remove();
  for (const line of lines.slice(same)) $("log").prepend(el("li", {}, line));
  logged = lines;
}

export function confetti() {
  for (let piece = 0; piece < (calm.matches ? 0 : 60); piece++) {
    const paper = el("i", { className: "confetti" });
    Object.assign(paper.style, { left: `${Math.random() * 96}%`, background: `hsl(${piece * 47} 85% 60%)` });
    $("board").append(paper);
    const fall = { top: ["-5%", "105%"], rotate: ["0deg", `${Math.random() * 900}deg`] };
    paper.animate(fall, { duration: 1800 + Math.random() * 1500, delay: piece * 15 }).onfinish = () => paper.remove();
  }
}
