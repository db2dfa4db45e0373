// Erasing, which cannot be undone: the dialog quotes what will go, and only that goes.
import { getAll } from "../api.js";
import { html, useState } from "../lib.js";
import { useScope } from "../load.js";
import { Action } from "../parts/action.js";
import { Dialog } from "../parts/dialog.js";
import { Quotes, plural } from "../parts/memory.js";
import { notify } from "../parts/notice.js";

const mostQuoted = 6;

const dryRun = (client, what) => client.post("erase", { ...what, dry_run: true });

const extentOf = receipt => JSON.stringify([receipt.count, receipt.ids, receipt.trimmed]);

async function planOf(client, what) {
  const receipt = await dryRun(client, what);
  // Of a long chain the latest are quoted, since the current version is among them.
  const quoted = what.ids ? receipt.ids.slice(-mostQuoted) : receipt.ids.slice(0, mostQuoted);
  return { what, receipt, memories: await getAll(client, quoted), trimmed: await getAll(client, receipt.trimmed ?? []) };
}

// plansOf returns the whole erasure and, if it takes less, that of one version alone.
async function plansOf(client, what) {
  const whole = await planOf(client, what);
  const alone = what.ids && (await planOf(client, { ...what, only: true }));
  return alone && extentOf(alone.receipt) !== extentOf(whole.receipt) ? [alone, whole] : [whole];
}

// Erase is a button for what names, as the erase route takes it.
export function Erase({ what, onErased }) {
  const { client, changed } = useScope();
  const [plans, setPlans] = useState(null);
  const erase = async plan => {
    if (extentOf(await dryRun(client, plan.what)) !== extentOf(plan.receipt)) {
      setPlans(await plansOf(client, what));
      throw new Error("It has changed since you were asked, so nothing was erased. Look again.");
    }
    const receipt = await client.post("erase", plan.what);
    setPlans(null);
    notify(`Erased ${plural(receipt.count, "memory", "memories")} from ${client.scope}.`);
    onErased?.();
    await changed();
  };
  return html`
    <${Action} look="danger" run=${async () => setPlans(await plansOf(client, what))}>Erase<//>
    ${plans && html`<${Dialog} title="Erase from ${client.scope}?" onClose=${() => setPlans(null)}>
      <p>This cannot be undone. <button type="button" onClick=${() => setPlans(null)}>Cancel</button></p>
      ${plans.map(plan => html`<${Plan} plan=${plan} hasRival=${plans.length > 1} onErase=${() => erase(plan)} />`)}
    <//>`}`;
}

function Plan({ plan, hasRival, onErase }) {
  const { what, receipt, memories, trimmed } = plan;
  const unquoted = receipt.count - memories.length;
  let label = "Erase for good";
  if (hasRival) label = what.only ? "Erase only this version" : "Erase every version";
  return html`<section class="plan">
    ${what.documents && html`<p>The document <bdi><b>${what.documents[0]}</b></bdi>, with all that was drawn from it. Its file stays.</p>`}
    ${hasRival && html`<h3>${what.only ? "Only this version" : "Every version"}</h3>`}
    <${Quotes} memories=${memories} />
    ${unquoted > 0 && html`<p>and ${plural(unquoted, "more memory", "more memories")}</p>`}
    ${trimmed.length > 0 && html`<p>This stays, but loses the struck words that it replaced:</p><${Quotes} memories=${trimmed} />`}
    <${Action} look="danger" run=${onErase}>${label}<//>
  </section>`;
}
