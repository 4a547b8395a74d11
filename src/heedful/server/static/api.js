// The token lives in this tab's sessionStorage, never in a cookie, so no other site's request carries it.
const KEY = "heedful-token";

export const session = {
  me: null,
  get token() { return sessionStorage.getItem(KEY); },
  start(token) { sessionStorage.setItem(KEY, token); },
  end() { sessionStorage.removeItem(KEY); this.me = null; },
};

export function get(route, filters = {}) {
  const given = Object.entries(filters).filter(([, value]) => value !== "" && value != null);
  return send(`${route}?${new URLSearchParams(given)}`, "GET");
}

export function post(route, body) {
  return send(route, "POST", JSON.stringify(body));
}

async function send(route, method, body) {
  const headers = { Authorization: `Bearer ${session.token}`, "Content-Type": "application/json" };
  const response = await fetch(`v1/${route}`, { method, headers, body }).catch(() => {
    throw new Error("The server cannot be reached. Check that it is running, then try again.");
  });
  const result = await response.text().then(parse).catch(() => undefined);
  if (response.ok && result !== undefined) return result;
  const message = result?.message ?? `The server answered ${response.status}, and not with JSON.`;
  if (response.status === 401 && session.me) dispatchEvent(new CustomEvent("refused", { detail: message }));
  throw new Error(message);
}

// A long number, such as an account's, must be shown as it was sent, and not rounded.
export function parse(text) {
  const isRounded = (value) => Number.isInteger(value) && !Number.isSafeInteger(value);
  return JSON.parse(text, (_, value, context) =>
    isRounded(value) && JSON.rawJSON ? JSON.rawJSON(context.source) : value);
}
