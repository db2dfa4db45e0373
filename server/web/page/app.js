// Signing in, the list of scopes, the tabs and the keyboard.
import { api, state } from "./api.js";
import { closeDetail, markSelected } from "./detail.js";
import { button, byId, h, notify, quiet, reporting, show } from "./dom.js";
import { graph } from "./graph.js";
import { conflicts, documents, memories } from "./views.js";

const tabs = { Memories: memories, Conflicts: conflicts, Documents: documents, Graph: graph };
let latest = 0;

async function showScopes() {
  const { scopes, total } = await api("GET", "scopes", { scope: "", match: byId("scope-filter").value, limit: 200 });
  const open = scope => {
    closeDetail();
    return state.refresh({ scope, document: "", entity: "" });
  };
  show(byId("scopes"),
    scopes.map(s => h("li", {}, h("button", { "aria-current": s.scope === state.scope, onclick: () => open(s.scope) }, s.scope, h("span", { class: "quiet" }, String(s.records))))),
    total > scopes.length && h("li", {}, quiet(`and ${total - scopes.length} more`)));
  return scopes;
}

state.refresh = async change => {
  if (!(change instanceof Event)) Object.assign(state, change);
  const turn = ++latest;
  byId("scope-name").textContent = state.scope;
  byId("search").hidden = state.tab !== "Memories";
  for (const tab of byId("tabs").children) tab.setAttribute("aria-current", tab.textContent === state.tab);
  const failed = error => h("p", { class: "danger" }, error.message);
  const [view, counts] = await Promise.all([tabs[state.tab]().catch(failed), api("GET", "stats"), showScopes()]);
  if (turn !== latest) return; // a newer request has been made
  show(byId("view"), view);
  byId("counts").textContent = Object.entries(counts.by_status).map(([status, n]) => `${n.toLocaleString()} ${status}`).join(" · ");
  markSelected();
  if (document.activeElement === document.body) byId("view").querySelector("button")?.focus();
};

async function start() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked) {
    sessionStorage.setItem("token", linked);
    history.replaceState(null, "", location.pathname);
  }
  byId("login").hidden = false;
  if (!sessionStorage.getItem("token")) return;
  const session = await api("GET", "session").catch(error => notify(error.message));
  if (!session) return;
  byId("login").hidden = true;
  byId("app").hidden = false;
  const scopes = (await showScopes()).map(s => s.scope);
  await state.refresh({ tab: "Memories", write: session.token.write, scope: scopes.includes(session.scope) ? session.scope : scopes[0] ?? session.scope });
}

function onKey(event) {
  const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (byId("confirm").open) return;
  if (event.key === "/" && !typing) {
    event.preventDefault();
    byId("query").focus();
  } else if (event.key === "Escape" && state.selected) {
    closeDetail();
  } else if (step && (event.target.matches("#view button.card") || event.target === byId("query"))) {
    event.preventDefault();
    const cards = [...document.querySelectorAll("#view button.card")];
    (cards[cards.indexOf(event.target) + step] ?? (step < 0 ? byId("query") : event.target)).focus();
  }
}

const on = (id, type, action) => byId(id).addEventListener(type, event => {
  if (type === "submit") event.preventDefault();
  reporting(action)();
});

show(byId("tabs"), Object.keys(tabs).map(tab => button(tab, () => state.refresh({ tab }))));
on("search", "submit", state.refresh);
for (const id of ["as-of", "kind", "all"]) on(id, "change", state.refresh);
on("scope-filter", "input", showScopes);
on("login", "submit", () => {
  sessionStorage.setItem("token", byId("token").value.trim());
  return start();
});
document.addEventListener("keydown", onKey);
window.addEventListener("hashchange", reporting(start));
reporting(start)();
