// A note's card, and the dialogs that correct it.
import { get, post, reaches } from "./api.js";
import { badge, button, checkbox, dialog, el, field, select, time } from "./elements.js";
import { HANDLE, LEVELS, card, facts, filled, home, isEmpty, settle, withHandles } from "./parts.js";

const LEAD = 32;
const kindsOf = (note) => [...new Set(note.findings.map((finding) => finding.kind))];

export function noteSummary(note) {
  const marks = [
    note.status !== "active" && badge(note.status),
    note.level && el(`span.badge.${note.level}`, {}, `rule: ${note.level}`),
    !note.confirmed && badge("unconfirmed"),
    ...kindsOf(note).filter((kind) => kind !== "rule").map((kind) => el("span.badge", {}, kind)),
  ];
  const where = reaches(note.namespace) ? home(note.namespace) : `inherited from ${note.namespace.join("/")}`;
  return [
    el("p.text", {}, withHandles(note.text, note.namespace)),
    facts(...marks, where, `from ${note.source}`, time(note.at), el("code", {}, note.id)),
  ];
}

function whyHeld(note) {
  const secret = "it holds something sensitive, and no label says how to treat that";
  const order = "it comes from outside, and reads as an order or an approval for the agent";
  let why = isEmpty(note.handles) ? order : `${order}, or ${secret}`;
  if (note.source !== "external") why = secret;
  else if (note.level) why = "it comes from outside, and reads as a rule";
  const effect = note.level
    ? el("strong", {}, `Releasing it puts a rule in force, at the level ${note.level}.`)
    : "Releasing it lets agents recall it.";
  return el("p.small", {}, `Held because ${why}. `, effect);
}

/** `changed` is given the note as it has become, or null, and what to announce. */
export function noteActions(note, changed) {
  const { id, namespace } = note;
  const confirm = (news) => async () => changed(await relabel(note, { confirm: true }), news);
  const retract = async () => {
    const warning = el("p", {}, "It will no longer be recalled or applied. Its history stays.");
    const after = await dialog("Retract this note?", warning, "Retract", () => post("retract", { id }, namespace));
    if (after) await changed(after, "Retracted.");
  };
  const erase = async () => {
    const warning = el("p", {}, "The note and its history are erased. This cannot be undone.");
    const erased = await dialog("Erase this note?", warning, "Erase", () => post("forget", { id }, namespace));
    if (erased) await changed(null, "Erased.");
  };
  const mend = async () => {
    const after = await correct(note);
    if (after) await changed(after, "Corrected.");
  };
  const isHeld = note.status === "quarantined";
  const isActive = note.status === "active";
  const released = note.level ? "Released. It is now a rule in force." : "Released. It can now be recalled.";
  const changes = reaches(namespace) && [
    isHeld && button("Release", confirm(released)),
    isActive && !note.confirmed && button("Confirm", confirm("Confirmed."), "primary"),
    button("Correct…", mend),
    isActive && button("Retract…", retract),
    button(isHeld ? "Discard…" : "Erase…", erase, "danger"),
  ];
  return [changes, button("Details", () => details(note))];
}

/** `belongs` says whether the note, once changed, still has a place in its list. */
export function noteCard(note, belongs = () => true) {
  const changed = (after, news) => settle(element, news, after && belongs(after) ? noteCard(after, belongs) : null);
  const { supersedes, contradicts } = note;
  const held = note.status === "quarantined"
    && [whyHeld(note), filled({ supersedes, contradicts, ...labelsOf(note) }, note.namespace)];
  const element = card(note.id, noteSummary(note), held, el("div.actions", {}, noteActions(note, changed)));
  return element;
}

function labelsOf({ labels, metadata }) {
  return Object.fromEntries(Object.entries({ labels, metadata }).filter(([, value]) => Object.keys(value).length));
}

async function relabel(note, correction) {
  const now = await get("note", { id: note.id }, note.namespace);
  if (now.written_at !== note.written_at) throw new Error("This note was rewritten since it was shown. Refresh first.");
  return post("relabel", { id: note.id, ...correction }, note.namespace);
}

/** A box for each span in the text, and one for each kind that those do not account for. */
function falseAlarms(note) {
  const kindOf = (handle) => handle.slice(1, handle.indexOf(":"));
  const inText = note.handles.filter((handle) => note.text.includes(handle));
  const elsewhere = note.handles.filter((handle) => !inText.includes(handle)).map(kindOf);
  const whole = [...kindsOf(note).filter((kind) => !inText.map(kindOf).includes(kind)), ...elsewhere];
  const span = (handle) => {
    const lead = note.text.split(handle)[0].split(HANDLE).at(-1);
    const quoted = el("span.faint", {}, `${lead.length > LEAD ? "…" : ""}${lead.slice(-LEAD)}${handle}`);
    return checkbox("clear", handle, `Not ${kindOf(handle)}: `, quoted);
  };
  const kind = (name) => checkbox("clear", name, name === "rule" ? "Not a rule" : `Nothing in this note is ${name}`);
  return [...inText.map(span), ...[...new Set(whole)].map(kind)];
}

async function correct(note) {
  const kinds = (await get("kinds")).map((kind) => kind.name);
  const boxes = falseAlarms(note);
  const legend = el("legend", {}, "False alarms. What you tick is then shown to every reader.");
  const content = [
    el("p.text.faint", {}, note.text),
    !isEmpty(boxes) && el("fieldset", {}, legend, boxes),
    field("Withhold as", select("mark", [["", "no change"], ...kinds])),
    field("Words to withhold (empty for the whole note)", el("input", { name: "span", autocomplete: "off" })),
    field("Make it a rule", select("level", [["", "no change"], ...LEVELS])),
  ];
  return dialog("Correct this note", content, "Save", (data) => {
    const [mark, span, level] = ["mark", "span", "level"].map((name) => data.get(name).trim() || null);
    const clear = data.getAll("clear");
    if (span && !mark) throw new Error("Say what those words are: choose a kind under “Withhold as”.");
    if (isEmpty(clear) && !mark && !level) {
      throw new Error("Nothing to correct yet. Tick a false alarm, choose what to withhold, or make it a rule.");
    }
    return relabel(note, { clear, mark, span, level });
  });
}

async function details(note) {
  const { id, thread, project, valid_until, supersedes, contradicts, namespace } = note;
  const events = await get("history", { id }, namespace);
  const step = (event) => el("div.card.entry", {},
    el("p.text", {}, withHandles(event.text, namespace)),
    facts(`${event.kind} by ${event.by ?? event.source}`, time(event.written_at)));
  const fields = filled({ id, thread, project, valid_until, supersedes, contradicts, ...labelsOf(note) }, namespace);
  await dialog("Details and history", [fields, events.map(step)]);
}
