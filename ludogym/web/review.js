// The review of a finished game: the chance of winning move by move, the costliest moves, and each one's position.

import { say, setTransport, show, targets } from "/board.js";
import { $, button, el, percent, sentence, settle, sleep } from "/page.js";

const POLL = 250; // Milliseconds.
const SVG = "http://www.w3.org/2000/svg";

export function closeReview() {
  $("graph").hidden = $("costliest").hidden = true;
}

// `host` is the table's side: `ask` and `start` as in table.js, `opened`, and the buttons that lead away.
export async function openReview(fresh, host) {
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
  const review = new Review(answer.result, host);
  host.opened(review);
  await review.show(fresh);
}

function shape(tag, attributes) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

class Review {
  constructor({ length, pays, seats, moves, costliest }, host) {
    Object.assign(this, { length, pays, seats, moves, host });
    this.costly = costliest.map((number) => moves.find((move) => move.number === number));
    this.move = this.costly[0] ?? moves[0];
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

  across(number) {
    return (100 * (number - 1)) / this.length;
  }

  drawGraph() {
    const point = (number, chance) => `${this.across(number)},${100 - 100 * chance}`;
    const lines = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true });
    lines.append(shape("polyline", { points: "0,50 100,50", class: "half" }));
    for (const [index, { seat, share }] of this.seats.entries()) {
      const own = this.moves.filter((move) => move.seat === seat).map((move) => point(move.number, move.win_chance));
      lines.append(shape("polyline", { points: [...own, point(this.length + 1, share)].join(" "), class: `line-${index}` }));
    }
    const dots = this.costly.map((move, index) => {
      const dot = el("b", { className: move.mistake ? "dot sure" : "dot" }, index + 1);
      Object.assign(dot.style, { left: `${this.across(move.number)}%`, top: `${100 - 100 * move.win_chance}%` });
      return dot;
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
        el("b", { className: move.mistake ? "dot sure" : "dot" }, index + 1),
        el("b", {}, `${this.name(move)}: ${move.text}`),
        el("b", {}, `−${this.cost(move)}`),
        el("span", {}, `${move.mistake ? "Better" : "Perhaps better"}: ${move.better_text}`),
      );
      return row;
    });
    $("costliest").replaceChildren(
      el("h2", {}, "Costliest moves"),
      el("p", { className: "small" }, "Each move is judged only by what its player could see."),
      this.moves.some(({ mistake }) => mistake) ? "" : el("p", {}, "No clear mistake. Well played!"),
      el("ol", {}, ...this.rows.map((row) => el("li", {}, row))),
    );
    $("costliest").hidden = false;
  }

  // The choice counts at once, so that quick presses add up while a picture is on its way.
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
    show((await fresh(this.host.ask(`/analysis/${move.number}`))).svg);
    const lost = parseFloat(this.cost(move)) > 0;
    for (const target of targets()) {
      const action = Number(target.dataset.action);
      if (action === move.action) mark(target, "played", "played");
      else if (lost && action === move.better_action) mark(target, "hinted", move.mistake ? "better" : "better?");
      for (const name of ["data-action", "role", "tabindex"]) target.removeAttribute(name);
    }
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

// A word on the card, so that the marks do not depend on colour.
function mark(target, kind, word) {
  const { x, y, width, height } = target.getBBox();
  const text = shape("text", { y: 6, "font-size": 18, "text-anchor": "middle" });
  text.textContent = word;
  const transform = `translate(${x + width / 2} ${y + height - 8}) scale(${Math.min(1, width / 76)})`;
  const tag = shape("g", { class: "mark", transform });
  tag.append(shape("rect", { x: -39, y: -14, width: 78, height: 28, rx: 14 }), text);
  target.classList.add(kind);
  target.append(tag);
}
