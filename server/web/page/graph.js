// The entity graph: names on a ring, or around the one that was picked.
import { api, state } from "./api.js";
import { button, h, quiet, svg } from "./dom.js";
import { asOf } from "./views.js";

const shown = 40;

function layOut(names) {
  const ring = names.filter(name => name !== state.entity);
  const angle = i => (2 * Math.PI * i) / ring.length;
  return new Map([[state.entity, [0, 0]], ...ring.map((name, i) => [name, [320 * Math.cos(angle(i)), 200 * Math.sin(angle(i))]])]);
}

export async function graph() {
  const { entities, relations, truncated } = await api("GET", "graph", { around: state.entity, as_of: asOf(), limit: shown });
  const names = [...new Set([...entities.map(e => e.name), ...relations.flatMap(r => [r.from, r.to])])];
  const pick = entity => state.refresh({ entity });
  const finder = h("input", { type: "search", "aria-label": "Entity", placeholder: "An entity's name", value: state.entity, onchange: () => pick(finder.value) });
  const at = layOut(names);
  const edge = r => {
    const [[x1, y1], [x2, y2]] = [at.get(r.from), at.get(r.to)];
    return [svg("line", { x1, y1, x2, y2 }), svg("text", { class: "edge", x: 0.4 * x1 + 0.6 * x2, y: 0.4 * y1 + 0.6 * y2 }, r.relationType)];
  };
  const node = name => svg("g", {
    tabindex: 0, role: "button", transform: `translate(${at.get(name)})`,
    onclick: () => pick(name), onkeydown: event => event.key === "Enter" && pick(name),
  }, svg("circle", { r: 7 }), svg("text", { y: 24 }, name.slice(0, 30)));
  return [
    h("div", { class: "actions" }, finder, state.entity && button("Whole graph", () => pick(""))),
    names.length ? svg("svg", { viewBox: "-420 -240 840 490" }, relations.map(edge), names.map(node)) : quiet("No entities."),
    truncated && quiet("Only a part is drawn. Pick an entity to see its neighbours."),
    state.entity && h("ul", {},
      entities.filter(e => e.name === state.entity).flatMap(e => e.observations).map(text => h("li", { class: "card text" }, text)),
      relations.map(r => h("li", { class: "card text" }, `${r.from} → ${r.relationType} → ${r.to}`))),
  ];
}
