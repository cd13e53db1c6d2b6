// The page's entry point. It shows the start page or a table, as the address says, and watches over the server.

import { showLobby } from "/lobby.js";
import { $, api, complain, overdue, showRules, sleep } from "/page.js";
import { leaveTable, showTable } from "/table.js";
import { settle } from "/taps.js";
import "/keys.js";

const HEARTBEAT = 1500; // Milliseconds between two requests for the server's status.
const STOPPED = "Ludogym has stopped. Start it again with “ludogym play”, and you can go on where you were.";
const COMPILING = "Getting the game and its bots ready. This can take a minute, but only the first time.";
const HUNG = "Ludogym does not answer. If this lasts, stop it and start it again: your games are kept.";
const SLOW = "Still waiting: a bot may be thinking. If this lasts, stop Ludogym and start it again: your game is kept.";

let games;
let serverRun; // The id of the server's run that drew this page: undefined at first, and null once it has stopped.
let compiling = false;

async function route() {
  leaveTable();
  const id = location.hash.match(/^#table\/([\w-]+)$/)?.[1];
  try {
    games ??= await api("games");
    $("table").hidden = $("transport").hidden = $("pace-label").hidden = !id;
    if (id) $("lobby").hidden = true;
    await (id ? showTable(id, games) : showLobby(games));
  } catch (error) {
    if (id && error.status) {
      history.replaceState(null, "", "#");
      await route();
    }
    complain(error);
  }
}

function notice() {
  if (serverRun === null) return STOPPED;
  const statusIsOverdue = [...overdue].some(({ path }) => path === "status");
  if (compiling) return COMPILING; // The compiler can hold up even the status.
  if (statusIsOverdue) return HUNG;
  return overdue.size ? SLOW : "";
}

function updateNotice() {
  const text = notice();
  if ($("notice").textContent !== text) $("notice").textContent = text;
  $("notice").hidden = !text;
}

function loseServer() {
  serverRun = null;
  updateNotice();
  leaveTable("The game is paused until Ludogym is running again.");
}

async function watchServer() {
  for (;;) {
    const status = await api("status").catch(loseServer);
    // A new server may offer other games and bots.
    if (status && serverRun !== undefined && serverRun !== status.run) return location.reload();
    if (status) {
      serverRun = status.run;
      compiling = status.compiling;
      updateNotice();
    }
    await sleep(HEARTBEAT);
  }
}

$("show-rules").onclick = showRules;
$("rules").addEventListener("click", ({ target }) => {
  if (target !== $("rules") && target !== $("close-rules")) return;
  $("rules").close();
  settle();
});
$("rules").addEventListener("close", () => document.activeElement.blur());
$("problem").onclick = () => {
  complain(null);
  settle();
};
addEventListener("unanswered", loseServer);
addEventListener("overdue", updateNotice);
addEventListener("hashchange", () => {
  complain(null);
  settle();
  document.activeElement.blur();
  route();
});
// A browser may keep a page that is left, and show it again as it was, with somebody's hand on it.
addEventListener("pagehide", () => leaveTable());
addEventListener("pageshow", ({ persisted }) => persisted && route());
route();
watchServer();
