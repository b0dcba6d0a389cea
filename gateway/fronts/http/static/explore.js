// Search and tags, beside the operation that is open.

import { block, button, cost, element, form, input, labelled, plural, quiet } from "./dom.js";
import { operationView } from "./operation.js";
import { Panel } from "./panel.js";
import { go } from "./place.js";

const goToTag = (tag) => go({ query: null, tag, page: null });

export function exploreView(connection, options) {
  const query = input({ id: "query", type: "search", placeholder: "What should be done?" });
  const listing = new Panel(({ tool, args }, signal) => connection.useTool(tool, args, { signal }), drawListing);
  const operation = operationView(connection, options);
  const search = form(
    () => list({ query: query.value.trim(), tag: null, page: null }),
    labelled("Search as the model would", query),
    element("button", { className: "primary" }, "Search"),
    button("Tags", () => list({ query: null, tag: null, page: null })),
  );
  search.role = "search";
  const finder = element("section", { className: "card", ariaLabel: "Find an operation" }, search, listing.node);
  let shown = {};

  // It asks again even for the same place, as a source may have loaded since.
  function list(changes) {
    listing.clear();
    go(changes);
  }

  function markOpenHit() {
    for (const hit of listing.node.querySelectorAll("#hits button")) hit.ariaCurrent = hit.value === shown.operation ? "true" : null;
  }

  async function show(place) {
    if (place.query !== shown.query) query.value = place.query ?? "";
    shown = place;
    operation.show(place);
    const hadFocus = listing.node.contains(document.activeElement);
    const isRedrawn = await listing.show(listingRequest(place));
    markOpenHit();
    // The button that had the focus is gone.
    if (isRedrawn && hadFocus) listing.node.querySelector("#tags button, #hits button")?.focus();
  }

  return { node: element("div", { id: "explore" }, finder, operation.node), show };
}

function listingRequest({ query, tag, page }) {
  if (query) return { tool: "search_operations", args: { query } };
  return { tool: "list_by_tag", args: { tag, page } };
}

function drawListing(answer, { tool }) {
  const parts = tool === "search_operations" ? drawSearch(answer.data) : drawTag(answer.data);
  const summary = element("summary", { className: "quiet" }, `What the model reads: ${cost(answer)}`);
  return [...parts, element("details", { id: "listing-text", open: true }, summary, block(answer.text))];
}

function drawSearch({ hits, weak, unmatched = [], nearest_tags: nearest = [] }) {
  const lacking = unmatched.map((word) => `No hit matches "${word}". `).join("");
  const note = weak || !hits.length ? "Nothing matches well. " : lacking;
  const tags = nearest.map((tag) => button(tag, () => goToTag(tag)));
  return [status(note + plural(hits.length, "hit")), element("div", { id: "tags" }, ...tags), hitList(hits)];
}

function drawTag({ tag, tags, operations, total, page, pages }) {
  const below = Object.entries(tags).map(([name, size]) => button(`${name} ${size}`, () => goToTag(name)));
  const previous = page > 1 && button("Previous", () => go({ page: page - 1 }));
  const next = page < pages && button("Next", () => go({ page: page + 1 }));
  return [
    tag && crumbs(tag),
    status(plural(total, "operation") + (pages > 1 ? `, page ${page} of ${pages}` : "")),
    element("div", { id: "tags" }, ...below),
    hitList(operations),
    element("div", { id: "pager" }, previous, next),
  ];
}

// A way to each tag above this one: `users` and `users.mail` for `users.mail.rules`.
function crumbs(tag) {
  const above = [...tag.matchAll(/(?<=.)[./]/g)].map((separator) => tag.slice(0, separator.index));
  const steps = above.flatMap((name) => [button(name, () => goToTag(name)), " › "]);
  return element("p", { id: "crumbs" }, button("All tags", () => goToTag(null)), " › ", ...steps, tag);
}

function status(text) {
  return Object.assign(quiet(text), { id: "found", role: "status" });
}

function hitList(hits) {
  const item = (hit) => {
    const opener = element(
      "button",
      { type: "button", value: hit.name, onclick: () => go({ operation: hit.name, field: null }) },
      element("strong", {}, hit.summary || hit.name),
      hit.effect === "destructive" && element("span", { className: "destructive" }, "destructive"),
      element("code", {}, `${hit.method} ${hit.path}`),
    );
    return element("li", {}, opener);
  };
  return element("ul", { id: "hits" }, ...hits.map(item));
}
