// The picture of the graph. Zooming spreads the entities and leaves the type its size, so more
// names find room as one zooms in.
import { html, useLayoutEffect, useMemo, useRef, useState } from "../lib.js";
import { go } from "../state.js";
import { fit, fontSize, labelOf, layOut, newSpace, radiusAt } from "./placing.js";

const colours = 6;
const height = 460;
const zoomStep = 1.5;
// A press that moves further than this many pixels is a drag, and opens nothing.
const dragFrom = 4;

function useWidth(element) {
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(element.current.clientWidth));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return width;
}

export function Picture({ nodes: allNodes, relations, centre }) {
  const element = useRef();
  const frame = { width: useWidth(element), height };
  const { nodes, links } = useMemo(() => layOut(allNodes, relations, centre), [allNodes]);
  const [moved, setMoved] = useState(null);
  const view = moved ?? fit(nodes, frame);
  const radius = radiusAt(view.scale);
  const press = useRef({});

  const zoom = factor => setMoved({ ...view, scale: Math.min(Math.max(view.scale * factor, 0.02), 6) });
  const onWheel = event => {
    if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15);
  };
  const onPointerDown = event => {
    press.current = { x: event.clientX, y: event.clientY, view, dragged: false };
  };
  const onPointerMove = event => {
    const { x, y, view: from } = press.current;
    if (!event.buttons || !from) return;
    press.current.dragged ||= Math.hypot(event.clientX - x, event.clientY - y) > dragFrom;
    if (press.current.dragged) setMoved({ ...from, x: from.x - (event.clientX - x) / from.scale, y: from.y - (event.clientY - y) / from.scale });
  };
  const open = name => !press.current.dragged && go({ entity: name });

  const types = [...new Set(nodes.map(node => node.type))].filter(Boolean).slice(0, colours);
  const project = node => ({ x: (node.x - view.x) * view.scale + frame.width / 2, y: (node.y - view.y) * view.scale + height / 2 });
  return html`<figure id="picture" ref=${element}>
    <svg height=${height} role="img" aria-label="The entities and relations that are listed below"
      onWheel=${onWheel} onPointerDown=${onPointerDown} onPointerMove=${onPointerMove}>
      <marker id="arrow" viewBox="0 0 10 10" refX="19" refY="5" markerWidth=${1.15 * radius} markerHeight=${1.15 * radius} markerUnits="userSpaceOnUse" orient="auto">
        <path d="M0 0L10 5L0 10z" />
      </marker>
      <${Drawing} nodes=${nodes} links=${links} types=${types} project=${project} radius=${radius} onOpen=${open} />
    </svg>
    <figcaption class="actions">
      <button type="button" onClick=${() => zoom(zoomStep)}>Zoom in</button>
      <button type="button" onClick=${() => zoom(1 / zoomStep)}>Zoom out</button>
      <button type="button" onClick=${() => setMoved(null)}>Fit</button>
      ${types.map((type, i) => html`<bdi class="legend type-${i}">${type}</bdi>`)}
      ${nodes.length < allNodes.length && html`<span class="quiet">The ${nodes.length} most linked are drawn.</span>`}
    </figcaption>
  </figure>`;
}

function Drawing({ nodes, links, types, project, radius, onOpen }) {
  // The nodes come the most linked first, so those are named first, and relations last.
  const space = newSpace(nodes.map(project), radius);
  const below = radius + fontSize;
  const named = nodes.filter(node => space.take(labelOf(node.name), project(node).x, project(node).y + below));
  const line = link => {
    const [from, to] = [project(link.source), project(link.target)];
    const middle = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
    const label = labelOf(link.type);
    const fits = Math.hypot(to.x - from.x, to.y - from.y) > 80 && space.take(label, middle.x, middle.y);
    return html`
      <line x1=${from.x} y1=${from.y} x2=${to.x} y2=${to.y} marker-end="url(#arrow)" />
      ${fits && html`<text class="relation" ...${middle}>${label}</text>`}`;
  };
  // The dots are drawn over the names, so a click on a dot opens that entity and no other.
  return html`
    ${links.map(line)}
    ${named.map(node => html`<text class="name" x=${project(node).x} y=${project(node).y + below} onClick=${() => onOpen(node.name)}>${labelOf(node.name)}</text>`)}
    ${nodes.map(node => html`<circle class="type-${types.indexOf(node.type)}" cx=${project(node).x} cy=${project(node).y} r=${radius}
      data-name=${node.name} onClick=${() => onOpen(node.name)}><title>${node.name}</title></circle>`)}`;
}
