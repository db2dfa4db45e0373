// The page has one state, and it lives in the URL's fragment. Reload, Back and Forward
// therefore keep a person's place, and nothing of it is ever sent to the server.
import { useEffect, useState } from "./lib.js";

const defaults = {
  scope: "",
  tab: "memories",
  asOf: "", // a local date
  open: "", // the id of the memory in the panel
  // The rest belong to one tab, and are dropped with it.
  query: "",
  kind: "",
  history: "",
  document: "",
  column: "",
  entity: "",
  budget: "",
};

export function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(Object.entries(defaults).map(([name, unset]) => [name, given.get(name) ?? unset]));
}

function fragmentOf(state) {
  const set = Object.entries(state).filter(([name, value]) => value && value !== defaults[name]);
  return `#${new URLSearchParams(set)}`;
}

// linkTo returns the address of the present state with some changes.
export const linkTo = change => fragmentOf({ ...readState(), ...change });

// linkToTab starts a tab afresh, so that no filter of another tab narrows it.
export function linkToTab(tab, change = {}) {
  const { scope, asOf, open } = readState();
  return fragmentOf({ scope, asOf, open, tab, ...change });
}

// linkToScope keeps nothing that names something in the scope that is left.
export function linkToScope(scope) {
  const { tab, asOf } = readState();
  return fragmentOf({ scope, tab, asOf });
}

// go changes the state. With replace, the change is no step for Back to return to.
export function go(change, { replace = false } = {}) {
  if (replace) location.replace(linkTo(change));
  else location.assign(linkTo(change));
}

export function useURLState() {
  const [state, setState] = useState(readState);
  useEffect(() => {
    const follow = () => setState(readState());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return state;
}
