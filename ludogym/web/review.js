// The review of a finished game: the chance of winning move by move, the costliest moves, and each one's position.

import { say, setTransport, show } from "/board.js";
import { markMoves } from "/marks.js";
import { $, button, el, percent, sentence, sleep, svgElement } from "/page.js";
import { settle } from "/taps.js";

const POLL = 250; // Milliseconds between two questions about the review's progress.
const GROUPS = [
  { mistake: true, title: "Clear mistakes" },
  { mistake: false, title: "Perhaps mistakes", note: "These losses are within the judge’s noise." },
];

const dot = (mistake, text) => el("b", { className: mistake ? "dot sure" : "dot" }, text);

export function closeReview() {
  $("graph").hidden = $("costliest").hidden = true;
}

// Waits for the review, and opens it at the move with that `number`, or else at the costliest.
// `host` comes from table.js: its `ask` and `start`, the buttons `done` and `again`, `opened(review)`, and
// `remember(number)`, which is told of each move that is shown.
export async function openReview(fresh, number, host) {
  const bar = el("progress", { id: "thinking", value: 0, ariaLabel: "How far the review has come" });
  setTransport();
  say("reviewing", "Reviewing…", "Every move is tried out against the others.", bar, host.done);
  let answer = await fresh(host.ask("/analysis", {}));
  while (!answer.result && !answer.error) {
    bar.value = answer.part;
    await fresh(sleep(POLL));
    answer = await fresh(host.ask("/analysis"));
  }
  if (answer.error) throw new Error(answer.error);
  if (!answer.result.moves.length) return say("review", "Nothing to review.", "No move was made.", host.done);
  const review = new Review(answer.result, number, host);
  host.opened(review);
  await review.show(fresh);
}

class Review {
  constructor({ length, pays, seats, moves, costliest, judge, quick_hints: quickHints }, first, host) {
    Object.assign(this, { length, pays, seats, moves, judge, quickHints, host });
    const numbered = (number) => moves.find((move) => move.number === number);
    this.costly = costliest.map(numbered);
    this.move = numbered(first) ?? this.costly[0] ?? moves[0];
    const following = () => this.go(this.costly[(this.costly.indexOf(this.move) + 1) % this.costly.length]);
    this.buttons = [this.costly.length > 1 && button("Next tip", following, { id: "tip" }), host.done, host.again];
    this.drawGraph();
    this.drawList();
    settle($("table"));
  }

  name(move) {
    return this.seats.find(({ seat }) => seat === move.seat).name;
  }

  cost({ loss }) {
    return this.pays ? loss.toFixed(2) : percent(loss);
  }

  // How far across the graph a move lies, in percent.
  across(number) {
    return (100 * (number - 1)) / this.length;
  }

  drawGraph() {
    const point = (number, chance) => `${this.across(number)},${100 - 100 * chance}`;
    const lines = svgElement("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true });
    lines.append(svgElement("polyline", { points: "0,50 100,50", class: "half" }));
    for (const [index, { seat, share }] of this.seats.entries()) {
      const own = this.moves.filter((move) => move.seat === seat).map((move) => point(move.number, move.win_chance));
      lines.append(svgElement("polyline", { points: [...own, point(this.length + 1, share)].join(" "), class: `line-${index}` }));
    }
    const dots = this.costly.map((move, index) => {
      const spot = dot(move.mistake, index + 1);
      Object.assign(spot.style, { left: `${this.across(move.number)}%`, top: `${100 - 100 * move.win_chance}%` });
      return spot;
    });
    this.cursor = el("span", { id: "cursor" });
    const plot = el("div", { id: "plot" }, lines, this.cursor, ...dots.toReversed());
    plot.onclick = ({ clientX, target }) => {
      const { left, width } = plot.getBoundingClientRect();
      const away = (move) => Math.abs(this.across(move.number) - (100 * (clientX - left)) / width);
      this.go(this.costly[dots.indexOf(target)] ?? this.moves.toSorted((one, other) => away(one) - away(other))[0]);
    };
    const key = this.seats.map(({ name }, index) => el("span", { className: `key line-${index}` }, name));
    const scale = el("div", { id: "scale" }, ...["100%", "0%"].map((text) => el("span", {}, text)));
    $("graph").replaceChildren(el("figcaption", {}, el("b", {}, "Chance of winning"), ...key), scale, plot);
    $("graph").hidden = false;
  }

  drawList() {
    this.rows = this.costly.map((move, index) => {
      const row = button("", () => this.go(move));
      row.append(
        dot(move.mistake, index + 1),
        el("b", {}, `${this.name(move)}: ${move.text}`),
        el("b", {}, `−${this.cost(move)}`),
        el("span", {}, `${move.mistake ? "Better" : "Perhaps better"}: ${move.better_text}`),
      );
      return row;
    });
    const groups = GROUPS.flatMap(({ mistake, title, note }) => {
      const items = this.rows.filter((_, index) => this.costly[index].mistake === mistake).map((row) => el("li", {}, row));
      const heading = el("h3", {}, dot(mistake, ""), title);
      return items.length ? [heading, note ? el("p", { className: "small" }, note) : "", el("ol", {}, ...items)] : [];
    });
    const judged = `The ${this.judge} bot judges each move only by what its player could see.`;
    const stronger = this.quickHints ? " It tries every move out, so it is a stronger judge than your quick hints were." : "";
    $("costliest").replaceChildren(
      el("h2", {}, "Costliest moves"),
      el("p", { className: "small" }, judged + stronger),
      this.moves.some(({ mistake }) => mistake) ? "" : el("p", {}, "No clear mistake. Well played!"),
      ...groups,
    );
    $("costliest").hidden = false;
  }

  // Goes to a move. It becomes the current one at once, so that quick presses add up while a picture is on its way.
  go(move) {
    this.move = move;
    this.setTransport();
    this.host.start((fresh) => this.show(fresh));
  }

  setTransport() {
    const place = this.moves.indexOf(this.move);
    const [back, next] = [-1, 1].map((by) => this.moves[place + by] && (() => this.go(this.moves[place + by])));
    setTransport({ back, next });
  }

  async show(fresh) {
    const { move } = this;
    this.setTransport();
    this.host.remember(move.number);
    const { svg, buttons } = await fresh(this.host.ask(`/analysis/${move.number}`));
    const lost = parseFloat(this.cost(move)) > 0;
    const played = { action: move.action, kind: "played", word: "played" };
    const better = { action: move.better_action, kind: "hinted", word: move.mistake ? "better" : "better?" };
    show(svg);
    markMoves(lost ? [played, better] : [played], buttons);
    this.cursor.style.left = `${this.across(move.number)}%`;
    this.rows.forEach((row, index) => (row.ariaCurrent = String(this.costly[index] === move)));
    const gain = `${this.cost(move)} ${this.pays ? "more points" : "more chance of winning"}`;
    const verdict = lost
      ? `${move.mistake ? "Better" : "Perhaps better"}: ${move.better_text}, for ${gain}.`
      : `${move.forced ? "The only move" : "A good move"}. Chance of winning: ${percent(move.win_chance)}.`;
    say("review", `${this.name(move)}: ${sentence(move.text)}.`, verdict, ...this.buttons.filter(Boolean));
    if (scrollY > 0) scrollTo(0, 0); // On a phone, the list stands below the picture.
  }
}
