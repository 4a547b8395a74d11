// Requests, rules, grants and trail entries, each with what a person can do about it.
import { get, post, reaches } from "./api.js";
import { badge, button, counted, dialog, el, time } from "./elements.js";
import { mend, mendButton, termsOf } from "./mend.js";
import { noteActions, noteSummary } from "./notes.js";
import { card, facts, filled, home, isEmpty, pairs, reasons, settle, withHandles } from "./parts.js";

const HELD = {
  exact: ["exact", "Triggers or its strict terms decide."],
  partly_exact: ["exact in part", "Triggers decide some of it, and the rest is guessed."],
  guessed: ["guessed", "A small model compares it with each call, and can be wrong."],
  advice: ["advice only", "It stops no call."],
};

/** What a recall would be shown. Each text takes its id's place when it has come. */
function askedFor({ arguments: { query, notes }, namespace }) {
  const note = (id) => {
    const line = el("dd", {}, id);
    const show = ({ text }) => line.replaceChildren(el("span", {}, withHandles(text, namespace)));
    get("note", { id }, namespace).then(show, () => line.append(" (it could not be read)"));
    return [el("dt", {}, "would see"), line];
  };
  return el("dl", {}, el("dt", {}, "query"), el("dd", {}, withHandles(query, namespace)), notes.map(note));
}

export function requestCard(request) {
  const { id, kind, verdict, operation, namespace, tool, agent } = request;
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
  const title = `${agent ?? "An agent"} asks to ${kind === "call" ? `call ${tool}` : "see what is withheld"}`;
  const wasDenied = request.reasons.some((reason) => reason.code === "denied");
  const recipients = !isEmpty(operation.recipients) && `reaches ${operation.recipients.join(", ")}`;
  const element = card(
    id,
    el("h3.line", {},
      el("span", {}, title), badge(verdict), wasDenied && el("span.badge.block", {}, "denied before"), home(namespace)),
    kind === "call" ? pairs(Object.entries(request.arguments), namespace) : askedFor(request),
    reasons(request.reasons, namespace),
    facts(operation.action_type, recipients, time(request.created_at), el("code", {}, id)),
    el("div.actions", {},
      verdict === "block" ? button("Override…", approve, "danger") : button("Approve", approve, "primary"),
      button("Deny", deny),
      mendButton(request.reasons, { tool, agent, arguments: request.arguments }, namespace)),
  );
  return element;
}

/** `stopped` has, by a rule's id, the calls that it has stopped. */
export function ruleCard(rule, stopped) {
  const { id, namespace } = rule.note;
  const changed = async (_, news) => {
    const after = (await get("rules", {}, namespace)).findLast((one) => one.note.id === id);
    settle(element, news, after && ruleCard(after, stopped));
  };
  const mending = (label, choice) => reaches(namespace) && button(label, async () => {
    const news = await mend(rule, choice);
    if (news) await changed(null, news);
  });
  const trigger = (one) => el("li", {},
    el("span.line", {},
      el("span", {}, one.kind === "trigger" ? "Applies to " : "Exempts ", el("code.text", {}, termsOf(one))),
      one.level && badge(one.level), one.status !== "active" && badge(one.status),
      one.status !== "active" && mending("Accept…", `accept ${one.id}`), mending("Edit…", `edit ${one.id}`)));
  const lines = [
    ...rule.derived.map((words) => el("li", {}, "From its words: ", withHandles(words, namespace))),
    ...rule.triggers.map(trigger),
    ...rule.notices.map((words) => el("li.warn", {}, words)),
  ];
  const stops = stopped.get(id);
  const trail = `#trail?${new URLSearchParams({ about: id, event: "authorize" })}`;
  const [held, meaning] = HELD[rule.held];
  const element = card(
    id,
    noteSummary(rule.note),
    el("p", {}, el("strong", {}, `Held as ${held}. `), meaning,
      rule.source && [" From ", el("code", {}, rule.source), "."]),
    !isEmpty(lines) && el("ul.triggers", {}, lines),
    stops
      ? el("p", {}, "It has stopped ", el("a", { href: trail }, counted(stops.calls, "call")),
        ", last on ", time(stops.last_at), ".")
      : el("p.faint", {}, "The trail has no call that it stopped."),
    el("div.actions", {}, mending("Mend…", "exemption"), noteActions(rule.note, changed)),
  );
  return element;
}

export function grantCard({ id, decision, created_at, used, period, ...terms }, namespace) {
  const revoke = async () => {
    const warning = el("p", {}, `The calls that fit it will no longer be ${decision}ed by it.`);
    const revoked = await dialog("Revoke this grant?", warning, "Revoke", () => post("revoke", { id }, namespace));
    if (revoked) settle(element, "Revoked.");
  };
  const element = card(
    id,
    filled({ ...terms, period: period && `${Number((period / 3600).toPrecision(4))} hours` })
      || el("p", {}, "Every call"),
    facts(badge(decision), used > 0 && `uses so far: ${used}`, time(created_at), el("code", {}, id)),
    el("div.actions", {}, button("Revoke…", revoke, "danger")),
  );
  return element;
}

export function entryCard({ id, at, event, subject, actor, outcome, detail, namespace }) {
  const { reasons: why, call, tool, dry_run, observed, ...rest } = detail;
  const mending = event === "authorize" && mendButton(why, { tool: subject, agent: actor }, namespace);
  const more = [reasons(why, namespace), filled(rest, namespace), mending && el("div.actions", {}, mending)];
  const line = [
    el("strong", {}, event), tool && el("code", {}, tool), subject && el(tool ? "code.faint" : "code", {}, subject),
    outcome && badge(outcome), dry_run && el("span.badge", {}, "dry run"),
    observed && el("span.badge", {}, "not enforced"),
    home(namespace), el("span.small.faint", {}, actor && `by ${actor}, `, time(at)),
  ].filter(Boolean).map((part) => [part, " "]);
  const element = card(id, more.some(Boolean) ? el("details", {}, el("summary", {}, line), more) : el("p", {}, line));
  element.classList.add("entry");
  return element;
}
