// Adding a fact. What it would do to the others is shown before it is saved.
import { getAll } from "../api.js";
import { html, useState } from "../lib.js";
import { useScope } from "../load.js";
import { useTask } from "../parts/action.js";
import { Dialog } from "../parts/dialog.js";
import { Fields, tagsOf, ttlUntil, valuesOf } from "../parts/fields.js";
import { Quotes, Text } from "../parts/memory.js";
import { notify } from "../parts/notice.js";
import { go } from "../state.js";
import { startOf } from "../time.js";

// effects says what each list of ids in a write's result means.
const effects = {
  repeats: "It repeats this, and will be merged into it:",
  superseded: "It will replace:",
  amended: "It will replace a part of:",
  conflicts: "It may contradict this, and both will stay until you settle it:",
};

function entryOf(values, replaces) {
  const ttl = values.expiry ? ttlUntil(values.expiry) : undefined;
  return { text: values.text, at: startOf(values.date), tags: tagsOf(values.tags), nature: values.nature, ttl, replaces };
}

async function preview(client, entry) {
  const result = await client.post("remember", entry, { dry_run: true });
  const ids = { ...result, repeats: result.action === "duplicate" ? [result.id] : [] };
  const verdict = { result };
  for (const name of [...Object.keys(effects), "related"]) verdict[name] = await getAll(client, ids[name] ?? []);
  return verdict;
}

export function AddMemory() {
  const { client, changed } = useScope();
  const [open, setOpen] = useState(false);
  // What was typed outlives the dialog, so that Escape loses nothing.
  const [values, setValues] = useState(valuesOf());
  const [verdict, setVerdict] = useState(null);
  const [failure, setFailure] = useState(null);
  const [run, busy] = useTask(setFailure);
  const checked = verdict?.values === values;

  const check = async (replaces = []) => {
    setFailure(null);
    setVerdict({ ...(await preview(client, entryOf(values, replaces))), values, replaces });
  };
  const save = async () => {
    const result = await client.post("remember", entryOf(values, verdict.replaces));
    setOpen(false);
    setValues(valuesOf());
    notify(result.action === "duplicate" ? "That was known already." : "Remembered.");
    go({ open: result.id, asOf: "" });
    await changed();
  };
  const submit = event => {
    event.preventDefault();
    run(checked ? save : check);
  };
  const close = () => {
    setOpen(false);
    setVerdict(null);
  };
  // Naming what it replaces sets the judge aside, so what the judge would retire is named too.
  const replace = id => run(() => check([...verdict.result.superseded, id]));
  return html`
    <button type="button" class="primary" onClick=${() => setOpen(true)}>Add a memory</button>
    ${open && html`<${Dialog} title="Add a memory to ${client.scope}" onClose=${close}>
      <form onSubmit=${submit}>
        <${Fields} values=${values} onChange=${setValues} unknownNature="Read it from the text" />
        <div id="verdict" role="status" tabindex="-1">${checked && html`<${Verdict} verdict=${verdict} onReplace=${replace} />`}</div>
        ${failure && html`<p class="failure" role="alert">${failure.message}</p>`}
        <div class="actions">
          <button class="primary" aria-disabled=${busy} onClick=${e => e.detail > 1 && e.preventDefault()}>${checked ? "Save" : "Check"}</button>
          <button type="button" onClick=${close}>Cancel</button>
        </div>
      </form>
    <//>`}`;
}

function Verdict({ verdict, onReplace }) {
  const { result, related } = verdict;
  const touched = Object.keys(effects).filter(name => verdict[name].length > 0);
  return html`
    ${touched.length === 0 && html`<p>It will be added${result.status === "current" ? "" : ` as ${result.status}`}, and changes nothing else.</p>`}
    ${touched.map(name => html`<p>${effects[name]}</p><${Quotes} memories=${verdict[name]} />`)}
    ${touched.length > 0 && result.reason && html`<p class="quiet">Why: ${result.reason}.</p>`}
    ${result.warning && html`<p class="failure">${result.warning}</p>`}
    ${related.length > 0 && html`<p>On the same matter, and left standing:</p>
      <ul class="quotes">${related.map(memory => html`<li key=${memory.id} class="card">
        <${Text} memory=${memory} />
        <button type="button" onClick=${() => onReplace(memory.id)}>It replaces this</button>
      </li>`)}</ul>`}`;
}
