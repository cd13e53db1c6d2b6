// A hint on the screen: the best move in the bar and in the picture, and the list of moves beside the table.

import { targets } from "/board.js";
import { $, el, percent, sentence } from "/page.js";

const signed = (points) => `${points < 0 ? "−" : "+"}${Math.abs(points).toFixed(2)}`;

// For each kind of number that a hint can give its moves: the words of the heading, and how a number is written.
const MEASURES = {
  odds: ["would play", percent],
  win_chance: ["gives each move this chance", percent],
  payoff: ["expects each move to pay", signed],
};
const QUICK = "This is a quick opinion. The review is a stronger judge, and may disagree.";

export function showHint({ moves, win, payoff, measure, bot }) {
  const [verb, write] = MEASURES[measure];
  const [outlook, amount] = payoff === null ? ["Chance of winning", percent(win)] : ["Expected payoff", signed(payoff)];
  const rows = moves.map(({ text, chance }) => {
    const bar = write === percent && el("progress", { value: chance });
    return el("li", {}, el("span", {}, sentence(text)), el("b", {}, write(chance)), bar);
  });
  $("advice").replaceChildren(
    el("h2", {}, `The ${bot} bot ${verb}…`),
    el("ul", {}, ...rows),
    el("p", {}, `${outlook}: `, el("b", {}, `about ${amount}`)),
    measure === "odds" ? el("p", { className: "small" }, QUICK) : "",
  );
  $("advice").hidden = false;
  $("message").replaceChildren(el("b", {}, "Try this: "), `${moves[0].text}. ${outlook}: about ${amount}.`);
  for (const target of targets()) target.classList.toggle("hinted", Number(target.dataset.action) === moves[0].action);
}
