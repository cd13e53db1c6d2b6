// The start page: a new game, the games in progress, the saved ones and the ranking.

import { $, api, art, button, complain, el, inform, setRules, sleep, unbroken } from "/page.js";
import { settle } from "/taps.js";

const PATIENCE = 700; // Milliseconds that the form waits for the games in progress, which stand above it.
const UNDER_WAY = "The game that you started with Play again is still under way. Here it is.";

let chosen; // The game whose form is showing.
let opening = false;

// Asks the server for a table, and goes there.
export async function openTable(request, path = "tables") {
  if (opening) return;
  opening = true;
  complain(null);
  try {
    const { id, under_way: underWay } = await api(path, request);
    if (underWay) addEventListener("hashchange", () => inform(UNDER_WAY), { once: true });
    else sessionStorage.setItem(`seen ${id}`, "0");
    settle();
    location.hash = `table/${id}`;
  } catch (error) {
    complain(error);
  }
  opening = false;
}

export async function showLobby(games) {
  document.title = "Ludogym";
  if (!chosen) {
    $("games").replaceChildren(...games.map((game, index) => gameTile(game, index === 0)));
    choose(games[0]);
  }
  setRules(chosen);
  const lists = showHistory();
  await Promise.race([lists, sleep(PATIENCE)]);
  if (!$("table").hidden) return;
  $("lobby").hidden = false;
  await lists;
}

function gameTile(game, checked) {
  const radio = el("input", { type: "radio", name: "game", value: game.name, checked, onchange: () => choose(game) });
  return el("label", { className: "game" }, radio, art(game.cover), el("b", {}, game.title), el("span", {}, game.tagline));
}

function menu(name, entries, value) {
  const options = entries.map(([text, own]) => el("option", { value: JSON.stringify(own), selected: own === value }, text));
  return el("select", { name }, ...options);
}

const picked = (select) => JSON.parse(select.value);

// What each place is called: by the name that a person typed, or else by its own. If a person has taken that, it gets
// a spare one, just as the server will give it.
function placeNames(game, places) {
  const typed = places.map(({ name }) => (game.characters || name.hidden ? "" : name.value.trim()));
  const isFree = (name) => !typed.some((own) => own.toLowerCase() === name.toLowerCase());
  const spare = game.spare_names.filter(isFree);
  return places.map(({ place }, index) => typed[index] || (isFree(place.name) ? place.name : spare.shift()));
}

function choose(game) {
  chosen = game;
  setRules(game);
  const takers = game.takers.map(([id, title]) => [title, id]);
  const places = game.places.map((place, index) => {
    const who = Object.assign(menu(`who-${index}`, takers, place.who), { ariaLabel: `Who plays ${place.name}` });
    const name = el("input", { name: `name-${index}`, maxLength: game.longest_name, placeholder: "Your name" });
    Object.assign(name, { ariaLabel: `Name of the person who plays ${place.name}`, autocomplete: "off" });
    const title = el("b");
    return { place, who, name, title, tile: el("div", { className: "place" }, art(place.art), title, who, name) };
  });
  const choices = game.choices.map((choice) => [choice, menu(choice.option, choice.values, choice.value)]);
  const first = menu("first", [["Anyone", null], ...game.places.map((place, index) => [place.name, index])], game.first);
  $("places").replaceChildren(...places.map(({ tile }) => tile));
  $("choices").replaceChildren(
    ...choices.map(([choice, select]) => el("label", {}, choice.label, select)),
    el("label", { hidden: !game.picks_first }, "Who starts", first),
  );

  $("quick").checked = game.quick;

  const update = () => {
    places.forEach(({ who, name, tile }, index) => {
      const starter = first.options[index + 1];
      // With no characters, places fill from the left, so that each keeps its face at the table.
      who.disabled = !game.characters && index > 0 && picked(places[index - 1].who) === "nobody";
      if (who.disabled) who.value = JSON.stringify("nobody");
      name.hidden = picked(who) !== "person";
      tile.classList.toggle("empty", picked(who) === "nobody");
      starter.disabled = !game.characters && picked(who) === "nobody";
      if (starter.disabled && starter.selected) first.selectedIndex = 0;
    });
    placeNames(game, places).forEach((name, index) => {
      places[index].title.textContent = first.options[index + 1].text = name;
    });
    const people = places.filter(({ name }) => !name.hidden).length;
    $("handover").hidden = !game.has_decoys || people < 2;
    $("start").textContent = people ? "Play!" : "Watch the bots";
  };
  update();
  $("places").oninput = update;
  $("new-game").onsubmit = async (event) => {
    event.preventDefault();
    Object.assign($("start"), { disabled: true, textContent: "Shuffling…" });
    await openTable({
      game: game.name,
      places: places.map(({ who, name }) => ({ who: picked(who), name: name.value })),
      options: Object.fromEntries(choices.map(([choice, select]) => [choice.option, picked(select)])),
      first: picked(first),
      quick: $("quick").checked,
    });
    $("start").disabled = false;
    update();
  };
}

// A time in the reader's own zone. A game that another program recorded has only its day.
function when(time, date) {
  const style = time ? { dateStyle: "medium", timeStyle: "short" } : { dateStyle: "medium", timeZone: "UTC" };
  return new Date(time ?? date).toLocaleString(undefined, style);
}

async function remove(id) {
  if (!confirm("Delete this game for good?")) return;
  await api(`tables/${id}`, null, "DELETE").then(showHistory).catch(complain);
}

// Redraws a list if it has changed. That moves whatever stands below it, which must therefore settle.
function fill(id, ...sections) {
  const content = el("div", {}, ...sections);
  if (content.innerHTML === $(id).innerHTML) return;
  $(id).replaceChildren(...content.childNodes);
  if (!$("lobby").hidden) settle(id === "history" ? $(id) : $("lobby"));
}

async function showHistory() {
  const { tables, records, ranking, note, causes, reading } = await api("history");
  const section = (id, title, ...content) => el("section", { id }, el("h2", {}, title), ...content);
  const small = (...parts) => el("span", { className: "small" }, parts.filter(Boolean).join(" · "));
  const brief = (score) => unbroken(score).slice(0, -1); // Without its full stop.
  const row = (key, title, who, details, ...buttons) =>
    el("li", { id: `game-${key}` }, el("div", {}, el("b", {}, title), el("span", {}, who), details), ...buttons);

  const inProgress = tables.map(({ id, title, who, score, progress, time }) =>
    row(
      id,
      title,
      who,
      small(progress, brief(score), when(time)),
      button("Go on", () => (location.hash = `table/${id}`), { className: "big" }),
      button("Delete", () => remove(id)),
    ),
  );
  const saved = records.map(({ number, title, who, score, winners, replays, time, date }) =>
    row(
      number,
      `${title}: ${replays ? `${winners} won` : "a record that does not replay"}`,
      who,
      small(brief(score), when(time, date)),
      button("Watch", () => openTable({ record: number })),
    ),
  );
  const cells = (tag, values) => el("tr", {}, ...values.map((value) => el(tag, {}, value)));
  const rankings = ranking.map(({ title, columns, rows }) =>
    section(
      "ranking",
      title,
      el("table", {}, cells("th", columns), ...rows.map((values) => cells("td", values))),
      small("Games among bots alone do not count. “ludogym ranking --people” counts the same games."),
    ),
  );
  const faults = note && el("details", {}, el("summary", {}, note), ...causes.map((cause) => el("p", {}, small(cause))));
  const wait = reading && el("p", {}, "Reading the finished games…");
  fill("unfinished", tables.length > 0 && section("in-progress", "Games in progress", el("ul", {}, ...inProgress)));
  fill(
    "history",
    ...rankings,
    (records.length > 0 || note || wait) && section("saved", "Finished games", wait, faults, el("ul", {}, ...saved)),
  );
  if (reading) sleep(1000).then(() => $("table").hidden && showHistory().catch(complain));
}
