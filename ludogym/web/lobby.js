// The start page: a new game, the games in progress, the saved ones and the ranking.

import { $, api, art, button, complain, el, setRules } from "/page.js";

export async function openTable(request) {
  complain(null);
  const { id } = await api("tables", request);
  if (request.game) sessionStorage.setItem(`request ${id}`, JSON.stringify(request));
  sessionStorage.setItem(`seen ${id}`, "0");
  location.hash = `table/${id}`;
}

let chosen;

export async function showLobby(games) {
  document.title = "Ludogym";
  if (!chosen) {
    $("games").replaceChildren(...games.map((game, index) => gameTile(game, index === 0)));
    choose(games[0]);
  }
  setRules(chosen);
  await showHistory();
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
    el("label", {}, "Who starts", first),
  );

  const update = () => {
    places.forEach(({ place, who, name, title, tile }, index) => {
      const starter = first.options[index + 1];
      // With no characters, places fill from the left, so that each keeps its face at the table.
      who.disabled = !game.characters && index > 0 && picked(places[index - 1].who) === "nobody";
      if (who.disabled) who.value = JSON.stringify("nobody");
      name.hidden = picked(who) !== "person";
      tile.classList.toggle("empty", picked(who) === "nobody");
      title.textContent = starter.text = (!game.characters && !name.hidden && name.value.trim()) || place.name;
      starter.disabled = !game.characters && picked(who) === "nobody";
      if (starter.disabled && starter.selected) first.selectedIndex = 0;
    });
    $("start").textContent = places.some(({ name }) => !name.hidden) ? "Play!" : "Watch the bots";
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
    }).catch(complain);
    $("start").disabled = false;
    update();
  };
}

async function showHistory() {
  const { tables, records, ranking, note } = await api("history");
  const section = (id, title, ...content) => el("section", { id }, el("h2", {}, title), ...content);
  const row = (title, detail, ...buttons) =>
    el("li", {}, el("div", {}, el("b", {}, title), el("span", { className: "small" }, detail)), ...buttons);

  const inProgress = tables.map(({ id, title, players }) =>
    row(
      title,
      players,
      button("Go on", () => (location.hash = `table/${id}`)),
      button("Close", () => {
        if (confirm("Close this game for good?")) api(`tables/${id}`, null, "DELETE").then(showHistory, complain);
      }),
    ),
  );
  const saved = records.map(({ number, title, date, players, winners }) =>
    row(
      `${title}: ${winners} won`,
      `${date} · ${players}`,
      button("Watch", () => openTable({ record: number }).catch(complain)),
    ),
  );
  const cells = (tag, values) => el("tr", {}, ...values.map((value) => el(tag, {}, value)));
  const rankings = ranking.map(({ title, columns, rows }) =>
    section("ranking", title, el("table", {}, cells("th", columns), ...rows.map((values) => cells("td", values)))),
  );
  $("history").replaceChildren(
    ...(tables.length ? [section("in-progress", "Games in progress", el("ul", {}, ...inProgress))] : []),
    ...rankings,
    ...(records.length || note ? [section("saved", "Finished games", note, el("ul", {}, ...saved))] : []),
  );
}
