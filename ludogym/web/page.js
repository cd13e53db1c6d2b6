// What the start page and the table share: requests, elements, messages and the rules.

export const $ = (id) => document.getElementById(id);
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const percent = (part) => `${Math.round(100 * part)}%`;
export const unbroken = (score) => score.replaceAll(/ (?=-?\d)/g, "\u00a0"); // A name stays on its number's line.
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function api(path, body, method = body ? "POST" : "GET") {
  const request = body ? { headers: { "content-type": "application/json" }, body: JSON.stringify(body) } : {};
  const response = await fetch(`/api/${path}`, { method, ...request }).catch(() => {
    throw Object.assign(new Error("Ludogym does not answer"), { stopped: true });
  });
  const answer = await response.json().catch(() => ({ error: "something went wrong. Please try again" }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

// Children that are strings become text, never markup.
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export const button = (text, onclick, properties = {}) => el("button", { type: "button", onclick, ...properties }, text);

// The only markup that is ever parsed: pictures, whose text the server has escaped.
export function picture(svg) {
  return svg ? new DOMParser().parseFromString(svg, "image/svg+xml").documentElement : null;
}

export const art = (svg) => el("span", { className: "art", ariaHidden: "true" }, picture(svg));

export function complain(error) {
  if (error?.stopped) return void dispatchEvent(new Event("unanswered"));
  $("problem").textContent = error ? sentence(error.message).replace(/(?<![.?!])$/, ".") : "";
  $("problem").hidden = !error;
}

// Controls that have just appeared take no tap for a moment: one that comes so soon was meant for what stood there
// before. Each such tap starts the moment again, so that drumming on the screen never lands either.
const SETTLE = 500; // Milliseconds: the usual limit of a double click.
const settling = new Map();
let early = false;

export function settle(area = document.body) {
  clearTimeout(settling.get(area));
  area.classList.add("settling");
  settling.set(
    area,
    setTimeout(() => area.classList.remove("settling"), SETTLE),
  );
}

function noteTap({ target }) {
  const area = target.closest(".settling");
  early = Boolean(area);
  if (area) settle(area);
}

function dropEarlyTap(event) {
  if (!early || !event.detail) return; // A click with no detail comes from the keyboard.
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("pointerdown", noteTap, true);
addEventListener("click", dropEarlyTap, true);

export function showRules() {
  $("rules").showModal();
  $("rules").scrollTop = 0;
  document.activeElement.blur(); // Or a second Enter would close them again.
  settle();
}

export function setRules(game) {
  $("show-rules").hidden = !game?.rules.length;
  $("rules-title").textContent = `How to play ${game?.title}`;
  $("rule-list").replaceChildren(
    ...(game?.rules ?? []).map((rule) =>
      el("article", {}, art(rule.art), el("div", {}, el("h3", {}, rule.heading), el("p", {}, rule.text))),
    ),
  );
}
