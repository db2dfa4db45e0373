// A document's table, with the sum of a column and a chart of it by month.
import { html } from "../lib.js";
import { Loaded, useScopeData } from "../load.js";
import { plural } from "../parts/memory.js";
import { go, linkTo } from "../state.js";

const amount = n => n.toLocaleString(undefined, { minimumFractionDigits: Number.isInteger(n) ? 0 : 2, maximumFractionDigits: 6 });

// columnsOf orders the columns as a row's text does, since metadata comes sorted by name.
function columnsOf(rows) {
  const positions = new Map();
  for (const row of rows) {
    for (const name of Object.keys(row.meta)) {
      const position = `; ${row.text}`.indexOf(`; ${name}: `);
      if (!positions.has(name) && position >= 0) positions.set(name, position);
    }
  }
  return [...positions.keys()].sort((a, b) => positions.get(a) - positions.get(b));
}

// Table shows rows. Given their document, it also sums a column over all of that.
export function Table({ rows, document, column }) {
  const columns = columnsOf(rows);
  const numeric = columns.filter(name => rows.some(row => typeof row.meta[name] === "number"));
  const cell = (row, name) => (typeof row.meta[name] === "number"
    ? html`<td class="number">${amount(row.meta[name])}</td>`
    : html`<td dir="auto">${String(row.meta[name] ?? "")}</td>`);
  return html`
    ${document && numeric.length > 0 && html`<${Sums} document=${document} columns=${numeric} column=${numeric.includes(column) ? column : numeric[0]} />`}
    <div class="scrolls" role="group" aria-label="Rows" tabindex="0"><table>
      <thead><tr><th>Row</th>${columns.map(name => html`<th dir="auto" class=${numeric.includes(name) ? "number" : ""}>${name}</th>`)}</tr></thead>
      <tbody>${rows.map(row => html`<tr key=${row.id} class=${row.status}>
        <td><a href=${linkTo({ open: row.id })} data-id=${row.id}>${row.place.row}</a></td>
        ${columns.map(name => cell(row, name))}
      </tr>`)}</tbody>
    </table></div>`;
}

// sumsOf returns a total's sums. Different currencies are never added together.
const sumsOf = total => total.currencies ?? [{ currency: total.currency ?? "", count: total.count, sum: total.sum }];

function Sums({ document, columns, column }) {
  const summary = useScopeData([document, column], client => client.post("summarize", { document, sum: column, group_by: "month" }));
  return html`<div id="sums" class="box">
    <label>Sum of <select value=${column} onChange=${e => go({ column: e.target.value })}>
      ${columns.map(name => html`<option value=${name}>${name}</option>`)}
    </select></label>
    <${Loaded} from=${summary}>${data => html`
      ${sumsOf(data).map(({ currency, count, sum }) => html`
        <p><strong>${amount(sum)} ${currency}</strong> <span class="quiet">in ${plural(count, "row")}</span></p>
        <${Chart} months=${monthsOf(data, currency)} />`)}
      ${data.warnings?.map(warning => html`<p class="quiet">${warning}</p>`)}`}
    <//>
  </div>`;
}

function monthsOf(summary, currency) {
  const sumIn = group => sumsOf(group).find(each => !summary.currencies || each.currency === currency)?.sum;
  return (summary.groups ?? []).map(group => ({ month: group.group || "undated", sum: sumIn(group) })).filter(each => each.sum !== undefined);
}

// The chart is a table with bars in it, so that it reads as well without them.
function Chart({ months }) {
  const largest = Math.max(...months.map(({ sum }) => Math.abs(sum))) || 1;
  return months.some(({ month }) => month !== "undated") && html`<table class="chart" aria-label="By month"><tbody>
    ${months.map(({ month, sum }) => html`<tr key=${month}>
      <th scope="row">${month}</th>
      <td class="number">${amount(sum)}</td>
      <td class="track"><div class="bar ${sum < 0 ? "negative" : ""}" style=${{ width: `${(100 * Math.abs(sum)) / largest}%` }}></div></td>
    </tr>`)}
  </tbody></table>`;
}
