// What a judge has lately retired or merged, each with a way to undo it.
import { memoryPath } from "../api.js";
import { html, useState } from "../lib.js";
import { Loaded, useScope, useScopeData } from "../load.js";
import { Action } from "../parts/action.js";
import { Card } from "../parts/memory.js";
import { dateAndTime } from "../time.js";

const titles = {
  superseded: ["Retired", "in favour of"],
  outdated: ["Struck a part of", "in favour of"],
  merged: ["Merged", "into"],
};

const keyOf = decision => `${decision.memory.id} ${decision.by.id}`;

export function Decisions() {
  const found = useScopeData("decisions", async client => (await client.get("decisions")).decisions);
  // One that was undone here stays in its place, so that nothing moves under the pointer.
  const [undone, setUndone] = useState(new Map());
  const note = decision => setUndone(known => new Map(known).set(keyOf(decision), { ...decision, undone: true }));
  return html`<${Loaded} from=${found}>${decisions => {
    const all = new Map([...decisions.map(decision => [keyOf(decision), decision]), ...undone]);
    if (all.size === 0) return html`<p class="quiet">The judge has not retired or merged anything lately.</p>`;
    const latestFirst = [...all.values()].sort((a, b) => Date.parse(b.time) - Date.parse(a.time) || keyOf(b).localeCompare(keyOf(a)));
    return html`<ul>${latestFirst.map(decision => html`<${Decision} key=${keyOf(decision)} decision=${decision} onUndone=${note} />`)}</ul>`;
  }}<//>`;
}

function Decision({ decision, onUndone }) {
  const { client, write, changed } = useScope();
  const [verb, preposition] = titles[decision.what];
  const undo = async () => {
    const memory = await client.post(`${memoryPath(decision.memory.id)}/reinstate`, undefined, { other: decision.by.id });
    onUndone({ ...decision, memory });
    await changed();
  };
  return html`<li class="box" tabindex="-1">
    <div class="pair">
      <div><p class="quiet">${verb}, on ${dateAndTime(decision.time)}:</p><${Card} memory=${decision.memory} /></div>
      <div><p class="quiet">${preposition}:</p><${Card} memory=${decision.by} /></div>
    </div>
    ${decision.reason && html`<p class="quiet" dir="auto">Why: ${decision.reason} (${decision.judge}).</p>`}
    ${write && html`<div class="actions">
      ${decision.undone ? html`<span class="outcome" role="status">Undone: both are true.</span>` : html`<${Action} run=${undo}>Undo<//>`}
    </div>`}
  </li>`;
}
