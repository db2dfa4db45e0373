// The frame around the views: the scopes, the heading, the tabs and the panel.
import { connect } from "./api.js";
import { html, useEffect, useMemo, useState } from "./lib.js";
import { Scope, useLoad, useScopeData } from "./load.js";
import { Command } from "./parts/command.js";
import { useRevision } from "./revision.js";
import { go, linkToScope, linkToTab, useURLState } from "./state.js";
import { endOf } from "./time.js";
import { AddMemory } from "./views/add.js";
import { Conflicts } from "./views/conflicts.js";
import { AgentContext } from "./views/context.js";
import { Decisions } from "./views/decisions.js";
import { Documents } from "./views/documents.js";
import { Graph } from "./views/graph.js";
import { Memories } from "./views/memories.js";
import { Panel } from "./views/panel.js";
import { Profile } from "./views/profile.js";
import { Scopes } from "./views/scopes.js";
import { FileDrop } from "./views/upload.js";

// A dated tab can be seen as of an earlier day.
const tabs = {
  memories: { title: "Memories", View: Memories, dated: true },
  profile: { title: "Profile", View: Profile },
  conflicts: { title: "Conflicts", View: Conflicts },
  decisions: { title: "Decisions", View: Decisions },
  documents: { title: "Documents", View: Documents },
  graph: { title: "Graph", View: Graph, dated: true },
  context: { title: "Context", View: AgentContext, dated: true },
};

const reaches = (root, scope) => !root || scope === root || scope.startsWith(`${root}/`);

export function Layout({ token, session, onRefused, onSignOut }) {
  const state = useURLState();
  const [version, setVersion] = useState(0);
  const store = useMemo(() => connect(token, "", onRefused), [token]);
  const root = session.token.scope;
  useFirstScope(store, session, state.scope);

  let scope = null;
  if (state.scope && !reaches(root, state.scope)) {
    scope = html`<${OutOfReach} root=${root} scope=${state.scope} />`;
  } else if (state.scope) {
    // The key drops all that was loaded, or was being edited, in the scope that is left.
    scope = html`<${OpenScope} key=${state.scope} state=${state} token=${token} write=${session.token.write}
      onRefused=${onRefused} version=${version} reload=${() => setVersion(n => n + 1)} />`;
  }
  return html`<div id="app">
    <nav id="side" aria-label="Scopes">
      <div class="brand"><h1>memstone</h1><button type="button" onClick=${onSignOut}>Sign out</button></div>
      <${Scopes} store=${store} version=${version} current=${state.scope} />
      ${root && html`<p class="quiet">This token reaches only <b>${root}</b> and the scopes below it.</p>`}
    </nav>
    ${scope}
  </div>`;
}

// useFirstScope opens the server's default scope, or the first that has memories, if none is named.
function useFirstScope(store, session, named) {
  const found = useLoad(Boolean(named), 0, async () => (named ? null : store.get("scopes", { limit: 1000 })));
  useEffect(() => {
    if (named || !(found.data || found.error)) return;
    const paths = found.data?.scopes.map(s => s.scope) ?? [];
    go({ scope: paths.includes(session.scope) ? session.scope : paths[0] ?? session.scope }, { replace: true });
  }, [named, found.data, found.error]);
}

function OutOfReach({ root, scope }) {
  return html`<main>
    <p class="failure" role="alert">This token reaches only <b>${root}</b>, so it cannot open <b>${scope}</b>.</p>
    <p><a href=${linkToScope(root)}>Open ${root}</a>, or make a token that reaches every scope:</p>
    <${Command} words="tokens create --all-scopes --write" />
  </main>`;
}

function OpenScope({ state, token, write, onRefused, version, reload }) {
  const client = useMemo(() => connect(token, state.scope, onRefused), []);
  const { behind, changed } = useRevision(client, reload);
  const tab = Object.hasOwn(tabs, state.tab) ? tabs[state.tab] : tabs.memories;
  const asOf = tab.dated ? state.asOf : "";
  return html`<${Scope.Provider} value=${{ client, write, version, changed }}>
    <main>
      <header>
        <h2 id="scope-name" dir="auto">${state.scope}</h2>
        <${Counts} asOf=${asOf} />
        <div class="tools">
          ${tab.dated && html`<label>As of <input id="as-of" type="date" value=${asOf} onChange=${e => go({ asOf: e.target.value })} /></label>`}
          ${asOf && html`<button type="button" onClick=${() => go({ asOf: "" })}>Today</button>`}
          ${write && html`<${AddMemory} /><${FileDrop} />`}
        </div>
      </header>
      ${!write && html`<details id="read-only">
        <summary>This token can only read, so nothing can be changed here.</summary>
        <p>To make one that can write, run:</p>
        <${Command} words="tokens create --write --scope" value=${state.scope} />
      </details>`}
      <nav id="tabs" aria-label="Views">
        ${Object.entries(tabs).map(([name, each]) => html`
          <a href=${linkToTab(name)} aria-current=${each === tab ? "page" : undefined}>${each.title}</a>`)}
      </nav>
      <section id="view" tabindex="-1" aria-label=${tab.title}><${tab.View} state=${state} /></section>
      <div id="behind" role="status">
        ${behind && html`<p>Something else has written to this scope. <button type="button" onClick=${changed}>Show the changes</button></p>`}
      </div>
    </main>
    ${state.open && html`<${Panel} key=${state.open} id=${state.open} asOf=${asOf} dated=${tab.dated} />`}
  <//>`;
}

function Counts({ asOf }) {
  const counts = useScopeData(asOf, client => client.get("stats", { as_of: endOf(asOf) }));
  const parts = Object.entries(counts.data?.by_status ?? {}).map(([status, n]) => `${n.toLocaleString()} ${status}`);
  return html`<span id="counts" class="quiet">${parts.join(" · ")}</span>`;
}
