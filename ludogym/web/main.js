// The address names the table, so a reload or the back button finds the game again.

import { showLobby } from "/lobby.js";
import { $, api, complain } from "/page.js";
import { leaveTable, showTable } from "/table.js";

let games;

async function route() {
  leaveTable();
  const id = location.hash.match(/^#table\/([\w-]+)$/)?.[1];
  try {
    games ??= await api("games");
    $("lobby").hidden = Boolean(id);
    $("table").hidden = $("pace-label").hidden = !id;
    await (id ? showTable(id, games) : showLobby(games));
  } catch (error) {
    if (id && error.status === 404) {
      history.replaceState(null, "", "#");
      await route();
    }
    complain(error);
  }
}

$("show-rules").onclick = () => $("rules").showModal();
$("rules").onclick = (event) => event.target === $("rules") && $("rules").close();
$("problem").onclick = () => complain(null);
addEventListener("hashchange", () => {
  complain(null);
  route();
});
route();
