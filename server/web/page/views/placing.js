// Where the picture of the graph puts its entities and their names.

export const fontSize = 12;
const mostDrawn = 400;
const labelLength = 24;

export const labelOf = name => (name.length > labelLength ? `${name.slice(0, labelLength - 1)}…` : name);

// radiusAt shrinks the dots of a crowded picture, so that they stay apart.
export const radiusAt = scale => Math.min(Math.max(18 * scale, 1.5), 7);

// layOut gives the most linked nodes a place, by a simulation of springs that is run to its end.
export function layOut(allNodes, relations, centre) {
  const nodes = allNodes.slice(0, mostDrawn).map(node => (node.name === centre ? { ...node, fx: 0, fy: 0 } : { ...node }));
  const drawn = new Set(nodes.map(node => node.name));
  const links = relations
    .filter(relation => drawn.has(relation.from) && drawn.has(relation.to) && relation.from !== relation.to)
    .map(relation => ({ source: relation.from, target: relation.to, type: relation.relationType }));
  d3.forceSimulation(nodes)
    .force("link", d3.forceLink(links).id(node => node.name).distance(110))
    .force("charge", d3.forceManyBody().strength(-260))
    .force("collide", d3.forceCollide(38))
    .force("x", d3.forceX().strength(0.04))
    .force("y", d3.forceY().strength(0.09))
    .alphaDecay(0.04)
    .stop()
    .tick(150);
  return { nodes, links };
}

// fit returns the view {x, y, scale} that shows all the nodes in a frame.
export function fit(nodes, frame) {
  const xs = nodes.map(node => node.x);
  const ys = nodes.map(node => node.y);
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const scale = Math.min((frame.width - 110) / (right - left + 1), (frame.height - 70) / (bottom - top + 1), 1.3);
  return { x: (left + right) / 2, y: (top + bottom) / 2, scale };
}

// A space hands out the room for labels, so that none is drawn over another or under a dot.
export function newSpace(dots, radius) {
  const taken = dots.map(dot => ({ ...dot, width: 2 * radius, height: 2 * radius }));
  const overlap = (a, b) => Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;
  return {
    // take reports whether a label fits at a point, and if so keeps the room for it.
    take(text, x, y) {
      const box = { x, y: y - fontSize / 3, width: text.length * fontSize * 0.62 + 6, height: fontSize + 2 };
      return !taken.some(other => overlap(box, other)) && taken.push(box) > 0;
    },
  };
}
