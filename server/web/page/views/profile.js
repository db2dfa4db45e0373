// The facts that an agent is given whatever it is asked.
import { memoryPath } from "../api.js";
import { html } from "../lib.js";
import { Loaded, useScope, useScopeData } from "../load.js";
import { Action } from "../parts/action.js";
import { Card } from "../parts/memory.js";
import { notify } from "../parts/notice.js";

async function load(client) {
  const [pins, profile] = await Promise.all([client.post("list", { pinned: true, limit: 200 }), client.get("profile")]);
  return { pins: pins.memories, profile: profile.memories.filter(memory => !memory.pinned) };
}

export function Profile() {
  const { client, write, changed } = useScope();
  const found = useScopeData("profile", load);
  const list = (memories, verb, label, done) => html`<ul>${memories.map(memory => html`<li key=${memory.id} class="listed">
    <${Card} memory=${memory} />
    ${write && html`<${Action} run=${async () => {
      await client.post(`${memoryPath(memory.id)}/${verb}`);
      notify(done);
      await changed();
    }}>${label}<//>`}
  </li>`)}</ul>`;
  return html`<${Loaded} from=${found}>${({ pins, profile }) => html`
    <p class="quiet">Every context starts with these, as far as its budget allows.</p>
    ${pins.length > 0 && html`<h3>Pinned</h3>${list(pins, "unpin", "Unpin", "Unpinned.")}`}
    <h3>Rules, and who this is</h3>
    ${profile.length === 0 && html`<p class="quiet">None yet.</p>`}
    ${list(profile, "leave-profile", "Take out", "Taken out of the profile. It is still recalled where it is relevant.")}`}<//>`;
}
