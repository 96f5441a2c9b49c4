// Calls the service, and lists what each call cost. Text from the server goes
// into the page through textContent alone.

export const $ = (selector, within = document) => within.querySelector(selector);

// fill returns a copy of a template, with a text for each of some classes.
export function fill(template, texts) {
  const element = $(template).content.firstElementChild.cloneNode(true);
  for (const [name, text] of Object.entries(texts)) $(`.${name}`, element).textContent = text;
  return element;
}

const tiers = { none: "no I/O", local: "local tier", cache: "cache", database: "PostgreSQL" };

function report(response, subject) {
  const cost = (name) => response.headers.get(`Hotrepo-${name}`);
  if (!cost("Method")) return;
  const invalidated = new Set(cost("Invalidated")?.split(" "));
  const tier = !response.ok ? "failed" : invalidated.size ? "write" : cost("Source");
  const item = fill("#call-template", {
    tier: tiers[tier] ?? tier,
    method: cost("Method"),
    subject,
    cost: `${cost("Queries")} ${cost("Queries") === "1" ? "query" : "queries"} · ${(cost("Microseconds") / 1000).toFixed(2)} ms`,
  });
  item.dataset.tier = tier;
  for (const name of invalidated) {
    $("ul", item).append(Object.assign(document.createElement("li"), { textContent: name }));
  }
  $("#calls").prepend(item);
  $("#calls").children[50]?.remove();
}

// call returns the response's JSON, or throws what its problem document says.
export async function call(method, path, { body, subject } = {}) {
  const response = await fetch(`api/${path}`, { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
  const answer = response.status === 204 ? null : await response.json();
  report(response, subject);
  if (response.ok) return answer;
  throw new Error(answer.errors?.map((e) => `${e.field} ${e.message}`).join("; ") ?? answer.detail);
}

// handler returns an event handler that shows why action failed.
export function handler(action) {
  return async (event) => {
    event?.preventDefault();
    $("#problem").textContent = "";
    try {
      await action();
    } catch (error) {
      $("#problem").textContent = error.message;
    }
  };
}
