// The page's sections. Each takes the filters in its address, and gives the elements to show.
import { get, parse, post, session } from "./api.js";
import { entryCard, grantCard, requestCard, ruleCard } from "./cards.js";
import { CODE, badge, button, counted, el, field, fill, form, select } from "./elements.js";
import { mendButton } from "./mend.js";
import { noteCard, noteSummary } from "./notes.js";
import { filled, reasons } from "./parts.js";

const PAGE = 50;
const STATUSES = ["active", "quarantined", "superseded", "retracted", "expired", "all"];
const EVENTS = ["authorize", "recall", "approve", "deny", "withdraw", "webhook_failed", "reveal", "written", "updated",
  "relabelled", "retracted", "forgotten", "trigger_added", "trigger_removed", "exemption_added", "exemption_removed",
  "grant", "revoke", "token_added", "token_revoked"];

/** What was typed and found in Try. It may hold a secret, so it is kept out of the address and of storage. */
export const tried = new Map();

/** A list of cards. With `paged`, `load` takes the last item and the number shown, and a button asks for more. */
async function list(load, toCard, nothing, paged = true) {
  const cards = el("div");
  const empty = el("p.faint", {}, nothing);
  const update = () => { empty.hidden = cards.childElementCount > 0 || !more.hidden; };
  let last;
  const extend = async () => {
    const found = await load(last, cards.childElementCount);
    const added = found.map((one) => toCard(one));
    last = found.at(-1) ?? last;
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

const section = (title, ...content) => el("section", { "aria-label": title }, el("h2", {}, title), content);
const search = (label, name) => field(label, el("input", { name, type: "search", maxlength: 200, ...CODE }));
const reach = () => ({ nested: session.me.nested || null });
const insideField = () => session.me.nested && search(`Inside ${session.me.namespace.join("/")}`, "inside");

/** The namespace that a filter names by its path under the token's own. A name with a slash takes a list in JSON. */
function namespaceOf({ inside }) {
  if (!inside?.trim()) return session.me.namespace;
  const names = /^\[".*"\]$/.test(inside) ? JSON.parse(inside) : inside.trim().split("/").filter(Boolean);
  return [...session.me.namespace, ...names];
}

function insideOf(namespace) {
  const names = namespace.slice(session.me.namespace.length);
  return names.some((name) => /[/[\s]/.test(name)) ? JSON.stringify(names) : names.join("/");
}

/** A form of filters, and what `load` gives for them. */
async function filtered(controls, given, load) {
  const results = el("div");
  const show = async (data) => {
    const filters = [...data].filter(([, value]) => value.trim());
    results.replaceChildren(el("div", {}, await load(Object.fromEntries(filters))));
    if (results.isConnected) dispatchEvent(new CustomEvent("filtered", { detail: new URLSearchParams(filters) }));
  };
  const element = form("form.filters", show, controls, el("button", {}, "Show"));
  fill(element, given);
  results.append(el("div", {}, await load(given).catch((error) => el("p.error", { role: "alert" }, error.message))));
  return [element, results];
}

function noteList({ inside, words, ...narrowed }, nothing) {
  const filters = { ...narrowed, contains: words };
  const belongs = (note) =>
    [note.status, "all"].includes(filters.status ?? "active")
    && (!filters.kind || note.findings.some((finding) => finding.kind === filters.kind))
    && (filters.confirmed ?? note.confirmed) === note.confirmed;
  const load = (_, offset) => get("notes", { ...filters, ...reach(), offset, limit: PAGE }, namespaceOf({ inside }));
  return list(load, (note) => noteCard(note, belongs), nothing);
}

const askRequests = (route, { words, kind, inside }, more) =>
  get(route, { contains: words, kind, ...reach(), ...more }, namespaceOf({ inside }));
const total = (counts) => counts.reduce((sum, one) => sum + one.count, 0);

/** How many requests fit the filters. The page compares this with what it has accounted for. */
export const countWaiting = async (filters) => total(await askRequests("count_pending", filters));

async function requestList(filters) {
  const isNarrowed = Object.keys(filters).length > 0;
  const nothing = isNarrowed ? "No request fits. It may have been answered." : "No call or recall waits for approval.";
  const load = (last) => askRequests("pending", filters, { after: last?.place, limit: PAGE });
  const [counts, cards] = await Promise.all([askRequests("count_pending", filters), list(load, requestCard, nothing)]);
  const count = el("p.faint", { "data-waiting": total(counts) });
  const say = (left) => {
    count.dataset.waiting = left;
    count.textContent = left ? `${counted(left, "request")}, the oldest first.` : "";
  };
  cards.addEventListener("settled", () => say(count.dataset.waiting - 1));
  say(total(counts));
  return [count, cards];
}

async function waiting(given) {
  const counts = session.me.nested ? await get("count_pending", reach()) : [];
  const option = ({ namespace, count }) => [insideOf(namespace), `${namespace.join("/")} (${count})`];
  const inner = new Map(counts.map(option));
  if (given.inside && !inner.has(given.inside)) inner.set(given.inside, given.inside);
  inner.delete("");
  const controls = [
    search("Words, tool or agent", "words"),
    field("Asks for", select("kind", [["", "anything"], ["call", "a call"], ["recall", "a recall"]])),
    session.me.nested && field("Namespace", select("inside", [["", `all (${total(counts)})`], ...inner])),
  ];
  return filtered(controls, given, async (filters) => {
    const own = { words: filters.words, inside: filters.inside, inherited: false };
    const such = own.words ? "such " : "";
    const [requests, held, unconfirmed] = await Promise.all([
      requestList(filters),
      noteList({ ...own, status: "quarantined" }, `No ${such}note is in quarantine.`),
      noteList({ ...own, kind: "rule", confirmed: false }, `No agent has proposed ${such}a rule.`),
    ]);
    return [section("Requests", requests), section("Quarantined notes", held), section("Proposed rules", unconfirmed)];
  });
}

async function notes(given) {
  const kinds = (await get("kinds")).map((kind) => kind.name);
  const controls = [
    search("Words or id", "words"),
    field("Status", select("status", STATUSES)),
    field("Kind", select("kind", [["", "any"], ...kinds, "unsettled", "rule"])),
    insideField(),
  ];
  return section("Notes", await filtered(controls, given, (filters) => noteList(filters, "No note fits.")));
}

async function rules(given) {
  const controls = [search("Words, id or file", "words"), insideField()];
  return section("Rules", await filtered(controls, given, async (filters) => {
    const namespace = namespaceOf(filters);
    const [all, stops] = await Promise.all([get("rules", {}, namespace), get("stopped", reach(), namespace)]);
    const stopped = new Map(stops.map((one) => [one.rule_id, one]));
    const words = (filters.words ?? "").toLowerCase().split(/\s+/);
    const said = ({ note, source }) => `${note.text} ${note.id} ${source ?? ""}`.toLowerCase();
    const found = all.filter((rule) => words.every((word) => said(rule).includes(word)));
    const nothing = filters.words ? "No rule fits." : "No rule is in force.";
    return list(() => found, (rule) => ruleCard(rule, stopped), nothing, false);
  }));
}

async function grants(given) {
  const load = (filters) => {
    const namespace = namespaceOf(filters);
    return list(() => get("grants", {}, namespace), (grant) => grantCard(grant, namespace), "No grant is live.", false);
  };
  return section("Grants", await (session.me.nested ? filtered(insideField(), given, load) : load({})));
}

async function trail(given) {
  const controls = [
    search("Id, tool or agent", "about"),
    field("Event", select("event", [["", "any"], ...EVENTS])),
    field("Verdict", select("outcome", [["", "any"], "allow", "verify_first", "block"])),
    insideField(),
  ];
  const load = ({ inside, ...filters }) => (last) =>
    get("log", { ...filters, ...reach(), before: last?.id, limit: PAGE }, namespaceOf({ inside }));
  const entries = (filters) => list(load(filters), entryCard, "No entry fits.");
  return section("Trail", await filtered(controls, given, entries));
}

function trial(title, controls, action, ask) {
  const result = el("div", { "aria-live": "polite" });
  const submit = async (data) => {
    result.replaceChildren();
    const asked = Object.fromEntries(data);
    result.append(el("div.card", {}, await ask(asked, namespaceOf(asked))));
  };
  const fields = form("form", submit, controls, insideField(), el("button.primary", {}, action));
  if (!tried.has(title)) tried.set(title, section(title, fields, result));
  return tried.get(title);
}

async function tryRecall({ query }, namespace) {
  const recall = await post("recall", { query, dry_run: true }, namespace);
  const group = (title, found) =>
    found.length > 0 && [el("h3", {}, title), found.map((note) => el("div.card", {}, noteSummary(note)))];
  return [
    el("h3.line", {}, "Action", badge(recall.action)),
    reasons(recall.reasons, namespace),
    group("Rules that apply", recall.rules),
    group("Evidence", recall.evidence),
    el("details", {}, el("summary", {}, "What the model is given"), el("pre", {}, recall.context)),
  ];
}

async function tryCall({ tool, agent, given }, namespace) {
  let parsed;
  try {
    parsed = parse(given.trim() || "{}");
  } catch {
    parsed = null;
  }
  if (typeof parsed !== "object" || parsed === null || Array.isArray(parsed)) {
    throw new Error('The arguments must be a JSON object, such as {"amount": 40}.');
  }
  const call = { tool, agent: agent || null, arguments: parsed };
  const decision = await post("authorize", { ...call, dry_run: true }, namespace);
  return [
    el("h3.line", {}, "Verdict", badge(decision.verdict)),
    reasons(decision.reasons, namespace),
    filled(decision.operation, namespace),
    el("div.actions", {}, mendButton(decision.reasons, call, namespace)),
  ];
}

function tryOut() {
  const question = field("Question or task", el("input", { name: "query", required: "", autocomplete: "off" }));
  const call = [
    field("Tool", el("input", { name: "tool", required: "", ...CODE })),
    field("Arguments, as JSON", el("textarea", { name: "given", rows: 3, ...CODE })),
    field("Agent", el("input", { name: "agent", ...CODE })),
  ];
  return [
    el("p.faint", {}, "These are dry runs, with your token's clearance. They spend nothing and leave no request."),
    trial("Try a recall", question, "Recall", tryRecall),
    trial("Try a tool call", call, "Decide", tryCall),
  ];
}

export const VIEWS = new Map(Object.entries({ waiting, notes, rules, grants, trail, try: tryOut }));
