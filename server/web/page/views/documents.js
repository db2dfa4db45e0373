// The scope's documents, and one of them read in order.
import { html } from "../lib.js";
import { Loaded, useScope, useScopeData } from "../load.js";
import { Card, baseName, plural } from "../parts/memory.js";
import { ShowMore, pageSize, useLimit, usePages } from "../parts/paging.js";
import { linkTo } from "../state.js";
import { dateAndTime } from "../time.js";
import { Erase } from "./erase.js";
import { Table } from "./table.js";

export function Documents({ state }) {
  return state.document ? html`<${Reader} key=${state.document} document=${state.document} column=${state.column} />` : html`<${Shelf} />`;
}

function Shelf() {
  const { write } = useScope();
  const found = useScopeData("documents", async client => (await client.get("documents")).documents);
  const [limit, more] = useLimit("documents");
  const row = document => html`<li key=${document.id} class="box" tabindex="-1">
    <a href=${linkTo({ document: document.id })} dir="auto">${baseName(document.id)}</a>
    <span class="labels"><bdi>${document.id}</bdi><span>${plural(document.chunks, "passage")}</span><span>read ${dateAndTime(document.updated)}</span></span>
    ${write && html`<div class="actions"><${Erase} what=${{ documents: [document.id] }} /></div>`}
  </li>`;
  return html`<${Loaded} from=${found}>${documents => html`
    ${documents.length === 0 && html`<p class="quiet">No documents.${write && " Drop a file onto this page to add one."}</p>`}
    <ul>${documents.slice(0, limit).map(row)}</ul>
    <${ShowMore} when=${documents.length > limit} onMore=${more} />`}<//>`;
}

// runsOf cuts passages into runs of table rows of one sheet, and runs of prose.
function runsOf(passages) {
  const runs = [];
  for (const passage of passages) {
    const isRow = passage.place.row > 0 && Boolean(passage.meta);
    const last = runs.at(-1);
    if (last?.isRow === isRow && last.sheet === passage.place.sheet) last.passages.push(passage);
    else runs.push({ isRow, sheet: passage.place.sheet, passages: [passage] });
  }
  return runs;
}

function Reader({ document, column }) {
  const [list, more] = usePages(["passages", document], async (client, rows) => {
    const reply = await client.get("passages", { document, after: rows.at(-1)?.place.index, limit: pageSize });
    return { page: reply.memories, more: Boolean(reply.next) };
  });
  return html`
    <p><a href=${linkTo({ document: "", column: "" })}>All documents</a></p>
    <h3 class="title" dir="auto">${document}</h3>
    <${Loaded} from=${list}>${data => {
      const runs = runsOf(data.rows);
      const firstTable = runs.find(run => run.isRow);
      const show = run => (run.isRow
        ? html`<${Table} key=${run.passages[0].place.index} rows=${run.passages} document=${run === firstTable && document} column=${column} />`
        : html`<ol key=${run.passages[0].place.index}>${run.passages.map(passage => html`<li key=${passage.id}><${Card} memory=${passage} /></li>`)}</ol>`);
      return html`
        ${runs.length ? runs.map(show) : html`<p class="quiet">This scope has no such document.</p>`}
        <${ShowMore} when=${data.more} onMore=${more} />`;
    }}<//>`;
}
