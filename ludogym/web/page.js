// What the start page and the table share: requests, elements, messages and the rules.

export const $ = (id) => document.getElementById(id);
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export async function api(path, body, method = body ? "POST" : "GET") {
  const request = body ? { headers: { "content-type": "application/json" }, body: JSON.stringify(body) } : {};
  const response = await fetch(`/api/${path}`, { method, ...request }).catch(() => {
    throw new Error("the table does not answer. Is “ludogym play” still running?");
  });
  const answer = await response.json().catch(() => ({ error: "the table ran into a problem" }));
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
  $("problem").textContent = error ? sentence(error.message) : "";
  $("problem").hidden = !error;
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
