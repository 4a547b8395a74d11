// The token lives in this tab's sessionStorage, never in a cookie, so no other site's request carries it.
const KEY = "heedful-token";

export const session = {
  me: null,
  get token() { return sessionStorage.getItem(KEY); },
  start(token) { sessionStorage.setItem(KEY, token); },
  end() { sessionStorage.removeItem(KEY); this.me = null; },
};

/** With a token made with --nested, `namespace` is the one to act in. */
export function get(route, filters = {}, namespace = null) {
  const given = Object.entries(filters).filter(([, value]) => value !== "" && value != null);
  return send(`${route}?${new URLSearchParams(given)}`, "GET", undefined, namespace);
}

export function post(route, body, namespace = null) {
  return send(route, "POST", JSON.stringify(body), namespace);
}

export const isOwn = (namespace) => JSON.stringify(namespace) === JSON.stringify(session.me.namespace);

/** Whether this token can change what is in a namespace. */
export function reaches(namespace) {
  return isOwn(session.me.nested ? namespace.slice(0, session.me.namespace.length) : namespace);
}

async function send(route, method, body, namespace) {
  const headers = { Authorization: `Bearer ${session.token}`, "Content-Type": "application/json" };
  if (namespace && reaches(namespace)) {
    const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
    headers["Heedful-Namespace"] = JSON.stringify(namespace).replace(/[^ -~]/g, escaped);
  }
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
