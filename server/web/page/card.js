import { day, h } from "./dom.js";

const shownText = 600;

function place({ document, place = {} }) {
  return [document, place.headings?.join(" › "), place.sheet, place.page && `page ${place.page}`, place.row && `row ${place.row}`].filter(Boolean).join(", ");
}

export function labels(m) {
  const plain = [m.kind, !m.undated && day(m.at) + (m.until && !m.merged ? ` to ${day(m.until)}` : ""), m.source, (m.kind === "fact" || m.kind === "note") && m.key, place(m), ...(m.tags ?? []).map(tag => `#${tag}`)];
  const flags = [m.merged ? "merged" : m.status !== "current" && m.status, m.pinned && "pinned", m.conflicts && "in conflict"];
  return h("span", { class: "labels" },
    plain.map(text => text && h("span", {}, text)),
    flags.map(text => text && h("span", { class: "flag" }, text)));
}

// parts leaves out the terms that add nothing and the factors that change nothing.
function parts({ score, explain }) {
  const isFactor = name => name === "decay" || name === "repeat";
  const telling = Object.entries(explain).filter(([name, value]) => name !== "cosine" && name !== "bm25" && Math.abs(value - isFactor(name)) >= 0.005);
  return h("span", { class: "parts", title: `cosine ${explain.cosine.toFixed(3)}, BM25 ${explain.bm25.toFixed(2)}` },
    h("strong", {}, `score ${score.toFixed(2)}`),
    telling.map(([name, value]) => h("span", {}, `${name} ${isFactor(name) ? "×" : ""}${value.toFixed(2)}`)));
}

export function card(m, open) {
  const text = (m.speaker ? `${m.speaker}: ` : "") + (m.text.length > shownText ? `${m.text.slice(0, shownText)}…` : m.text);
  return h("button", { type: "button", class: "card", "data-id": m.id, onclick: () => open(m.id) },
    h("span", { class: `text ${m.status}` }, text), labels(m), m.explain && parts(m));
}
