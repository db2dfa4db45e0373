// The panel for one memory: its fields, its versions on a timeline, and what can be done to it.
import { api, erase, state } from "./api.js";
import { card, labels } from "./card.js";
import { button, byId, day, h, notify, quiet, show } from "./dom.js";

const panel = byId("detail");
const shownVersions = 200;

export function markSelected() {
  for (const c of document.querySelectorAll("#view .card[data-id]")) c.setAttribute("aria-current", c.dataset.id === state.selected);
}

export function closeDetail() {
  (document.querySelector("#view .card[aria-current=true]") ?? byId("query")).focus();
  state.selected = "";
  panel.hidden = true;
  show(panel);
  markSelected();
}

export async function openDetail(id) {
  const { memories } = await api("GET", `memories/${id}/history`);
  const m = memories.find(version => version.id === id);
  state.selected = id;
  markSelected();
  show(panel, button("Close", closeDetail, "close"), h("p", { class: "text" }, m.text), labels(m), state.write && actions(m),
    memories.length > 1 && timeline(memories.slice(-shownVersions)), h("h3", {}, "Details"), fields(m));
  panel.hidden = false;
  panel.focus();
}

async function changed(id, what) {
  notify(what);
  await state.refresh();
  await openDetail(id);
}

function actions(m) {
  const verb = (label, name, done) => button(label, async () => changed((await api("POST", `memories/${m.id}/${name}`)).id, done));
  const current = m.status === "current";
  return h("div", { class: "actions" },
    current && !m.document && button("Edit", () => edit(m)),
    current && m.source !== "external" && (m.pinned ? verb("Unpin", "unpin", "Unpinned.") : verb("Pin", "pin", "Pinned.")),
    current && m.source !== "user" && verb("Confirm", "confirm", "Confirmed."),
    (current || m.status === "future") && verb("Forget", "forget", "Forgotten."),
    (m.status === "forgotten" || m.status === "superseded") && verb("Restore", "restore", "Restored."),
    button("Erase", async () => {
      if (!(await erase({ ids: [m.id] }))) return;
      closeDetail();
      await state.refresh();
    }, "danger"));
}

function edit(m) {
  const text = h("textarea", { "aria-label": "Text" }, m.text);
  const save = async () => changed((await api("PUT", `memories/${m.id}`, { body: { text: text.value } })).id, "Saved as a new version.");
  show(panel, text, h("div", { class: "actions" }, button("Save", save, "primary"), button("Cancel", () => openDetail(m.id))));
  text.focus();
}

// The slider moves the page's as-of date through the versions, and marks the one that was true then.
function timeline(versions) {
  const dayMs = 864e5;
  const days = versions.map(v => Math.floor(Date.parse(v.at) / dayMs));
  const today = Math.floor(Date.now() / dayMs);
  const asOf = byId("as-of");
  const items = versions.map(v => h("li", {}, card(v, openDetail), v.reason && quiet(`${v.reason} (${v.judge})`)));
  const caption = quiet("");
  const mark = () => {
    const time = asOf.value ? Date.parse(asOf.value) + dayMs - 1 : Date.now();
    caption.textContent = asOf.value ? `As of the end of ${asOf.value}` : "As of now";
    versions.forEach((v, i) => items[i].classList.toggle("valid", v.status !== "forgotten" && Date.parse(v.at) <= time && !(Date.parse(v.until) <= time)));
  };
  const slider = h("input", {
    type: "range", "aria-label": "As-of date", min: Math.min(...days) - 1, max: Math.max(...days, today),
    value: asOf.value ? Date.parse(asOf.value) / dayMs : today,
    oninput: () => {
      asOf.value = Number(slider.value) === today ? "" : day(new Date(slider.value * dayMs).toISOString());
      mark();
    },
    onchange: state.refresh,
  });
  mark();
  return [h("h3", {}, "Versions"), slider, caption, h("ol", { class: "timeline" }, items)];
}

function fields(m) {
  const rows = [["id", m.id], ["recorded", m.recorded], ["confirmed", m.confirmed], ["expires", m.expires], ["session", m.session], ...Object.entries(m.meta ?? {})];
  return h("dl", {}, rows.map(([name, value]) => value !== undefined && [h("dt", {}, name), h("dd", {}, String(value))]));
}
