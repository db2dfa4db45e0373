// Requests to the server.

async function send(token, method, path, parameters, body) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  let response;
  try {
    response = await fetch(`v1/${path}?${query}`, {
      method,
      headers: { Authorization: `Bearer ${encodeURIComponent(token)}`, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    });
  } catch {
    throw new Error("The server does not answer. Is memstone serve still running?");
  }
  // A proxy in front of the server may answer with anything.
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  const message = reply?.error ?? `The server answered with status ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

// connect returns a client that is bound to one scope. A view gets its data and acts through
// the same client, so an action cannot land in another scope than the data came from.
export function connect(token, scope, onRefused = () => {}) {
  const call = async (method, path, parameters, body) => {
    try {
      return await send(token, method, path, { scope, ...parameters }, body);
    } catch (error) {
      if (error.status === 401) onRefused();
      throw error;
    }
  };
  return {
    scope,
    get: (path, parameters) => call("GET", path, parameters),
    post: (path, body, parameters) => call("POST", path, parameters, body),
    put: (path, body) => call("PUT", path, {}, body),
  };
}

export const memoryPath = id => `memories/${encodeURIComponent(id)}`;

// getAll returns those of some memories that still exist.
export async function getAll(client, ids) {
  const found = [];
  for (const id of ids) {
    try {
      found.push(await client.get(memoryPath(id)));
    } catch (error) {
      if (error.status !== 404) throw error;
    }
  }
  return found;
}
