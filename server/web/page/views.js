// Each view returns the elements for the main column.
import { api, erase, state } from "./api.js";
import { card } from "./card.js";
import { openDetail } from "./detail.js";
import { button, byId, day, h, notify, quiet } from "./dom.js";

const pageSize = 50;

export const asOf = () => byId("as-of").value && `${byId("as-of").value}T23:59:59.999999Z`;

// inPages shows what next returns, with a button for as long as there is more.
async function inPages(next, empty) {
  const list = h("div", {});
  const more = button("Show more", async () => {
    const shown = list.children.length;
    await load();
    const added = list.children[shown];
    (added?.querySelector("button") ?? added)?.focus();
  });
  const load = async () => {
    const { items, hasMore } = await next();
    list.append(...items);
    more.hidden = !hasMore;
  };
  await load();
  return list.children.length ? [list, more] : quiet(empty);
}

const slices = (all, render) => () => ({ items: all.splice(0, pageSize).map(render), hasMore: all.length > 0 });

export async function memories() {
  const query = byId("query").value.trim();
  const filter = { kinds: byId("kind").value ? [byId("kind").value] : [], as_of: asOf(), document: state.document };
  const narrowed = state.document && h("p", { class: "quiet" }, `Only from ${state.document} `, button("Show all", () => state.refresh({ document: "" })));
  if (query) {
    const { hits } = await api("POST", "recall", { body: { ...filter, query, k: 30, explain: true } });
    return [narrowed, hits.length ? hits.map(hit => card(hit, openDetail)) : quiet("Nothing found.")];
  }
  let after;
  return [narrowed, await inPages(async () => {
    const page = await api("POST", "list", { body: { ...filter, all: byId("all").checked, reverse: !state.document, limit: pageSize, after } });
    after = page.next;
    return { items: page.memories.map(m => card(m, openDetail)), hasMore: Boolean(after) };
  }, "No memories here.")];
}

export async function conflicts() {
  const settle = (label, m, verb) => state.write && button(label, async () => {
    await api("POST", `memories/${m.id}/${verb}`);
    notify("Settled.");
    await state.refresh();
  });
  const dispute = d => h("div", { class: "card" },
    h("div", { class: "pair" }, card(d.old, openDetail), card(d.new, openDetail)),
    d.new.reason && h("span", { class: "quiet" }, d.new.reason),
    h("div", { class: "actions" }, settle("Keep the first", d.old, "resolve"), settle("Keep the second", d.new, "resolve"), settle("Both are true", d.new, "keep-both")));
  return inPages(slices((await api("GET", "conflicts")).conflicts, dispute), "No open conflicts.");
}

export async function documents() {
  const row = d => h("div", { class: "card" },
    h("span", { class: "text" }, d.id), h("span", { class: "labels" }, `${d.chunks} passages, updated ${day(d.updated)}`),
    h("div", { class: "actions" },
      button("Passages", () => state.refresh({ document: d.id, tab: "Memories" })),
      state.write && button("Erase", async () => (await erase({ documents: [d.id] })) && state.refresh(), "danger")));
  return inPages(slices((await api("GET", "documents")).documents, row), "No documents. `memstone ingest` adds them.");
}
