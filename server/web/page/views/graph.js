// The graph of entities: a search, a picture, and a list that does all that the picture does.
import { html, useMemo, useState } from "../lib.js";
import { Loaded, useScopeData } from "../load.js";
import { plural } from "../parts/memory.js";
import { ShowMore, useLimit } from "../parts/paging.js";
import { go, linkTo } from "../state.js";
import { endOf } from "../time.js";
import { Picture } from "./picture.js";

const mostLoaded = 5000;
const mostSuggested = 8;

// nodesOf returns every name of a graph with its type and number of relations, the most linked first.
function nodesOf({ entities, relations }) {
  const nodes = new Map(entities.map(entity => [entity.name, { name: entity.name, type: entity.entityType, degree: 0 }]));
  for (const name of relations.flatMap(relation => [relation.from, relation.to])) {
    if (!nodes.has(name)) nodes.set(name, { name, type: "", degree: 0 });
    nodes.get(name).degree++;
  }
  return [...nodes.values()].sort((a, b) => b.degree - a.degree || a.name.localeCompare(b.name));
}

const EntityLink = ({ name }) => html`<a href=${linkTo({ entity: name })} dir="auto">${name}</a>`;

export function Graph({ state }) {
  const asOf = endOf(state.asOf);
  const graph = useScopeData([state.entity, asOf], client => client.get("graph", { around: state.entity, as_of: asOf, limit: mostLoaded }));
  return html`
    <${Finder} key=${state.entity} asOf=${asOf} />
    ${state.entity && html`<p><a href=${linkTo({ entity: "" })}>The whole graph</a></p>`}
    <${Loaded} from=${graph}>${data => html`<${Shown} key=${state.entity} graph=${data} entity=${state.entity} />`}<//>`;
}

function Finder({ asOf }) {
  const [search, setSearch] = useState("");
  const found = useScopeData(asOf, async client => {
    const names = search ? (await client.get("graph/names", { search, as_of: asOf, limit: mostSuggested })).names : [];
    return { search, names };
  }, search);
  const submit = event => {
    event.preventDefault();
    if (found.data?.search === search && found.data.names.length) go({ entity: found.data.names[0] });
  };
  return html`
    <form class="search" role="search" onSubmit=${submit}>
      <input type="search" dir="auto" aria-label="Find an entity" placeholder="Find an entity  ( / )" onInput=${e => setSearch(e.target.value.trim())} />
    </form>
    ${search && html`<${Loaded} from=${found}>${data => html`<div id="suggestions" role="status">
      ${data.names.map(name => html`<${EntityLink} key=${name} name=${name} />`)}
      ${data.search && data.names.length === 0 && html`<span class="quiet">No entity has such a name.</span>`}
    </div>`}<//>`}`;
}

function Shown({ graph, entity }) {
  const nodes = useMemo(() => nodesOf(graph), [graph]);
  if (nodes.length === 0) {
    return html`<p class="quiet">${entity ? "There is no such entity." : "No entities. An agent adds them with the graph tools."}</p>`;
  }
  return html`
    <${Picture} nodes=${nodes} relations=${graph.relations} centre=${entity} />
    ${graph.truncated && html`<p class="quiet">The graph is larger than this. Find an entity to see all that is around it.</p>`}
    ${entity ? html`<${Entity} graph=${graph} name=${entity} />` : html`<${Entities} nodes=${nodes} />`}`;
}

function Entities({ nodes }) {
  const [limit, more] = useLimit("entities");
  return html`
    <h3>${plural(nodes.length, "entity", "entities")}</h3>
    <ul id="entities" class="rows">${nodes.slice(0, limit).map(node => html`<li key=${node.name}>
      <${EntityLink} name=${node.name} /> <bdi class="quiet">${node.type}</bdi> <span class="quiet">${plural(node.degree, "relation")}</span>
    </li>`)}</ul>
    <${ShowMore} when=${nodes.length > limit} onMore=${more} />`;
}

function Entity({ graph, name }) {
  const entity = graph.entities.find(each => each.name === name);
  const end = other => (other === name ? html`<bdi>${name}</bdi>` : html`<${EntityLink} name=${other} />`);
  return html`
    <h3 class="title"><bdi>${name}</bdi> <bdi class="quiet">${entity?.entityType}</bdi></h3>
    <ul id="observations">${entity?.observations.map(text => html`<li class="card text" dir="auto">${text}</li>`)}</ul>
    <h3>${plural(graph.relations.length, "relation")}</h3>
    <ul id="relations" class="rows">${graph.relations.map(relation => html`<li>
      ${end(relation.from)} <bdi class="quiet">${relation.relationType} →</bdi> ${end(relation.to)}
    </li>`)}</ul>`;
}
