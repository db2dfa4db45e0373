// The latest memories, or those that answer a search.
import { html } from "../lib.js";
import { Loaded, useScope, useScopeData } from "../load.js";
import { Command } from "../parts/command.js";
import { Card } from "../parts/memory.js";
import { ShowMore, pageSize, usePages } from "../parts/paging.js";
import { SearchForm } from "../parts/search.js";
import { go } from "../state.js";
import { endOf } from "../time.js";

const kinds = { "": "All kinds", fact: "Facts", message: "Messages", chunk: "Passages", note: "Notes" };
const mostHits = 30;
// A hit with less relevance than this is set apart.
const weakBelow = 0.2;

export function Memories({ state }) {
  const filter = { kinds: state.kind ? [state.kind] : [], as_of: endOf(state.asOf) };
  const history = Boolean(state.history);
  return html`
    <${SearchForm} query=${state.query} label="Search by meaning and keyword">
      <select id="kind" aria-label="Kind" value=${state.kind} onChange=${e => go({ kind: e.target.value })}>
        ${Object.entries(kinds).map(([kind, title]) => html`<option value=${kind}>${title}</option>`)}
      </select>
      <label><input id="history" type="checkbox" checked=${history} onChange=${e => go({ history: e.target.checked ? "1" : "" })} /> With history</label>
    <//>
    ${state.query
      ? html`<${Hits} search=${{ ...filter, history, query: state.query }} />`
      : html`<${Latest} listing=${{ ...filter, all: history }} narrowed=${Boolean(state.kind || state.asOf)} />`}`;
}

function Latest({ listing, narrowed }) {
  const [list, more] = usePages(listing, async (client, rows) => {
    const reply = await client.post("list", { ...listing, reverse: true, limit: pageSize, after: rows.at(-1)?.id });
    return { page: reply.memories, more: Boolean(reply.next) };
  });
  return html`<${Loaded} from=${list}>${data => {
    if (data.rows.length === 0) return narrowed ? html`<p class="quiet">No memory passes these filters.</p>` : html`<${HowToBegin} />`;
    return html`
      <ul>${data.rows.map(memory => html`<li key=${memory.id}><${Card} memory=${memory} /></li>`)}</ul>
      <${ShowMore} when=${data.more} onMore=${more} />`;
  }}<//>`;
}

function HowToBegin() {
  const { client, write } = useScope();
  return html`<div id="begin">
    <h3>Nothing is remembered here yet</h3>
    ${write && html`<p>Use <b>Add a memory</b> above, or drop a file onto this page.</p>`}
    <p>To read in a folder of notes or statements:</p>
    <${Command} words="ingest FOLDER --scope" value=${client.scope} />
    <p>To let an editor's agent remember as it works:</p>
    <${Command} words="setup claude" />
  </div>`;
}

function Hits({ search }) {
  const found = useScopeData(search, client => client.post("recall", { ...search, k: mostHits, explain: true }));
  const list = hits => html`<ul>${hits.map(hit => html`<li key=${hit.id}><${Card} memory=${hit}><${Score} hit=${hit} /><//></li>`)}</ul>`;
  return html`<${Loaded} from=${found}>${({ hits }) => {
    const weak = hits.filter(hit => hit.relevance < weakBelow);
    const strong = hits.filter(hit => !weak.includes(hit));
    return html`
      ${strong.length ? list(strong) : html`<p class="quiet">Nothing stored bears on that.</p>`}
      ${weak.length > 0 && html`<div id="weak"><h3>Weak matches</h3>${list(weak)}</div>`}`;
  }}<//>`;
}

// Score leaves out the terms that add nothing and the factors that change nothing.
function Score({ hit }) {
  const { cosine, bm25, decay, repeat, ...terms } = hit.explain;
  const added = Object.entries(terms).filter(([, value]) => Math.abs(value) >= 0.005);
  const factors = Object.entries({ decay, repeat }).filter(([, value]) => value <= 0.995);
  return html`<span class="parts" title="cosine ${cosine.toFixed(3)}, BM25 ${bm25.toFixed(2)}">
    <strong>relevance ${Math.round(100 * (hit.relevance ?? 0))}%</strong>
    ${added.map(([name, value]) => html`<span>${name} ${value.toFixed(2)}</span>`)}
    ${factors.map(([name, value]) => html`<span>${name} ×${value.toFixed(2)}</span>`)}
  </span>`;
}
