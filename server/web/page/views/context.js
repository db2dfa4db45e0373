// The block that an agent would be given for a request.
import { getAll } from "../api.js";
import { html } from "../lib.js";
import { Loaded, useScopeData } from "../load.js";
import { Card, plural } from "../parts/memory.js";
import { SearchForm } from "../parts/search.js";
import { go } from "../state.js";
import { endOf } from "../time.js";

const budgets = [300, 500, 1000, 2000];
const mostCards = 30;

export function AgentContext({ state }) {
  const request = { query: state.query, budget: Number(state.budget) || 500, as_of: endOf(state.asOf) };
  const found = useScopeData(request, async client => {
    const block = await client.post("context", request);
    return { block, memories: await getAll(client, block.ids.slice(0, mostCards)) };
  });
  return html`
    <${SearchForm} query=${state.query} label="What an agent might be asked">
      <label>Budget <select value=${request.budget} onChange=${e => go({ budget: e.target.value })}>
        ${budgets.map(tokens => html`<option value=${tokens}>${tokens} tokens</option>`)}
      </select></label>
    <//>
    <${Loaded} from=${found}>${({ block, memories }) => (block.text ? html`
      <h3>What the agent is given, in ${plural(block.tokens, "token")}</h3>
      <pre id="block" class="box text">${block.text}</pre>
      <h3>Its memories</h3>
      <ul>${memories.map(memory => html`<li key=${memory.id}><${Card} memory=${memory} /></li>`)}</ul>`
      : html`<p class="quiet">The agent would be given nothing.</p>`)}<//>`;
}
