// Loading data, and showing a failure in its place.
import { createContext, html, useContext, useEffect, useState } from "./lib.js";

// Scope gives a view its client, whether it may write, and how to tell the other views of a write.
export const Scope = createContext();
export const useScope = () => useContext(Scope);

// useLoad returns {data}, {error} or, while loading, neither. Data is only ever returned under
// the key that it was loaded for. When only version changes, the old data stays until the new
// arrives, so that scroll and focus stay too. load is given that old data.
export function useLoad(key, version, load) {
  const name = JSON.stringify(key);
  const [outcome, setOutcome] = useState({});
  const [tries, setTries] = useState(0);
  const known = outcome.name === name ? outcome : {};
  useEffect(() => {
    let wanted = true;
    load(known.data).then(
      data => wanted && setOutcome({ name, data }),
      error => wanted && setOutcome({ name, error }),
    );
    return () => {
      wanted = false;
    };
  }, [name, version, tries]);
  return { data: known.data, error: known.error, retry: () => setTries(n => n + 1) };
}

// useScopeData is useLoad for data of the open scope, which loads again after each write.
export function useScopeData(key, load, also = 0) {
  const { client, version } = useScope();
  return useLoad(key, `${version} ${also}`, old => load(client, old));
}

// Loaded shows what its child, a function, makes of the data.
export function Loaded({ from, children: show }) {
  if (from.error) {
    return html`<p class="failure" role="alert">
      <span dir="auto">${from.error.message}</span> <button type="button" onClick=${from.retry}>Try again</button>
    </p>`;
  }
  if (from.data === undefined) return html`<p class="quiet" aria-busy="true">Loading…</p>`;
  return show(from.data);
}
