// The address names the table, so a reload or the back button finds the game again.

import { showLobby } from "/lobby.js";
import { $, api, complain, settle, showRules, sleep } from "/page.js";
import { leaveTable, showTable } from "/table.js";

const HEARTBEAT = 1500; // Milliseconds.
const STOPPED = "Ludogym has stopped. Start it again with “ludogym play”, and you can go on where you were.";
const COMPILING = "Getting the game ready. This can take a minute or two, but only the first time.";

let games;
let server; // Which run of the server the page was drawn from; null while none answers.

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

function notify(text) {
  if ($("notice").textContent !== text) $("notice").textContent = text;
  $("notice").hidden = !text;
}

function lose() {
  server = null;
  notify(STOPPED);
  leaveTable("The game is paused until Ludogym is running again.");
}

async function listen() {
  for (;;) {
    const status = await api("status").catch(lose);
    // A new server may offer other games and bots.
    if (status && server !== undefined && server !== status.run) return location.reload();
    if (status) {
      server = status.run;
      notify(status.compiling ? COMPILING : "");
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
addEventListener("unanswered", lose);
addEventListener("hashchange", () => {
  complain(null);
  settle();
  document.activeElement.blur();
  route();
});
route();
listen();
