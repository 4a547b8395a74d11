// The pieces that cards and dialogs share.
import { isOwn, post } from "./api.js";
import { announce, button, dialog, el } from "./elements.js";

export const HANDLE = /(\[[a-z][a-z0-9_]{0,31}:[a-z0-9]{13}\])/;
export const LEVELS = [
  ["warn", "warn: only advise"], ["verify_first", "verify_first: ask a person"], ["block", "block: forbid"],
];

export const card = (id, ...children) => el("article.card", { tabindex: -1, "data-id": id }, children);
export const facts = (...parts) =>
  el("p.line.small.faint", {}, parts.filter(Boolean).map((part) => el("span", {}, part)));
export const isEmpty = (value) => value == null || value.length === 0;
export const home = (namespace) => !isOwn(namespace) && el("span.badge.home", {}, namespace.join("/"));

/** Text whose handles are buttons that reveal them. */
export function withHandles(text, namespace) {
  const handle = (part) => button(part, () => reveal(part, namespace), "handle");
  return text.split(HANDLE).map((part, place) => (place % 2 ? handle(part) : part));
}

async function reveal(handle, namespace) {
  const warning = el("p", {}, `The trail will record that ${handle} was revealed.`);
  const revealed = await dialog("Reveal this?", warning, "Reveal", () => post("reveal", { handle }, namespace));
  if (revealed) await dialog("Revealed", el("pre", {}, revealed.text));
}

export function pairs(entries, namespace) {
  const shown = (value) => withHandles(typeof value === "string" ? value : JSON.stringify(value, null, 2), namespace);
  const rows = entries.map(([name, value]) => [el("dt", {}, name), el("dd", {}, shown(value))]);
  return rows.length > 0 && el("dl", {}, rows);
}

/** The fields that say something, with lists of words run together. */
export function filled(record, namespace) {
  const entries = Object.entries(record).filter(([, value]) => !isEmpty(value));
  return pairs(entries.map(([name, value]) => [name, Array.isArray(value) ? value.join(", ") : value]), namespace);
}

export function reasons(list, namespace) {
  const item = (one) => el("li", {}, withHandles(one.message, namespace), " ", el("code.faint", {}, one.code));
  return !isEmpty(list) && el("ul", {}, list.map(item));
}

/** Takes a card away, or puts another in its place. The keyboard moves to a card, never to a button. */
export function settle(old, news, replacement) {
  const next = replacement ?? old.nextElementSibling ?? old.previousElementSibling ?? old.closest("main");
  const list = old.parentElement;
  old.replaceWith(...(replacement ? [replacement] : []));
  next?.focus();
  list?.dispatchEvent(new Event("settled", { bubbles: true }));
  announce(news);
}
