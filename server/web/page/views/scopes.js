// The scopes, as a tree.
import { html, useState } from "../lib.js";
import { Loaded, useLoad } from "../load.js";
import { linkToScope } from "../state.js";

const shownScopes = 300;

function treeOf(scopes) {
  const root = { children: new Map() };
  for (const { scope, records } of scopes) {
    let node = root;
    for (const name of scope.split("/")) {
      const path = node === root ? name : `${node.path}/${name}`;
      if (!node.children.has(name)) node.children.set(name, { name, path, children: new Map() });
      node = node.children.get(name);
    }
    node.records = records;
  }
  return root;
}

function Branches({ node, current }) {
  const branch = child => html`<li key=${child.path}>
    <a href=${linkToScope(child.path)} title=${child.path} aria-current=${child.path === current ? "page" : undefined}>
      <bdi>${child.name}</bdi> <span class="quiet">${child.records?.toLocaleString()}</span>
    </a>
    <${Branches} node=${child} current=${current} />
  </li>`;
  return node.children.size > 0 && html`<ul>${[...node.children.values()].map(branch)}</ul>`;
}

export function Scopes({ store, version, current }) {
  const [search, setSearch] = useState("");
  const found = useLoad("scopes", `${version} ${search}`, () => store.get("scopes", { search, limit: shownScopes }));
  return html`
    <input id="scope-filter" type="search" placeholder="Filter scopes" aria-label="Filter scopes" onInput=${e => setSearch(e.target.value)} />
    <div id="scopes"><${Loaded} from=${found}>${({ scopes, total }) => html`
      <${Branches} node=${treeOf(scopes)} current=${current} />
      ${total === 0 && html`<p class="quiet">${search ? "No scope matches." : "No scope has memories yet."}</p>`}
      ${total > scopes.length && html`<p class="quiet">and ${(total - scopes.length).toLocaleString()} more; filter to find them</p>`}
    `}<//></div>`;
}
