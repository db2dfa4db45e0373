import { html } from "../lib.js";
import { useLoad } from "../load.js";

const quoted = word => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`);

// The server names its store only to a browser on its own machine.
async function storeName() {
  const response = await fetch("store");
  return (await response.json()).store;
}

// Command shows a command for this server's store. value is quoted for a shell.
export function Command({ words, value }) {
  const store = useLoad("store", 0, storeName).data;
  const line = ["memstone", words, value && quoted(value), store && `--store ${quoted(store)}`];
  return html`<code class="command">${line.filter(Boolean).join(" ")}</code>`;
}
