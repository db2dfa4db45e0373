// Pairs of facts that may contradict each other. A button settles the one pair that it is in.
import { memoryPath } from "../api.js";
import { html, useState } from "../lib.js";
import { Loaded, useScope, useScopeData } from "../load.js";
import { Action } from "../parts/action.js";
import { Card } from "../parts/memory.js";
import { ShowMore, useLimit } from "../parts/paging.js";
import { dateOf } from "../time.js";

const keyOf = pair => `${pair.new.id} ${pair.old.id}`;

const word = /([\p{L}\p{N}]+)/u;

// marking returns a function that marks the words of a text which the other text lacks.
function marking(other) {
  const shared = new Set(other.toLowerCase().split(word));
  return text => text.split(word).map((part, i) => (i % 2 && !shared.has(part.toLowerCase()) ? html`<mark>${part}</mark>` : part));
}

const sayers = { user: "The user", agent: "An agent", external: "An outside text" };

function Side({ memory, other }) {
  return html`<div>
    <p class="quiet"><bdi>${memory.speaker ?? sayers[memory.source]}</bdi> said, on ${dateOf(memory.at)}:</p>
    <${Card} memory=${memory} plain=${marking(other.text)} />
  </div>`;
}

export function Conflicts() {
  const open = useScopeData("conflicts", async client => (await client.get("conflicts")).conflicts);
  // A pair that was settled here stays in its place, so that nothing moves under the pointer.
  const [settled, setSettled] = useState(new Map());
  const [limit, more] = useLimit("conflicts");
  const note = (pair, outcome) => setSettled(known => new Map(known).set(keyOf(pair), { ...pair, outcome }));
  return html`<${Loaded} from=${open}>${pairs => {
    const all = new Map([...pairs.map(pair => [keyOf(pair), pair]), ...settled]);
    if (all.size === 0) return html`<p class="quiet">No open conflicts.</p>`;
    const keys = [...all.keys()].sort();
    return html`
      <ul>${keys.slice(0, limit).map(key => html`<${Pair} key=${key} pair=${all.get(key)} onOutcome=${note} />`)}</ul>
      <${ShowMore} when=${keys.length > limit} onMore=${more} />`;
  }}<//>`;
}

function Pair({ pair, onOutcome }) {
  const { client, write, changed } = useScope();
  const ruling = (label, verb, memory, other, outcome) => html`<${Action} key=${label} run=${async () => {
    await client.post(`${memoryPath(memory.id)}/${verb}`, undefined, { other: other.id });
    onOutcome(pair, outcome);
    await changed();
  }}>${label}<//>`;
  const buttons = pair.outcome
    ? [html`<span key="outcome" class="outcome" role="status">${pair.outcome}</span>`, ruling("Undo", "unresolve", pair.new, pair.old, "")]
    : [
      ruling("Keep the first", "resolve", pair.old, pair.new, "Kept the first."),
      ruling("Keep the second", "resolve", pair.new, pair.old, "Kept the second."),
      ruling("Both are true", "keep-both", pair.new, pair.old, "Kept both."),
    ];
  return html`<li class="box" tabindex="-1">
    <div class="pair"><${Side} memory=${pair.old} other=${pair.new} /><${Side} memory=${pair.new} other=${pair.old} /></div>
    ${pair.new.reason && html`<p class="quiet" dir="auto">Why: ${pair.new.reason}.</p>`}
    ${write && html`<div class="actions">${buttons}</div>`}
  </li>`;
}
