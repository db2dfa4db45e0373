// The panel for one memory: what can be done to it, its text, its versions and its details.
import { memoryPath } from "../api.js";
import { html, useLayoutEffect, useRef, useState } from "../lib.js";
import { Loaded, useScope, useScopeData } from "../load.js";
import { Action } from "../parts/action.js";
import { Card, FoldedText, Labels } from "../parts/memory.js";
import { notify } from "../parts/notice.js";
import { go } from "../state.js";
import { asItStood, dateAndTime, dateOf, today } from "../time.js";
import { Editor, hasUnsavedEdit } from "./edit.js";
import { Erase } from "./erase.js";
import { Restore } from "./restore.js";

const shownVersions = 200;

async function loadVersions(client, id) {
  try {
    return (await client.get(`${memoryPath(id)}/history`)).memories;
  } catch (error) {
    if (error.status === 404) return [];
    throw error;
  }
}

export function Panel({ id, asOf, dated }) {
  const element = useRef();
  const versions = useScopeData(id, client => loadVersions(client, id));
  useLayoutEffect(() => element.current.focus({ preventScroll: true }), []);
  const close = () => {
    const card = document.querySelector(`#view [data-id="${CSS.escape(id)}"]`);
    (card ?? document.getElementById("view")).focus({ preventScroll: true });
    go({ open: "" });
  };
  return html`<aside id="detail" ref=${element} tabindex="-1" aria-label="Memory" onKeyDown=${e => e.key === "Escape" && close()}>
    <button type="button" class="close" onClick=${close}>Close</button>
    <${Loaded} from=${versions}>${all => {
      const memory = all.find(version => version.id === id);
      if (!memory) return html`<p class="quiet">This memory has been erased, or is not in this scope.</p>`;
      return html`<${Opened} memory=${memory} versions=${all} asOf=${asOf} dated=${dated} onErased=${close} />`;
    }}<//>
  </aside>`;
}

function Opened({ memory, versions, asOf, dated, onErased }) {
  const { write } = useScope();
  const [editing, setEditing] = useState(hasUnsavedEdit(memory.id));
  if (editing) return html`<${Editor} memory=${memory} onDone=${() => setEditing(false)} />`;
  const then = asItStood(memory, asOf);
  return html`
    ${write && !asOf && html`<${Actions} memory=${memory} versions=${versions} onEdit=${() => setEditing(true)} onErased=${onErased} />`}
    ${asOf && html`<p class="quiet">As it stood on ${asOf}.${write && " Go back to today to change it."}</p>`}
    <${FoldedText} memory=${then} />
    <${Labels} memory=${then} />
    ${versions.length > 1 && html`<${Timeline} versions=${versions.slice(-shownVersions)} asOf=${asOf} dated=${dated} />`}
    <${Details} memory=${memory} />`;
}

function Actions({ memory, versions, onEdit, onErased }) {
  const { client, changed } = useScope();
  // Two verbs that undo each other share a key, so that the button keeps the focus.
  const verb = (key, name, label, done) => html`<${Action} key=${key} run=${async () => {
    await client.post(`${memoryPath(memory.id)}/${name}`);
    notify(done);
    await changed();
  }}>${label}<//>`;
  const current = memory.status === "current";
  const pin = memory.pinned ? verb("pin", "unpin", "Unpin", "Unpinned.") : verb("pin", "pin", "Pin", "Pinned.");
  const buttons = [
    current && !memory.document && html`<button key="edit" type="button" onClick=${onEdit}>Edit</button>`,
    current && memory.source !== "external" && pin,
    current && memory.source !== "user" && verb("confirm", "confirm", "Confirm", "Confirmed as yours."),
    current && memory.off_profile && verb("profile", "rejoin-profile", "Put back in the profile", "It may be in the profile again."),
    current && memory.outdated && verb("claims", "restore", "It is all still true", "Its outdated claims hold again."),
    (current || memory.status === "future") && verb("forget", "forget", "Forget", "Forgotten."),
    memory.status === "forgotten" && !memory.superseded_by && verb("forget", "restore", "Restore", "Restored."),
    (memory.status === "superseded" || (memory.status === "forgotten" && memory.superseded_by)) &&
      html`<${Restore} key="restore" memory=${memory} versions=${versions} />`,
    html`<${Erase} key="erase" what=${{ ids: [memory.id] }} onErased=${onErased} />`,
  ];
  return html`<div class="actions sticky">${buttons.filter(Boolean)}</div>`;
}

// The slider moves the page's date from one version to the next, and ends at today.
function Timeline({ versions, asOf, dated }) {
  const dates = [...new Set(versions.map(version => dateOf(version.at)))].filter(date => date < today()).sort();
  const position = asOf ? Math.max(dates.findLastIndex(date => date <= asOf), 0) : dates.length;
  const slide = event => go({ asOf: dates[event.target.value] ?? "" }, { replace: true });
  const item = version => html`<li key=${version.id} class=${version.status === "current" ? "valid" : ""}>
    <${Card} memory=${version} />
    ${version.reason && html`<p class="quiet" dir="auto">${version.reason} (${version.judge})</p>`}
  </li>`;
  return html`
    <h3>Versions</h3>
    ${dated && dates.length > 0 && html`<input type="range" min="0" max=${dates.length} value=${position}
      aria-label="As-of date" aria-valuetext=${asOf || "today"} onInput=${slide} />`}
    <ol class="timeline">${versions.map(version => item(asItStood(version, asOf)))}</ol>`;
}

function Details({ memory }) {
  const times = ["recorded", "confirmed", "expires"].filter(name => memory[name]).map(name => [name, dateAndTime(memory[name])]);
  const rows = [["id", memory.id], ["kind", memory.kind], ...times, ["session", memory.session], ["document", memory.document], ...Object.entries(memory.meta ?? {})];
  return html`
    <h3>Details</h3>
    <dl>${rows.filter(([, value]) => value !== undefined).map(([name, value]) => html`<dt dir="auto">${name}</dt><dd dir="auto">${String(value)}</dd>`)}</dl>`;
}
