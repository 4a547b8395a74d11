// Notes, requests, grants and trail entries, each with what a person can do about it.
import { get, post, session } from "./api.js";
import { announce, badge, button, dialog, el, field, select, time } from "./elements.js";

const HANDLE = /(\[[a-z][a-z0-9_]{0,31}:[a-z0-9]{13}\])/;
const LEVELS = ["warn", "verify_first", "block"];

const card = (id, ...children) => el("article.card", { tabindex: -1, "data-id": id }, children);
const facts = (...parts) => el("p.line.small.faint", {}, parts.filter(Boolean).map((part) => el("span", {}, part)));
const isEmpty = (value) => value == null || value.length === 0;

/** Text whose handles are buttons that reveal them. */
export function withHandles(text) {
  return text.split(HANDLE).map((part, place) => (place % 2 ? button(part, () => reveal(part), "handle") : part));
}

async function reveal(handle) {
  const warning = el("p", {}, `The trail will record that ${handle} was revealed.`);
  const revealed = await dialog("Reveal this?", warning, "Reveal", () => post("reveal", { handle }));
  if (revealed) await dialog("Revealed", el("pre", {}, revealed.text));
}

function pairs(entries) {
  const shown = (value) => withHandles(typeof value === "string" ? value : JSON.stringify(value, null, 2));
  const rows = entries.map(([name, value]) => [el("dt", {}, name), el("dd", {}, shown(value))]);
  return rows.length > 0 && el("dl", {}, rows);
}

/** The fields that say something, with lists of words run together. */
export function filled(record) {
  const entries = Object.entries(record).filter(([, value]) => !isEmpty(value));
  return pairs(entries.map(([name, value]) => [name, Array.isArray(value) ? value.join(", ") : value]));
}

export function reasons(list) {
  const item = (one) => el("li", {}, withHandles(one.message), " ", el("code.faint", {}, one.code));
  return !isEmpty(list) && el("ul", {}, list.map(item));
}

/** Takes a card away, or puts another in its place. The keyboard moves to a card, never to a button. */
function settle(old, news, replacement) {
  const next = replacement ?? old.nextElementSibling ?? old.previousElementSibling ?? old.closest("main");
  const list = old.parentElement;
  old.replaceWith(...(replacement ? [replacement] : []));
  next?.focus();
  list?.dispatchEvent(new Event("settled", { bubbles: true }));
  announce(news);
}

export function requestCard(request) {
  const { id, kind, verdict, operation } = request;
  const send = () => post("approve", { id });
  const warning = el("p", {}, "A rule forbids this call. Approving lets exactly this call run, once.");
  const approve = async () => {
    const approved = await (verdict === "block" ? dialog("Override the rule?", warning, "Override", send) : send());
    if (approved) settle(element, `Approved. Exactly this ${kind} goes through once, within an hour.`);
  };
  const deny = async () => {
    await post("deny", { id });
    settle(element, "Denied.");
  };
  const who = request.agent ?? "An agent";
  const title = kind === "call" ? `${who} asks to call ${request.tool}` : "A recall asks to see what is withheld";
  const reaches = !isEmpty(operation.recipients) && `reaches ${operation.recipients.join(", ")}`;
  const element = card(
    id,
    el("h3.line", {}, el("span", {}, title), badge(verdict)),
    kind === "call" ? pairs(Object.entries(request.arguments)) : filled(request.arguments),
    reasons(request.reasons),
    facts(operation.action_type, reaches, time(request.created_at), el("code", {}, id)),
    el("div.actions", {},
      verdict === "block" ? button("Override…", approve, "danger") : button("Approve", approve, "primary"),
      button("Deny", deny)),
  );
  return element;
}

const kindsOf = (note) => [...new Set(note.findings.map((finding) => finding.kind))];
const isOwn = (note) => JSON.stringify(note.namespace) === JSON.stringify(session.me.namespace);

export function noteSummary(note) {
  const marks = [
    note.status !== "active" && badge(note.status),
    note.level && el(`span.badge.${note.level}`, {}, `rule: ${note.level}`),
    !note.confirmed && badge("unconfirmed"),
    ...kindsOf(note).filter((kind) => kind !== "rule").map((kind) => el("span.badge", {}, kind)),
  ];
  const home = !isOwn(note) && `inherited from ${note.namespace.join("/")}`;
  return [
    el("p.text", {}, withHandles(note.text)),
    facts(...marks, `from ${note.source}`, home, time(note.at), el("code", {}, note.id)),
  ];
}

/** `belongs` says whether the note, once changed, still has a place in its list. */
export function noteCard(note, belongs = () => true) {
  const { id } = note;
  const changed = (after, news) => after && settle(element, news, belongs(after) ? noteCard(after, belongs) : null);
  const confirm = (news) => async () => changed(await relabel(note, { confirm: true }), news);
  const retract = async () => {
    const warning = el("p", {}, "It will no longer be recalled or applied. Its history stays.");
    changed(await dialog("Retract this note?", warning, "Retract", () => post("retract", { id })), "Retracted.");
  };
  const erase = async () => {
    const warning = el("p", {}, "The note and its history are erased. This cannot be undone.");
    if (await dialog("Erase this note?", warning, "Erase", () => post("forget", { id }))) settle(element, "Erased.");
  };
  const isHeld = note.status === "quarantined";
  const isActive = ["active", "outdated"].includes(note.status);
  const changes = isOwn(note) && [
    isHeld && button("Release", confirm("Released. It can now be recalled.")),
    isActive && !note.confirmed && button("Confirm", confirm("Confirmed."), "primary"),
    button("Correct…", async () => changed(await correct(note), "Corrected.")),
    isActive && button("Retract…", retract),
    button(isHeld ? "Discard…" : "Erase…", erase, "danger"),
  ];
  const links = isHeld && filled({ supersedes: note.supersedes, contradicts: note.contradicts, ...labelsOf(note) });
  const actions = el("div.actions", {}, changes, button("Details", () => details(note)));
  const element = card(id, noteSummary(note), links, actions);
  return element;
}

function labelsOf({ labels, metadata }) {
  return Object.fromEntries(Object.entries({ labels, metadata }).filter(([, value]) => Object.keys(value).length));
}

async function relabel(note, correction) {
  const now = await get("note", { id: note.id });
  if (now.written_at !== note.written_at) throw new Error("This note was rewritten since it was shown. Refresh first.");
  return post("relabel", { id: note.id, ...correction });
}

async function correct(note) {
  const kinds = (await get("kinds")).map((kind) => kind.name);
  const box = (value) => el("label.check", {}, el("input", { type: "checkbox", name: "clear", value }), `Not ${value}`);
  const alarms = el("legend", {}, "False alarms. What was withheld as such is then shown to every reader.");
  const content = [
    el("p.text.faint", {}, note.text),
    !isEmpty(note.findings) && el("fieldset", {}, alarms, kindsOf(note).map(box)),
    field("Withhold as", select("mark", [["", "no change"], ...kinds])),
    field("Words to withhold (empty for the whole note)", el("input", { name: "span", autocomplete: "off" })),
    field("Make it a rule", select("level", [["", "no change"], ...LEVELS])),
  ];
  return dialog("Correct this note", content, "Save", (data) => {
    const [mark, span, level] = ["mark", "span", "level"].map((name) => data.get(name) || null);
    return relabel(note, { clear: data.getAll("clear"), mark, span, level });
  });
}

async function details(note) {
  const events = await get("history", { id: note.id });
  const { thread, project, valid_until, supersedes, contradicts } = note;
  const step = (event) => el("div.card.entry", {},
    el("p.text", {}, withHandles(event.text)),
    facts(`${event.kind} by ${event.by ?? event.source}`, time(event.written_at)));
  const fields = filled({ id: note.id, thread, project, valid_until, supersedes, contradicts, ...labelsOf(note) });
  await dialog("Details and history", [fields, events.map(step)]);
}

export function grantCard({ id, decision, created_at, used, period, ...terms }) {
  const revoke = async () => {
    const warning = el("p", {}, `The calls that fit it will no longer be ${decision}ed by it.`);
    const revoked = await dialog("Revoke this grant?", warning, "Revoke", () => post("revoke", { id }));
    if (revoked) settle(element, "Revoked.");
  };
  const element = card(
    id,
    filled({ ...terms, period: period && `${Number((period / 3600).toPrecision(4))} hours` }) || el("p", {}, "Every call"),
    facts(badge(decision), used > 0 && `uses so far: ${used}`, time(created_at), el("code", {}, id)),
    el("div.actions", {}, button("Revoke…", revoke, "danger")),
  );
  return element;
}

export function entryCard({ id, at, event, subject, actor, outcome, detail }) {
  const { reasons: why, call, ...rest } = detail;
  const more = [reasons(why), filled(rest)].filter(Boolean);
  const line = [
    el("strong", {}, event), " ", subject && el("code", {}, subject), " ", outcome && badge(outcome), " ",
    el("span.small.faint", {}, actor && `by ${actor}, `, time(at)),
  ];
  const body = more.length ? el("details", {}, el("summary", {}, line), more) : el("p", {}, line);
  const element = card(id, body);
  element.classList.add("entry");
  return element;
}
