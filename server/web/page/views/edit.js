// Editing a memory in the panel.
import { memoryPath } from "../api.js";
import { html, useLayoutEffect, useRef, useState } from "../lib.js";
import { useScope } from "../load.js";
import { useTask } from "../parts/action.js";
import { Fields, tagsOf, ttlUntil, valuesOf } from "../parts/fields.js";
import { notify } from "../parts/notice.js";
import { go } from "../state.js";
import { startOf } from "../time.js";

// Edits that are neither saved nor cancelled, by id. One waits here while another memory is open.
const unsaved = new Map();

export const hasUnsavedEdit = id => unsaved.has(id);

addEventListener("beforeunload", event => unsaved.size > 0 && event.preventDefault());

// changesOf returns only the fields that differ, so that the rest stay exactly as they are.
function changesOf(before, after) {
  const differs = name => after[name] !== before[name];
  const changes = {};
  if (after.text.trim() !== before.text.replaceAll("\r\n", "\n").trim()) changes.text = after.text;
  if (differs("date") && after.date) changes.at = startOf(after.date);
  if (differs("tags")) changes.tags = tagsOf(after.tags);
  if (differs("expiry")) changes.ttl = after.expiry ? ttlUntil(after.expiry) : "never";
  if (differs("nature")) changes.nature = after.nature;
  return changes;
}

export function Editor({ memory, onDone }) {
  const { client, changed } = useScope();
  const before = valuesOf(memory);
  const [values, setValues] = useState(unsaved.get(memory.id) ?? before);
  const [run, busy] = useTask();
  const form = useRef();
  useLayoutEffect(() => form.current.elements.text.focus(), []);

  const change = next => {
    unsaved.set(memory.id, next);
    setValues(next);
  };
  const finish = () => {
    unsaved.delete(memory.id);
    onDone();
  };
  const save = async () => {
    const { text, at, ...labels } = changesOf(before, values);
    // A new version would date from now, so the date is set on whichever version results.
    let result = { id: memory.id };
    if (text !== undefined || Object.keys(labels).length > 0) result = await client.put(memoryPath(result.id), { text, ...labels });
    if (at) result = await client.put(memoryPath(result.id), { at });
    notify(outcomeOf(result, memory));
    finish();
    if (result.id !== memory.id) go({ open: result.id }, { replace: true });
    await changed();
  };
  const onKeyDown = event => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    if (unsaved.has(memory.id)) notify("Your edit is not saved yet. Save it, or cancel to drop it.");
    else finish();
  };
  const submit = event => {
    event.preventDefault();
    run(save);
  };
  return html`<form ref=${form} aria-label="Edit" onSubmit=${submit} onKeyDown=${onKeyDown}>
    <${Fields} values=${values} onChange=${change} isFact=${memory.kind === "fact"} unknownNature=${!memory.nature && "Not known"} />
    <div class="actions">
      <button class="primary" aria-disabled=${busy}>Save</button>
      <button type="button" onClick=${finish}>Cancel</button>
    </div>
  </form>`;
}

function outcomeOf(result, memory) {
  if (!result.action) return "Nothing was changed.";
  if (result.action === "conflict") return "It had changed meanwhile, so your edit is now in conflict with the newer version.";
  return result.id === memory.id ? "Saved." : "Saved as a new version.";
}
