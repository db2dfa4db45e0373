import { confirmed, notify } from "./dom.js";

// What the whole page shares. refresh is set by app.js.
export const state = { scope: "", write: false, document: "", entity: "", selected: "", refresh: null };

export async function api(method, path, { body, ...parameters } = {}) {
  const query = new URLSearchParams(Object.entries({ scope: state.scope, ...parameters }).filter(([, value]) => value));
  const response = await fetch(`v1/${path}?${query}`, {
    method,
    headers: { Authorization: `Bearer ${sessionStorage.getItem("token")}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  });
  const reply = await response.json();
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

// erase asks first, with the number of memories that would go, and reports whether they went.
export async function erase(body) {
  const { count } = await api("POST", "erase", { body: { ...body, dry_run: true } });
  if (!(await confirmed(`This erases ${count} ${count === 1 ? "memory" : "memories"}, counting every version and all that was drawn from it. It cannot be undone.`))) return false;
  await api("POST", "erase", { body });
  notify("Erased.");
  return true;
}
