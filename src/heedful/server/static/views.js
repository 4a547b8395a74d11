// The page's sections. Each gives the elements to show.
import { get, parse, post } from "./api.js";
import { entryCard, filled, grantCard, noteCard, noteSummary, reasons, requestCard } from "./cards.js";
import { badge, button, el, field, form, select } from "./elements.js";

const PAGE = 50;
const STATUSES = ["active", "quarantined", "superseded", "retracted", "expired", "all"];
const EVENTS = ["authorize", "recall", "approve", "deny", "reveal", "written", "updated", "relabelled", "retracted",
  "forgotten", "grant", "revoke", "token_added", "token_revoked"];

/** A list of cards. With `paged`, `load` takes the last id so far, and a button asks for more. */
async function list(load, toCard, nothing, paged = true) {
  const cards = el("div");
  const empty = el("p.faint", {}, nothing);
  const update = () => { empty.hidden = cards.childElementCount > 0 || !more.hidden; };
  const extend = async () => {
    const found = await load(cards.lastElementChild?.dataset.id);
    const added = found.map((one) => toCard(one));
    cards.append(...added);
    more.hidden = !paged || found.length < PAGE;
    update();
    return added[0] ?? cards.lastElementChild;
  };
  const more = button("Show more", async () => (await extend())?.focus());
  cards.addEventListener("settled", update);
  await extend();
  return el("div", {}, cards, empty, more);
}

function noteList(filters, nothing) {
  const belongs = (note) =>
    [note.status, "all"].includes(filters.status ?? "active")
    && (!filters.kind || note.findings.some((finding) => finding.kind === filters.kind))
    && (filters.confirmed ?? note.confirmed) === note.confirmed;
  return list((after) => get("notes", { ...filters, after, limit: PAGE }), (note) => noteCard(note, belongs), nothing);
}

const section = (title, ...content) => el("section", { "aria-label": title }, el("h2", {}, title), content);

async function filtered(title, controls, load) {
  const results = el("div", {}, await load({}));
  const show = async (data) => results.replaceChildren(await load(Object.fromEntries(data)));
  return section(title, form("form.filters", show, controls, el("button", {}, "Show")), results);
}

async function waiting() {
  const [requests, held, unconfirmed] = await Promise.all([
    list(() => get("pending"), requestCard, "No call or recall waits for approval.", false),
    noteList({ status: "quarantined", inherited: false }, "No note is in quarantine."),
    noteList({ kind: "rule", confirmed: false, inherited: false }, "No agent has proposed a rule."),
  ]);
  return [section("Requests", requests), section("Quarantined notes", held), section("Proposed rules", unconfirmed)];
}

async function notes() {
  const kinds = (await get("kinds")).map((kind) => kind.name);
  const controls = [
    field("Words or id", el("input", { name: "contains", type: "search", autocomplete: "off" })),
    field("Status", select("status", STATUSES)),
    field("Kind", select("kind", [["", "any"], ...kinds, "unsettled", "rule"])),
  ];
  return filtered("Notes", controls, (filters) => noteList(filters, "No note fits."));
}

async function rules() {
  return section("Rules", await noteList({ kind: "rule" }, "No rule is in force."));
}

async function grants() {
  return section("Grants", await list(() => get("grants"), grantCard, "No grant is live.", false));
}

function trail() {
  const controls = [
    field("Event", select("event", [["", "any"], ...EVENTS])),
    field("Id or tool", el("input", { name: "subject", type: "search", autocomplete: "off" })),
  ];
  const load = (filters) => (before) => get("log", { ...filters, before, limit: PAGE });
  return filtered("Trail", controls, (filters) => list(load(filters), entryCard, "No entry fits."));
}

function trial(title, controls, action, ask) {
  const result = el("div", { "aria-live": "polite" });
  const submit = async (data) => {
    result.replaceChildren();
    result.append(el("div.card", {}, await ask(Object.fromEntries(data))));
  };
  return section(title, form("form", submit, controls, el("button.primary", {}, action)), result);
}

async function tryRecall({ query }) {
  const recall = await post("recall", { query, dry_run: true });
  const group = (title, found) =>
    found.length > 0 && [el("h3", {}, title), found.map((note) => el("div.card", {}, noteSummary(note)))];
  return [
    el("h3.line", {}, "Action", badge(recall.action)),
    reasons(recall.reasons),
    group("Rules that apply", recall.rules),
    group("Evidence", recall.evidence),
    el("details", {}, el("summary", {}, "What the model is given"), el("pre", {}, recall.context)),
  ];
}

async function tryCall({ tool, agent, given }) {
  let parsed;
  try {
    parsed = parse(given.trim() || "{}");
  } catch {
    throw new Error('The arguments must be a JSON object, such as {"amount": 40}.');
  }
  const decision = await post("authorize", { tool, agent: agent || null, arguments: parsed, dry_run: true });
  return [el("h3.line", {}, "Verdict", badge(decision.verdict)), reasons(decision.reasons), filled(decision.operation)];
}

function tryOut() {
  const code = { autocapitalize: "off", autocomplete: "off", spellcheck: false };
  const question = field("Question or task", el("input", { name: "query", required: "", autocomplete: "off" }));
  const call = [
    field("Tool", el("input", { name: "tool", required: "", ...code })),
    field("Arguments, as JSON", el("textarea", { name: "given", rows: 3, ...code })),
    field("Agent", el("input", { name: "agent", ...code })),
  ];
  return [
    el("p.faint", {}, "These are dry runs, with your token's clearance. They spend nothing and leave no request."),
    trial("Try a recall", question, "Recall", tryRecall),
    trial("Try a tool call", call, "Decide", tryCall),
  ];
}

export const VIEWS = new Map(Object.entries({ waiting, notes, rules, grants, trail, try: tryOut }));
