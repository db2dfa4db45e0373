import { html, useLayoutEffect, useRef } from "../lib.js";
import { go } from "../state.js";

// SearchForm puts what is typed into the state when it is submitted, and follows Back and Forward.
export function SearchForm({ query, label, children }) {
  const input = useRef();
  useLayoutEffect(() => {
    input.current.value = query;
  }, [query]);
  const submit = event => {
    event.preventDefault();
    go({ query: input.current.value.trim() });
  };
  return html`<form class="search" role="search" onSubmit=${submit}>
    <input id="query" ref=${input} type="search" dir="auto" aria-label=${label} placeholder="${label}  ( / )" />
    <button class="primary">Search</button>
    ${children}
  </form>`;
}
