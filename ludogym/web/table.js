// The table. The server draws every picture; this module paces them, and sends the moves back.

import { beat, confetti, say, setLog, setTransport, show, stage, targets, upright } from "/board.js";
import { showHint } from "/hint.js";
import { openTable } from "/lobby.js";
import { $, api, button, complain, el, sentence, setRules, showRules, unbroken } from "/page.js";
import { closeReview, openReview } from "/review.js";
import { isOn, isUnderLastTap, settle } from "/taps.js";

// Milliseconds for which a hand stays on a shared screen after its move. Only the server knows whether the turn goes
// on. If it does, the answer comes sooner than this, and the hand does not blink.
const COVER = 150;
// After a longer wait than this the screen may have changed hands, so the hand stays covered even if the turn goes on.
const LONG_WAIT = 2000;

// The open table, or null:
//   id      its id on the server
//   view    the server's latest answer about it
//   seen    how many events have been shown so far
//   at      the count of events from which Back and Next start. One more than there are events stands for the present
//   steps   presses of Back (-1) and Next (1) that are still to be carried out
//   review  the Review that is showing, if any
let table = null;
let run = 0; // Rises whenever what is on the screen should stop, so that older work can tell.
let wake = () => {}; // Ends the pause between two events early.

function ask(path, body, query = {}) {
  const search = new URLSearchParams(upright.matches ? { ...query, narrow: "" } : query).toString();
  return api(`tables/${table.id}${path}${search && `?${search}`}`, body);
}

const send = (command, fields) => ask(`/${command}`, { token: table.view.token, ...fields });
// A "film" is a game that is watched with every card face up: one among bots, or a finished one.
const isFilm = () => table.view.stage === "film";
const showsSharedHand = () => table.view.shared && table.view.stage === "turn";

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
    // Another window may have moved. Show the table as it now stands.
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
  if (view.outcome && sessionStorage.getItem(`review ${id}`) !== null) start(reopenReview);
  else if (isFilm() && (view.outcome || seen)) start((fresh) => seek(fresh, seen || nextStop(0, 1)));
  else start(roll);
}

// The rules are offered once for each game. A cookie remembers that, since other storage changes with the port.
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
  const { svg, progress } = await fresh(ask(`/events/${count - 1}`, null, { token: table.view.token }));
  show(svg, true);
  $("progress").textContent = progress;
  markSeen(count);
  return showControls(rolling) ? null : table.view.story[count - 1][1];
}

// Shows the events that have not been seen, each for its time, and then the present.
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

// Like `start`, and forgets the presses of Back and Next that are waiting.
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

// Fills the bar for the event that is showing. Returns whether it is the end of a game that is being watched.
function showControls(rolling) {
  const { view, seen } = table;
  const line = view.story[seen - 1]?.[0] ?? "";
  const ended = isFilm() && Boolean(view.outcome) && seen === view.story.length;
  table.at = seen;
  setTransport(ended ? { back: () => step(-1) } : transport(rolling), rolling || ended);
  Object.assign(slider, { max: view.story.length, value: seen });
  const buttons = isFilm() ? [slider, ...(view.outcome ? [analyse, again] : [])] : [];
  if (showsSharedHand()) buttons.push(hide);
  if (ended) say("end", view.outcome, ending(), ...buttons);
  else if (rolling) say(isFilm() ? "rolling" : "showing", "", line, ...buttons);
  else say("paused", isFilm() ? "" : "Paused.", line, ...buttons);
  if (!ended && !rolling) $("message").append(el("span", { className: "small" }, " Press Play (▶\ufe0e) to go on."));
  return ended;
}

// The game as it stands

const again = button("Play again", () => openTable({}, `tables/${table.id}/again`), { id: "again", className: "big" });
const analyse = button("Review", () => replace(review), { id: "analyse" });
const hide = button("Hide", () => command("hide"), { id: "hide", title: "Hide my cards" });
const ending = () => [table.view.reason, unbroken(table.view.score), table.view.note].filter(Boolean).join(" ");

// Shows the present: a person's turn, a handover of the screen, or the end.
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
    const hint = button("Hint", () => askForHint(hint), { id: "hint", ariaKeyShortcuts: "h" });
    const buttons = [...moves, view.has_hint && hint, view.shared && hide].filter(Boolean);
    say("turn", view.shared ? `${view.who}:` : "Your turn!", view.prompt, ...buttons);
  } else if (view.stage === "handover") {
    const ready = button("Show my cards", () => command("reveal"), { id: "reveal", className: "big" });
    if (view.has_screen) say("covered", `${view.who}, keep the screen.`, "Everyone else, look away!", ready);
    else say("handover", `Pass the screen to ${view.who}.`, "Everyone else, no peeking!", ready);
    // The button takes the message's usual place, where no move ever stands. If the bar has grown over the card that
    // was tapped last, it goes to the other end.
    $("bar").classList.remove("dodging");
    $("bar").classList.toggle("dodging", isUnderLastTap(ready));
  } else {
    say("over", view.outcome, ending(), button("Look back", () => command("review"), { id: "review" }), analyse, again);
    if (view.cheer && !table.cheered) confetti();
    table.cheered = true;
  }
}

// Takes off the screen all that only the hand's owner may see, without waiting for the server.
function coverHand({ covered_svg: svg }) {
  show(svg);
  setLog([]);
}

function command(name, fields) {
  const before = table.view;
  const hadHand = showsSharedHand();
  complain(null);
  if (name === "move") endWelcome();
  if (name === "hide") coverHand(before);
  const covering = hadHand && setTimeout(() => table?.view === before && coverHand(before), COVER);
  let waitedLong = false;
  setTimeout(() => (waitedLong = true), LONG_WAIT);
  setTransport();
  say("waiting", "", "One moment…");
  replace(async (fresh) => {
    table.view = await fresh(send(name, fields));
    clearTimeout(covering);
    if (waitedLong && showsSharedHand()) table.view = await fresh(send("hide"));
    if (hadHand && !showsSharedHand()) coverHand(before); // The next picture takes another request.
    await (isFilm() ? seek(fresh, nextStop(0, 1)) : roll(fresh));
  });
}

async function askForHint(control) {
  if (control.ariaBusy === "true") return;
  const mine = run;
  control.ariaBusy = "true";
  const hint = await send("hint").catch(complain);
  control.ariaBusy = "false";
  if (hint && mine === run) showHint(hint);
}

// The review. The place in it is stored, so that a reload or a restart of the server comes back to it.

function leaveReview() {
  table.review = null;
  sessionStorage.removeItem(`review ${table.id}`);
  closeReview();
}

const done = button("Done", null, { id: "done" });
done.onclick = () => {
  leaveReview();
  replace((fresh) => seek(fresh, Infinity));
};

async function review(fresh) {
  const key = `review ${table.id}`;
  const number = Number(sessionStorage.getItem(key)); // Of the move that was showing, or 0.
  const remember = (shown) => sessionStorage.setItem(key, shown);
  complain(null);
  remember(number);
  await openReview(fresh, number, { ask, start, done, again, remember, opened: (opened) => (table.review = opened) });
}

function reopenReview(fresh) {
  show(table.view.svg);
  markSeen(table.view.story.length);
  return review(fresh);
}

// Mouse and touch

// While the table settles its moves ignore the pointer, so a tap that taps.js lets through is placed by its position.
function playTarget(event) {
  const isEarlyTap = event.detail > 0 && event.target.closest(".settling");
  const target = isEarlyTap ? targets().findLast((one) => isOn(one, event)) : event.target.closest("[data-action]");
  if (target && stage() === "turn") command("move", { action: Number(target.dataset.action) });
}

$("play").addEventListener("click", playTarget);
$("know-rules").onclick = endWelcome;
$("read-rules").onclick = () => {
  endWelcome();
  showRules();
};

// The phone has been turned, so the other shape of picture is needed.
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
