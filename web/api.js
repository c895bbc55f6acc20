// The daemon's routes. Addresses are relative, so the dashboard works below any prefix.

export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** The key in a comment's link, which opens one PR without a token. */
export const linkKey = new URLSearchParams(location.search).get("key");

export function address(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? "") !== "");
  const query = new URLSearchParams(given).toString().replaceAll("%2F", "/").replaceAll("+", "%20");
  return query ? `${path}?${query}` : path;
}

function unanswered() {
  throw new Problem(503, "the daemon does not answer");
}

export async function call(path, parameters, { token = localStorage.getItem("token"), ...options } = {}) {
  // Without this header a refusal offers a Basic login, and the browser waits for one.
  const headers = { "X-Requested-With": "fetch" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(address(`v1/${path}`, { ...parameters, key: linkKey }), {
    headers,
    cache: "no-store",
    ...options,
  }).catch(unanswered);
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Problem(response.status, problem.detail ?? `the daemon answered with status ${response.status}`);
}

export async function get(path, parameters) {
  return (await call(path, parameters)).json().catch(unanswered);
}

export async function post(path, body) {
  return (await call(path, {}, { method: "POST", body: JSON.stringify(body) })).json().catch(unanswered);
}

/** Null for what does not exist. */
export async function find(path, parameters) {
  try {
    return await get(path, parameters);
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}
