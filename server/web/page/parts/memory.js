// How a memory is shown. Stored text only ever becomes text nodes, never markup.
import { html, useState } from "../lib.js";
import { linkTo, readState } from "../state.js";
import { dateOf } from "../time.js";

const foldedLength = 400;

export const plural = (n, one, many = `${one}s`) => `${n.toLocaleString()} ${n === 1 ? one : many}`;

// spansOf cuts a memory's text into pieces, each of which is an outdated claim or is not.
export function spansOf({ text, outdated = [] }) {
  const claims = outdated.map(claim => ({ claim, start: text.indexOf(claim.text) })).sort((a, b) => a.start - b.start);
  const spans = [];
  let end = 0;
  for (const { claim, start } of claims.filter(found => found.start >= 0)) {
    spans.push({ text: text.slice(end, start) }, { text: text.slice(Math.max(start, end), start + claim.text.length), claim });
    end = Math.max(end, start + claim.text.length);
  }
  return [...spans, { text: text.slice(end) }];
}

// clip keeps the first characters of some spans.
function clip(spans, length) {
  let left = length;
  return spans.map(span => {
    const text = span.text.slice(0, Math.max(left, 0));
    left -= span.text.length;
    return { ...span, text };
  });
}

function Struck({ span, linked }) {
  const by = linked && span.claim.by;
  return html`<del title="Outdated since ${dateOf(span.claim.at)}"><span class="unseen">outdated: </span>${span.text}</del>
    ${by && html`<a class="successor" href=${linkTo({ open: by })}>what replaced it</a>`}`;
}

// Text is a memory's text with its outdated claims struck through. plain may mark up the rest.
export function Text({ memory, whole = false, linked = false, plain = text => text }) {
  const cut = !whole && memory.text.length > foldedLength;
  const spans = cut ? clip(spansOf(memory), foldedLength) : spansOf(memory);
  const show = span => (span.claim ? html`<${Struck} span=${span} linked=${linked} />` : plain(span.text));
  return html`<span class="text ${memory.status}" dir="auto">
    ${memory.speaker && html`<bdi class="speaker">${memory.speaker}: </bdi>`}${spans.filter(span => span.text).map(show)}${cut && "…"}
  </span>`;
}

// FoldedText is Text with a button that unfolds a long one.
export function FoldedText({ memory }) {
  const [whole, setWhole] = useState(false);
  return html`<div class="folded">
    ${memory.text.length > foldedLength && html`<button type="button" aria-expanded=${whole} onClick=${() => setWhole(!whole)}>
      ${whole ? "Fold the text" : "Show all the text"}
    </button>`}
    <${Text} memory=${memory} whole=${whole} linked />
  </div>`;
}

export const baseName = path => path.split(/[\\/]/).at(-1) || path;

function placeOf({ document, place = {} }) {
  const parts = [document && baseName(document), place.headings?.join(" › "), place.sheet, place.page && `page ${place.page}`, place.row && `row ${place.row}`];
  return parts.filter(Boolean).join(", ");
}

function periodOf(memory) {
  if (memory.undated) return "";
  return memory.until && !memory.merged ? `${dateOf(memory.at)} to ${dateOf(memory.until)}` : dateOf(memory.at);
}

export function Labels({ memory }) {
  const keyed = (memory.kind === "fact" || memory.kind === "note") && memory.key;
  const tags = (memory.tags ?? []).map(tag => `#${tag}`);
  const plain = [memory.nature ?? memory.kind, periodOf(memory), memory.source, keyed, placeOf(memory), ...tags];
  const status = memory.merged ? "merged" : memory.status;
  const flags = [status !== "current" && status, memory.pinned && "pinned", memory.conflicts && "in conflict"];
  return html`<span class="labels">
    ${plain.filter(Boolean).map(text => html`<bdi>${text}</bdi>`)}
    ${flags.filter(Boolean).map(text => html`<span class="flag">${text}</span>`)}
  </span>`;
}

// Card is a link that opens a memory in the panel.
export function Card({ memory, plain, children }) {
  const open = readState().open === memory.id;
  return html`<a class="card" href=${linkTo({ open: memory.id })} data-id=${memory.id} aria-current=${open ? "true" : undefined}>
    <${Text} memory=${memory} plain=${plain} />
    <${Labels} memory=${memory} />
    ${children}
  </a>`;
}

// Quotes lists memories inside a dialog, where nothing is a link.
export function Quotes({ memories }) {
  return html`<ul class="quotes">
    ${memories.map(memory => html`<li key=${memory.id} class="card"><${Text} memory=${memory} /><${Labels} memory=${memory} /></li>`)}
  </ul>`;
}
