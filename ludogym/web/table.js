// The table. The server draws every picture; this paces them and sends back the moves.

import { openTable } from "/lobby.js";
import { $, api, button, complain, el, picture, sentence, setRules } from "/page.js";

const LOG_LINES = 150;
const phone = matchMedia("(max-width: 700px), (orientation: portrait) and (max-width: 900px)");
const calm = matchMedia("(prefers-reduced-motion: reduce)");

let table = null; // { id, view, seen }: `seen` counts the events shown so far.
let run = 0; // Rises whenever what is on the screen should stop, so that older work can tell.
let wake = () => {};
let byKeyboard = false;

const beat = () => Number($("pace").value);
const ask = (path, body) => api(`tables/${table.id}${path}${phone.matches ? "?narrow" : ""}`, body);
const send = (command, fields) => ask(`/${command}`, { token: table.view.token, ...fields });
const percent = (part) => `${Math.round(100 * part)}%`;

// Runs a task in place of the one before. `await fresh(promise)` never returns once the task has been replaced.
function start(task) {
  const mine = ++run;
  wake();
  const fresh = async (promise) => {
    const result = await promise;
    return mine === run ? result : new Promise(() => {});
  };
  return task(fresh).catch(async (error) => {
    if (mine !== run) return;
    complain(error);
    // Another tab may have moved. Show the table as it now stands.
    table.view = await fresh(ask("").catch(() => table.view));
    if (table.view.stage === "film") filmControls(false);
    else rest();
  });
}

function pause(beats) {
  return new Promise((resolve) => {
    wake = resolve;
    setTimeout(resolve, beats * beat());
  });
}

export function leaveTable() {
  run++;
  table = null;
  for (const id of ["board", "buttons", "log", "message"]) $(id).replaceChildren();
  delete $("table").dataset.stage;
}

export async function showTable(id, games) {
  const mine = (table = { id });
  const view = await ask("");
  if (table !== mine) return;
  const game = games.find(({ name }) => name === view.game);
  setRules(game);
  document.title = `${game?.title ?? view.game} · Ludogym`;
  scrollTo(0, 0);
  const seen = Math.min(Number(sessionStorage.getItem(`seen ${id}`) ?? Infinity), view.story.length);
  Object.assign(table, { view, seen });
  if (view.stage !== "film") start(catchUp);
  else if (view.outcome || seen) start((fresh) => seek(fresh, seen || nextStop(0, 1)));
  else start(roll);
}

// Pictures and words

function show(svg, moving) {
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

function say(stage, heading, text, ...buttons) {
  $("table").dataset.stage = stage;
  $("message").replaceChildren(heading ? el("b", {}, `${heading} `) : "", text);
  // Buttons that stay keep their place in the page, and so the keyboard's focus.
  const same = buttons.length === $("buttons").children.length && buttons.every((one) => one.isConnected);
  if (!same) $("buttons").replaceChildren(...buttons);
}

function markSeen(count) {
  table.seen = count;
  sessionStorage.setItem(`seen ${table.id}`, count);
  const lines = table.view.story.slice(0, count).filter(([, , logged]) => logged);
  $("log").replaceChildren(...lines.slice(-LOG_LINES).reverse().map(([line]) => el("li", {}, line)));
}

// Shows the table after `count` events. Returns what to say of it, and for how many beats.
async function showEvent(fresh, count) {
  show((await fresh(ask(`/events/${count - 1}`))).svg, true);
  markSeen(count);
  return table.view.story[count - 1];
}

// A game with people in it

const skip = button("Skip", () => start(async () => rest()), { id: "skip", ariaKeyShortcuts: "s" });

async function catchUp(fresh) {
  while (beat() && table.seen < table.view.story.length) {
    const [line, beats] = await showEvent(fresh, table.seen + 1);
    say("showing", "", line, skip);
    do await fresh(pause(beats));
    while ($("rules").open && beat()); // The game waits for whoever reads the rules.
  }
  rest();
}

function rest() {
  const { view } = table;
  show(view.svg, false);
  markSeen(view.story.length);
  if (view.stage === "turn") {
    const moves = view.buttons.map(({ action, text }) => {
      const move = button(sentence(text), null, { className: "big" });
      move.dataset.action = action;
      return move;
    });
    const hint = button("Hint", () => showHint().catch(complain), { id: "hint", ariaKeyShortcuts: "h" });
    say("turn", view.shared ? `${view.who}:` : "Your turn!", view.prompt, ...moves, hint);
  } else if (view.stage === "handover") {
    const ready = button("Show my cards", () => command("reveal"), { id: "reveal", className: "big" });
    say("handover", `Pass the screen to ${view.who}.`, "Everyone else, no peeking!", ready);
  } else {
    const request = JSON.parse(sessionStorage.getItem(`request ${table.id}`));
    const again = () => (request ? openTable(request).catch(complain) : (location.hash = ""));
    say(
      "over",
      view.outcome,
      view.note || (view.cheer ? "Well played!" : "Better luck next time!"),
      button("Play again", again, { id: "again", className: "big" }),
      button("Look back", () => command("review"), { id: "review" }),
    );
    if (view.cheer && !calm.matches) confetti();
  }
  if (byKeyboard) (targets()[0] ?? $("buttons").firstChild).focus({ preventScroll: true });
}

function command(name, fields) {
  complain(null);
  say("waiting", "", "One moment…");
  start(async (fresh) => {
    table.view = await fresh(send(name, fields));
    await (table.view.stage === "film" ? seek(fresh, nextStop(0, 1)) : catchUp(fresh));
  });
}

async function showHint() {
  const mine = run;
  const { moves, win } = await send("hint");
  if (mine !== run) return;
  const rows = moves.map(({ text, chance }) =>
    el("li", {}, el("span", {}, sentence(text)), el("b", {}, percent(chance)), el("progress", { value: chance })),
  );
  $("advice").replaceChildren(
    el("h2", {}, "The learned bot would…"),
    el("ul", {}, ...rows),
    el("p", {}, "Your chance of winning: ", el("b", {}, `about ${percent(win)}`)),
  );
  $("advice").hidden = false;
  $("message").replaceChildren(el("b", {}, "Try this: "), `${moves[0].text}. Chance of winning: about ${percent(win)}.`);
  for (const target of targets()) target.classList.toggle("hinted", Number(target.dataset.action) === moves[0].action);
}

function confetti() {
  for (let piece = 0; piece < 60; piece++) {
    const paper = el("i", { className: "confetti" });
    Object.assign(paper.style, { left: `${Math.random() * 96}%`, background: `hsl(${piece * 47} 85% 60%)` });
    $("board").append(paper);
    const fall = { top: ["-5%", "105%"], rotate: ["0deg", `${Math.random() * 900}deg`] };
    paper.animate(fall, { duration: 1800 + Math.random() * 1500, delay: piece * 15 }).onfinish = () => paper.remove();
  }
}

// A game to watch: bots at play, or a finished one

const step = (direction) => start((fresh) => seek(fresh, nextStop(table.seen, direction)));
const film = {
  back: button("Back", () => step(-1), { id: "back" }),
  toggle: button("Play", null, { id: "toggle", className: "big" }),
  next: button("Next", () => step(1), { id: "next" }),
  slider: el("input", { id: "slider", type: "range", min: 1, ariaLabel: "Place in the game" }),
};
film.slider.oninput = () => start((fresh) => seek(fresh, Number(film.slider.value)));

// The count of events at the next one that the log keeps, or at the end of those known.
function nextStop(count, direction) {
  const { story } = table.view;
  do count += direction;
  while (count > 1 && count < story.length && !story[count - 1][2]);
  return Math.max(1, count);
}

function filmControls(rolling) {
  const { view, seen } = table;
  const ended = Boolean(view.outcome) && seen === view.story.length;
  rolling &&= !ended;
  film.toggle.textContent = rolling ? "Pause" : ended ? "From the start" : "Play";
  film.toggle.onclick = () => {
    if (ended) table.seen = 0;
    start(rolling ? async () => filmControls(false) : roll);
  };
  Object.assign(film.slider, { max: view.story.length, value: seen });
  const line = (ended && view.note) || (view.story[seen - 1]?.[0] ?? "");
  say(ended ? "end" : rolling ? "rolling" : "paused", ended ? view.outcome : "", line, ...Object.values(film));
  return ended;
}

// One request at a time, and its answer is kept even if the task that asked has been replaced.
function advance(own) {
  own.advancing ??= send("advance")
    .then((view) => (own.view = view))
    .finally(() => (own.advancing = null));
  return own.advancing;
}

async function seek(fresh, count, rolling = false) {
  while (count > table.view.story.length && !table.view.outcome) await fresh(advance(table));
  const [, beats] = await showEvent(fresh, Math.min(count, table.view.story.length));
  return filmControls(rolling) ? null : beats;
}

async function roll(fresh) {
  for (;;) {
    const beats = await seek(fresh, beat() ? table.seen + 1 : Math.max(table.seen + 1, table.view.story.length), true);
    if (beats === null) return;
    await fresh(pause(beats));
  }
}

// Mouse, touch and keys

function targets() {
  return [...$("play").querySelectorAll("[data-action]")];
}

function playTarget(event) {
  const target = event.target.closest("[data-action]");
  // The second click of a double click would land on the next question.
  if (target && $("table").dataset.stage === "turn" && !(event.detail > 1)) {
    command("move", { action: Number(target.dataset.action) });
  }
}

$("play").addEventListener("click", playTarget);
addEventListener("pointerdown", () => (byKeyboard = false));
addEventListener("keydown", (event) => {
  byKeyboard = true;
  if (!table?.view || $("rules").open || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) return;
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const shortcut = $({ h: "hint", r: "show-rules", s: "skip" }[event.key.toLowerCase()]);
  const confirming = event.key === "Enter" || event.key === " ";
  if (direction && table.view.stage === "film") {
    step(direction);
  } else if (direction) {
    const all = targets();
    const place = all.indexOf(document.activeElement);
    all.at(place < 0 ? Math.min(0, direction) : (place + direction) % all.length)?.focus();
  } else if (confirming && (event.repeat || event.target.matches("g[data-action]"))) {
    if (!event.repeat) playTarget(event); // A key held down must not play one move after another.
  } else if (shortcut && !shortcut.hidden) {
    shortcut.click();
  } else {
    return;
  }
  event.preventDefault();
});

phone.onchange = () => {
  if (!table?.view) return;
  const rolling = $("table").dataset.stage === "rolling";
  start(async (fresh) => {
    table.view = await fresh(ask(""));
    if (table.view.stage !== "film") await catchUp(fresh);
    else await (rolling ? roll(fresh) : seek(fresh, Math.max(1, table.seen)));
  });
};

$("pace").value = localStorage.getItem("pace") ?? $("pace").value;
$("pace").onchange = () => {
  localStorage.setItem("pace", $("pace").value);
  wake();
};
