// Calls to the server. Each rejects with the server's own message.

async function request(url, options) {
  const reply = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer. Is kgflow serve still running?");
  });
  if (reply.ok) return reply;
  const said = await reply.json().catch(() => ({ error: `The server answers: ${reply.statusText}.` }));
  throw new Error(said.error);
}

const send = (url, body, headers) => request(url, { method: "POST", body, headers });

export const get = async (path, parameters = {}) =>
  (await request(`api/${path}?${new URLSearchParams(parameters)}`)).json();

export const post = async (path, value) =>
  (await send(`api/${path}`, JSON.stringify(value), { "Content-Type": "application/json" })).json();

export const sparql = (query) =>
  send("sparql", query, {
    "Content-Type": "application/sparql-query",
    Accept: "application/sparql-results+json, text/turtle",
  });
