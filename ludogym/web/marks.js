// Marks a review's moves in the picture with a word, such as "played" or "better", so that no mark depends on colour.

import { targets } from "/board.js";
import { $, sentence, svgElement } from "/page.js";

// All sizes are in the picture's own units.
const TAG_WIDTH = 78;
const TAG_HEIGHT = 26;
const MARGIN = 22; // Below the picture, for the tags of the cards in the hand.
const BUTTON_ROW = 62; // Further below, for moves that have no place in the picture, such as passing.

// `marks` lists { action, kind, word }, and `buttons` the position's { action, text } that are not in the picture.
export function markMoves(marks, buttons) {
  const drawing = $("board").firstChild;
  const marked = buttons.filter(({ action }) => marks.some((mark) => mark.action === action));
  const { width, height } = drawing.viewBox.baseVal;
  const room = width / marked.length;
  drawing.append(...marked.map((move, index) => drawButton(move, (index + 0.5) * room, height + MARGIN + 18, room)));
  const extra = MARGIN + (marked.length ? BUTTON_ROW : 0);
  drawing.setAttribute("viewBox", `0 0 ${width} ${height + extra}`);

  const texts = [...drawing.querySelectorAll("text")].map((text) => boxOf(text, drawing));
  for (const target of targets()) {
    const mark = marks.find(({ action }) => action === Number(target.dataset.action));
    if (mark) {
      drawing.append(drawTag(mark, boxOf(target, drawing), texts));
      target.classList.add(mark.kind);
    }
    for (const name of ["data-action", "role", "tabindex"]) target.removeAttribute(name);
  }
}

function drawButton({ action, text }, x, y, room) {
  const width = Math.min(room - 12, 300);
  const size = Math.min(20, width / (0.6 * text.length));
  return svgElement(
    "g",
    { class: "drawn-button", "data-action": action },
    svgElement("title", {}, text),
    svgElement("rect", { x: x - width / 2, y: y - 18, width, height: 36, rx: 10 }),
    svgElement("text", { x, y: y + 0.35 * size, "font-size": size, "text-anchor": "middle" }, sentence(text)),
  );
}

// The tag goes below its move, above it or across its middle: wherever it covers the least text.
function drawTag({ kind, word }, move, texts) {
  const scale = Math.min(1, Math.max(0.7, (move.right - move.left) / TAG_WIDTH));
  const x = (move.left + move.right) / 2;
  const across = (scale * TAG_WIDTH) / 2;
  const up = (scale * TAG_HEIGHT) / 2;
  const heights = [move.bottom + up - 3, move.top - up + 3, (move.top + move.bottom) / 2].filter((y) => y >= up);
  const covered = (y) => {
    const tag = { left: x - across, right: x + across, top: y - up, bottom: y + up };
    return texts.reduce((sum, text) => sum + overlap(tag, text), 0);
  };
  const [y] = heights.toSorted((one, other) => covered(one) - covered(other));
  return svgElement(
    "g",
    { class: `mark mark-${kind}`, transform: `translate(${x} ${y}) scale(${scale})` },
    svgElement("rect", { x: -TAG_WIDTH / 2, y: -TAG_HEIGHT / 2, width: TAG_WIDTH, height: TAG_HEIGHT, rx: TAG_HEIGHT / 2 }),
    svgElement("text", { y: 6, "font-size": 18, "text-anchor": "middle" }, word),
  );
}

// An element's bounding box, in the units of the whole picture.
function boxOf(element, drawing) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const fromScreen = drawing.getScreenCTM().inverse();
  const start = new DOMPoint(left, top).matrixTransform(fromScreen);
  const end = new DOMPoint(right, bottom).matrixTransform(fromScreen);
  return { left: start.x, top: start.y, right: end.x, bottom: end.y };
}

function overlap(one, other) {
  const width = Math.min(one.right, other.right) - Math.max(one.left, other.left);
  const height = Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top);
  return Math.max(0, width) * Math.max(0, height);
}
