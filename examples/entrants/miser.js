#!/usr/bin/env node
// An entrant for FaceStamp in JavaScript. It takes the stamps that it can, and leaves a top card that few cards match.
//
//   ludogym match facestamp "exec:node examples/entrants/miser.js" greedy
//
// It reads one JSON object a line, and answers each move with a line of its own. Anything else that it has to say goes
// to console.error, which is its log.

// The features that `side` would stamp by laying `card` on `top`.
function stamps(view, card, top, side) {
  const below = view.cards[top].marks.map(String);
  const shared = view.cards[card].marks.filter((mark) => below.includes(String(mark)));
  return new Set(shared.map(([, feature]) => feature).filter((feature) => feature in view.missing[side])).size;
}

// A move is a card, a feature to wink for, a face to spot, or "pass".
function worth(view, move) {
  if (!(move in view.cards)) return move in view.missing[view.me] ? 1 : 0;
  const replies = Object.entries(view.unseen).filter(([card]) => stamps(view, card, move, view.others[0]));
  const risk = replies.reduce((sum, [, copies]) => sum + copies, 0);
  return stamps(view, move, view.top, view.me) - risk / 20;
}

import("node:readline").then(async ({ createInterface }) => {
  for await (const line of createInterface({ input: process.stdin })) {
    const { type, legal, view } = JSON.parse(line);
    if (type !== "move") continue;
    const worths = legal.map((action) => worth(view, view.actions[action]));
    console.log(JSON.stringify({ action: legal[worths.indexOf(Math.max(...worths))] }));
  }
});
