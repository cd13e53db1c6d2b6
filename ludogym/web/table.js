// The table. The server draws every picture; this paces them and sends back the moves.

import { beat, confetti, say, setLog, setTransport, show, stage, targets, upright } from "/board.js";
import { openTable } from "/lobby.js";
import { $, api, button, complain, el, percent, sentence, setRules, settle, showRules, unbroken } from "/page.js";
import { closeReview, openReview } from "/review.js";

// { id, view, seen, at, steps, review }. `seen` counts the events shown so far. `at` is the count that Back and Next
// start from; in a game with people, one more than there are events stands for now.
let table = null;
let run = 0; // Rises whenever what is on the screen should stop, so that older work can tell.
let wake = () => {};

const ask = (path, body) => api(`tables/${table.id}${path}${upright.matches ? "?narrow" : ""}`, body);
const send = (command, fields) => ask(`/${command}`, { token: table.view.token, ...fields });
const isFilm = () => table.view.stage === "film";

// Whoever has opened the page, or lost track of the game, may not be the one whose hand was showing.
const covered = () => ask("/hide", {});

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
    if (error.stopped) return;
    if (error.status === 404) return location.reload(); // It leads to the start page, and says why.
    // Another tab may have moved. Show the table as it now stands.
    table.view = await fresh(covered().catch(() => table.view));
    leaveReview();
    if (isFilm()) showControls(false);
    else rest();
  });
}

function pause(beats) {
  return new Promise((resolve) => {
    wake = resolve;
    setTimeout(resolve, beats * beat());
  });
}

export function leaveTable(reason = "") {
  run++;
  table = null;
  closeReview();
  setLog([]);
  setTransport();
  say("away", "", reason);
  $("board").replaceChildren();
  $("progress").textContent = "";
  $("welcome").hidden = $("advice").hidden = true;
}

export async function showTable(id, games) {
  const mine = (table = { id, steps: [] });
  const view = await covered();
  if (table !== mine) return;
  const game = games.find(({ name }) => name === view.game);
  setRules(game);
  document.title = `${game?.title ?? view.game} · Ludogym`;
  scrollTo(0, 0);
  const seen = Math.min(Number(sessionStorage.getItem(`seen ${id}`) ?? Infinity), view.story.length);
  Object.assign(table, { view, seen, at: seen });
  if (game?.rules.length && !isFilm() && !view.outcome) offerRules(game.name);
  if (isFilm() && (view.outcome || seen)) start((fresh) => seek(fresh, seen || nextStop(0, 1)));
  else start(roll);
}

// A cookie, since the page's other storage changes with the server's port.
function offerRules(game) {
  const mark = `ludogym-rules-${encodeURIComponent(game)}=offered`;
  $("welcome").hidden = document.cookie.split("; ").includes(mark);
  document.cookie = `${mark}; max-age=34560000; samesite=strict`;
}

function endWelcome() {
  if (!$("welcome").hidden) settle($("play"));
  $("welcome").hidden = true;
}

// What has happened, one event at a time

function markSeen(count) {
  table.seen = count;
  sessionStorage.setItem(`seen ${table.id}`, count);
  setLog(table.view.story.slice(0, count).flatMap(([line, , logged]) => (logged ? [line] : [])));
}

// The count of events at the next one that the log keeps, or else at the first or the last.
function nextStop(count, direction) {
  const { story } = table.view;
  do count += direction;
  while (count > 1 && count <= story.length - (direction > 0 && isFilm()) && !story[count - 1][2]);
  return Math.max(1, count);
}

// One request at a time, and its answer is kept even if the task that asked has been replaced.
function advance(own) {
  own.advancing ??= send("advance")
    .then((view) => (own.view = view))
    .finally(() => (own.advancing = null));
  return own.advancing;
}

// Bots alone play only as far as they are watched.
async function reach(fresh, count) {
  while (isFilm() && count > table.view.story.length && !table.view.outcome) await fresh(advance(table));
  return Math.min(count, table.view.story.length + !isFilm());
}

// Shows the table after `count` events. Returns for how many beats, or null if nothing follows.
async function seek(fresh, count, rolling = false) {
  count = await fresh(reach(fresh, count));
  if (count > table.view.story.length) return rest() ?? null;
  const { svg, progress } = await fresh(ask(`/events/${count - 1}`));
  show(svg, true);
  $("progress").textContent = progress;
  markSeen(count);
  return showControls(rolling) ? null : table.view.story[count - 1][1];
}

async function roll(fresh) {
  for (;;) {
    const { story } = table.view;
    let count = beat() ? table.seen + 1 : Math.max(table.seen + 1, story.length + !isFilm());
    while (count < story.length && !story[count - 1][0]) count++;
    const beats = await seek(fresh, count, true);
    if (beats === null) return;
    do await fresh(pause(beats));
    while ($("rules").open && beat()); // The game waits for whoever reads the rules.
  }
}

// Presses wait their turn, so that none is lost while a picture is on its way.
function step(direction) {
  table.steps.push(direction);
  if (stage() !== "paused") $("table").dataset.stage = "stepping";
  setTransport(transport(false), false);
  start(async (fresh) => {
    while (table.steps.length) {
      table.at = await fresh(reach(fresh, nextStop(table.at, table.steps[0])));
      table.steps.shift();
    }
    await seek(fresh, table.at);
  });
}

function replace(task) {
  table.steps = [];
  start(task);
}

function transport(rolling) {
  return {
    back: () => step(-1),
    toggle: () => replace(rolling ? async () => showControls(false) : roll),
    next: () => step(1),
    skip: () => replace((fresh) => seek(fresh, Infinity)),
  };
}

const slider = el("input", { id: "slider", type: "range", min: 1, ariaLabel: "Place in the game" });
slider.oninput = () => replace((fresh) => seek(fresh, Number(slider.value)));

// The bar for an event. Returns whether it is the end of a game that is being watched.
function showControls(rolling) {
  const { view, seen } = table;
  const line = view.story[seen - 1]?.[0] ?? "";
  const ended = isFilm() && Boolean(view.outcome) && seen === view.story.length;
  table.at = seen;
  setTransport(ended ? { back: () => step(-1) } : transport(rolling), rolling || ended);
  Object.assign(slider, { max: view.story.length, value: seen });
  const buttons = isFilm() ? [slider, ...(view.outcome ? [analyse, again] : [])] : [];
  if (ended) say("end", view.outcome, ending(), ...buttons);
  else if (isFilm()) say(rolling ? "rolling" : "paused", "", line, ...buttons);
  else say(rolling ? "showing" : "paused", rolling ? "" : "Paused.", line);
  return ended;
}

// The game as it stands

const again = button("Play again", () => openTable({}, `tables/${table.id}/again`), { id: "again", className: "big" });
const analyse = button("Review", () => replace(review), { id: "analyse" });
const ending = () => [table.view.reason, unbroken(table.view.score), table.view.note].filter(Boolean).join(" ");

function rest() {
  const { view } = table;
  show(view.svg);
  markSeen(view.story.length);
  table.at = view.story.length + 1;
  $("progress").textContent = view.progress;
  setTransport({ back: view.story.length > 0 && (() => step(-1)) });
  if (view.warning && table.warned !== view.warning) complain(new Error((table.warned = view.warning)));
  if (view.stage === "turn") {
    const moves = view.buttons.map(({ action, text }) => {
      const move = button(sentence(text), null, { className: "big" });
      move.dataset.action = action;
      return move;
    });
    const hint = button("Hint", () => showHint(hint), { id: "hint", ariaKeyShortcuts: "h" });
    const hide = button("Hide", () => command("hide"), { id: "hide", title: "Hide my cards" });
    say("turn", view.shared ? `${view.who}:` : "Your turn!", view.prompt, ...moves, hint, ...(view.shared ? [hide] : []));
  } else if (view.stage === "handover") {
    const ready = button("Show my cards", () => command("reveal"), { id: "reveal", className: "big" });
    if (view.has_screen) say("covered", `${view.who}, keep the screen.`, "Everyone else, look away!", ready);
    else say("handover", `Pass the screen to ${view.who}.`, "Everyone else, no peeking!", ready);
  } else {
    say("over", view.outcome, ending(), button("Look back", () => command("review"), { id: "review" }), analyse, again);
    if (view.cheer && !table.cheered) confetti();
    table.cheered = true;
  }
}

function command(name, fields) {
  complain(null);
  if (name === "move") endWelcome();
  if (name === "hide") $("board").replaceChildren();
  setTransport();
  say("waiting", "", "One moment…");
  replace(async (fresh) => {
    table.view = await fresh(send(name, fields));
    await (isFilm() ? seek(fresh, nextStop(0, 1)) : roll(fresh));
  });
}

const MEASURES = {
  odds: ["would play", percent],
  win_chance: ["gives each move this chance", percent],
  payoff: ["expects each move to pay", (points) => points.toFixed(2)],
};

async function showHint(control) {
  if (control.ariaBusy === "true") return;
  const mine = run;
  control.ariaBusy = "true";
  const answer = await send("hint").catch(complain);
  control.ariaBusy = "false";
  if (!answer || mine !== run) return;
  const { moves, win, measure, bot } = answer;
  const [verb, number] = MEASURES[measure];
  const rows = moves.map(({ text, chance }) =>
    el("li", {}, el("span", {}, sentence(text)), el("b", {}, number(chance)), number === percent && el("progress", { value: chance })),
  );
  $("advice").replaceChildren(
    el("h2", {}, `The ${bot} bot ${verb}…`),
    el("ul", {}, ...rows),
    el("p", {}, "Your chance of winning: ", el("b", {}, `about ${percent(win)}`)),
  );
  $("advice").hidden = false;
  $("message").replaceChildren(el("b", {}, "Try this: "), `${moves[0].text}. Chance of winning: about ${percent(win)}.`);
  for (const target of targets()) target.classList.toggle("hinted", Number(target.dataset.action) === moves[0].action);
}

// The review

function leaveReview() {
  table.review = null;
  closeReview();
}

const done = button("Done", null, { id: "done" });
done.onclick = () => {
  leaveReview();
  replace((fresh) => seek(fresh, Infinity));
};

async function review(fresh) {
  complain(null);
  await openReview(fresh, { ask, start, done, again, opened: (opened) => (table.review = opened) });
}

// Mouse, touch and keys

function playTarget(event) {
  const target = event.target.closest("[data-action]");
  if (target && stage() === "turn") command("move", { action: Number(target.dataset.action) });
}

function moveFocus(direction) {
  const all = [...new Set([...targets(), ...$("buttons").querySelectorAll("button")])];
  const place = all.indexOf(document.activeElement);
  const last = Math.max(0, targets().length - 1);
  all.at(place < 0 ? (direction > 0 ? 0 : last) : (place + direction) % all.length)?.focus({ preventScroll: true });
}

const SHORTCUTS = { b: "back", h: "hint", n: "next", p: "toggle", r: "show-rules", s: "skip" };

$("play").addEventListener("click", playTarget);
$("know-rules").onclick = endWelcome;
$("read-rules").onclick = () => {
  endWelcome();
  showRules();
};
addEventListener("keydown", (event) => {
  if (!table?.view || $("rules").open || event.ctrlKey || event.metaKey || event.altKey) return;
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const shortcut = $(SHORTCUTS[event.key.toLowerCase()]);
  const confirming = event.key === "Enter" || event.key === " ";
  if (event.target.matches("input, select")) {
    return;
  } else if (direction && ["turn", "handover", "covered", "over"].includes(stage())) {
    moveFocus(direction);
  } else if (direction) {
    $(direction < 0 ? "back" : "next").click();
  } else if (confirming && (event.repeat || event.target.matches("g[data-action]"))) {
    if (!event.repeat) playTarget(event); // A key held down must not play one move after another.
  } else if (shortcut && !shortcut.hidden) {
    shortcut.click();
  } else {
    return;
  }
  event.preventDefault();
});

upright.onchange = () => {
  if (!table?.view || stage() === "reviewing") return;
  const rolling = ["rolling", "showing", "waiting"].includes(stage());
  replace(async (fresh) => {
    const view = await fresh(ask(""));
    table.view = view.token === table.view.token || !view.shared ? view : await fresh(covered());
    if (table.review) return table.review.show(fresh);
    await (rolling ? roll(fresh) : seek(fresh, Math.max(1, table.at)));
  });
};

$("pace").value = localStorage.getItem("pace") ?? $("pace").value;
$("pace").onchange = () => {
  localStorage.setItem("pace", $("pace").value);
  wake();
};
