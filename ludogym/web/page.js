// What the start page and the table share: requests to the server, building elements, messages and the rules dialog.

import { settle } from "/taps.js";

const OVERDUE = 5000; // Milliseconds after which the page says that it is still waiting for an answer.

export const $ = (id) => document.getElementById(id);
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const percent = (part) => `${Math.round(100 * part)}%`;
export const unbroken = (score) => score.replaceAll(/ (?=-?\d)/g, "\u00a0"); // A name stays on its number's line.
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// The requests that have gone unanswered for too long, as { path }. The window gets an "overdue" event at each change.
export const overdue = new Set();

// Sends a request, and returns its JSON answer. An error has the HTTP `status`, or `stopped` if there was no answer.
export async function api(path, body, method = body ? "POST" : "GET") {
  const content = body ? { headers: { "content-type": "application/json" }, body: JSON.stringify(body) } : {};
  const request = { path };
  const timer = setTimeout(() => {
    overdue.add(request);
    dispatchEvent(new Event("overdue"));
  }, OVERDUE);
  try {
    const response = await fetch(`/api/${path}`, { method, ...content }).catch(() => {
      throw Object.assign(new Error("Ludogym does not answer"), { stopped: true });
    });
    const answer = await response.json().catch(() => ({ error: "something went wrong. Please try again" }));
    if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
    return answer;
  } finally {
    clearTimeout(timer);
    if (overdue.delete(request)) dispatchEvent(new Event("overdue"));
  }
}

// Builds an element. Children that are strings become text, never markup, and those that are false are left out.
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export const button = (text, onclick, properties = {}) => el("button", { type: "button", onclick, ...properties }, text);

export function svgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Pictures are the only markup that is ever parsed. The server has escaped their text.
export function picture(svg) {
  return svg ? new DOMParser().parseFromString(svg, "image/svg+xml").documentElement : null;
}

export const art = (svg) => el("span", { className: "art", ariaHidden: "true" }, picture(svg));

// Shows an error until it is tapped away. `null` removes the one that is showing.
export function complain(error) {
  if (error?.stopped) return void dispatchEvent(new Event("unanswered"));
  $("problem").textContent = error ? sentence(error.message).replace(/(?<![.?!])$/, ".") : "";
  $("problem").classList.remove("harmless");
  $("problem").hidden = !error;
}

// Shows a message in the same place, without the colour of an error.
export function inform(message) {
  complain({ message });
  $("problem").classList.add("harmless");
}

export function showRules() {
  $("rules").showModal();
  $("rules-title").focus(); // With the focus on Close, a second Enter would close the rules again.
  $("rules").scrollTop = 0;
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
