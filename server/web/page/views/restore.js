// Bringing back a version that another has replaced.
import { memoryPath } from "../api.js";
import { html, useState } from "../lib.js";
import { useScope } from "../load.js";
import { Action } from "../parts/action.js";
import { Dialog } from "../parts/dialog.js";
import { Quotes } from "../parts/memory.js";
import { notify } from "../parts/notice.js";
import { go } from "../state.js";

// holderOf follows a version's successors to the one that is current, if one is.
function holderOf(memory, versions) {
  const byID = new Map(versions.map(version => [version.id, version]));
  let version = memory;
  while (version && version.status !== "current" && byID.delete(version.id)) version = byID.get(version.superseded_by);
  return version?.status === "current" ? version : null;
}

export function Restore({ memory, versions }) {
  const { client, changed } = useScope();
  const [asking, setAsking] = useState(false);
  const holder = holderOf(memory, versions);
  const finish = async (id, done) => {
    setAsking(false);
    notify(done);
    go({ open: id }, { replace: true });
    await changed();
  };
  const restore = async done => finish((await client.post(`${memoryPath(memory.id)}/restore`)).id, done);
  // Under a key, restoring is itself a new version. Otherwise the words are said again, so the
  // history keeps the time for which the other was true.
  const makeCurrent = async () => {
    if (memory.key) return restore("It is the current version again.");
    const { text, kind, tags, meta, nature, speaker, session, from } = memory;
    const source = memory.source === "external" ? "external" : "user";
    const result = await client.post("remember", { text, kind, tags, meta, nature, speaker, session, from, source, replaces: [holder.id] });
    return finish(result.id, result.conflicts.length ? "It is less trusted than the other, so the two are in conflict." : "It is the current version again.");
  };

  if (!holder) return html`<${Action} run=${() => restore("Restored.")}>Restore<//>`;
  return html`
    <button type="button" onClick=${() => setAsking(true)}>Restore</button>
    ${asking && html`<${Dialog} title="Restore this version?" onClose=${() => setAsking(false)}>
      <${Quotes} memories=${[memory]} />
      <p>What holds now is:</p>
      <${Quotes} memories=${[holder]} />
      ${memory.key && html`<p class="quiet">They share a key, which holds one value at a time.</p>`}
      <div class="actions">
        <button type="button" onClick=${() => setAsking(false)}>Cancel</button>
        <${Action} run=${makeCurrent}>Make this current<//>
        ${!memory.key && html`<${Action} run=${() => restore("Both are current.")}>Both are true<//>`}
      </div>
    <//>`}`;
}
