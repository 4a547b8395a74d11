// Changing a rule. Nothing can be saved until what it does has been shown.
import { get, post, reaches, session } from "./api.js";
import { CODE, STAY, announce, badge, button, checkbox, counted, dialog, el, field, fill, select } from "./elements.js";
import { LEVELS, home, isEmpty } from "./parts.js";

const STOPPING = ["rule_blocks", "rule_needs_check"];
const LONGEST = 90;
const shortened = (text) => (text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text);

export const termsOf = ({ tools, when }) => [tools.join(", "), when].filter(Boolean).join(": ");

/** For a call that a rule stopped. It has a tool, and perhaps arguments and an agent. */
export function mendButton(why, call, namespace) {
  const ids = (why ?? []).filter((reason) => STOPPING.includes(reason.code)).map((reason) => reason.memory_id);
  return !isEmpty(ids) && button("Mend rule…", async () => {
    const all = await get("rules", {}, namespace);
    const rules = ids.map((id) => all.findLast((one) => one.note.id === id)).filter(Boolean);
    if (isEmpty(rules)) throw new Error("That rule is no longer in force.");
    const rule = rules.length > 1 ? await whichOf(rules) : rules[0];
    if (!rule) return;
    if (!reaches(rule.note.namespace)) {
      throw new Error(`That rule belongs to ${rule.note.namespace.join("/")}. Only an operator there can change it.`);
    }
    const likenesses = await post("conditions_for", call, namespace);
    const news = await mend(rule, "exemption", likenesses, leftOut(call, likenesses));
    if (news) announce(news);
  });
}

function whichOf(rules) {
  const option = (rule, place) =>
    el("label.check", {}, el("input", { type: "radio", name: "rule", value: place, required: "" }), rule.note.text);
  const options = el("fieldset", {}, el("legend", {}, "Several rules stopped this call."), rules.map(option));
  return dialog("Which rule?", options, "Next", (data) => rules[data.get("rule")]);
}

/** An argument that no condition names makes the exemption wider than it looks. */
function leftOut(call, likenesses) {
  if (!call.arguments) return "The trail keeps no arguments, so this fits any. Add to the condition to narrow it.";
  const named = likenesses.filter((one) => one.when.startsWith("call.args[")).length;
  const missing = Object.keys(call.arguments).length - named;
  return missing > 0 && `This leaves out ${counted(missing, "secret or very long argument")}, so any value there fits.`;
}

function choicesFor(rule, isFromCall) {
  const own = rule.triggers.flatMap((one) => {
    const named = `${one.status === "draft" ? "draft" : one.kind} ${shortened(termsOf(one))}`;
    const accept = one.status === "active" ? [] : [[`accept ${one.id}`, `Accept ${named}`]];
    return [...accept, [`edit ${one.id}`, `Edit ${named}`], [`remove ${one.id}`, `Remove ${named}`]];
  });
  const exempt = ["exemption", isFromCall ? "Exempt calls like this one" : "Add an exemption"];
  return [exempt, ["level", "Change its level"], ...own, ["trigger", "Add a trigger"]];
}

function changeOf(rule, data) {
  const [verb, id] = data.get("choice").split(" ");
  if (verb === "level") return { level: data.get("level") };
  if (verb === "accept" || verb === "remove") return { [verb]: id };
  const old = rule.triggers.find((one) => one.id === id);
  const add = old?.kind ?? verb;
  const tools = data.get("tools").split("\n").map((line) => line.trim()).filter(Boolean);
  const when = data.get("when").trim() || null;
  if (!when && isEmpty(tools)) throw new Error(`This ${add} would fit every call. Give it a condition or a tool.`);
  const level = (add === "trigger" && data.get("trigger_level")) || null;
  return { add, when, tools: isEmpty(tools) ? null : tools, trigger_level: level, remove: id ?? null };
}

function effects({ held, examples, requests, untried }, namespace) {
  const row = (call, { before, after }, ...more) => el("li", {},
    el("span.line", {}, badge(before), "→", badge(after), more),
    el("code", {}, shortened(`${call.tool} ${JSON.stringify(call.arguments ?? call.args ?? {})}`)));
  const isWrong = (one) => one.should_stop === (one.after === "pass");
  const wrong = (one) => isWrong(one) && el("strong.block", {}, one.should_stop ? "should be stopped" : "should pass");
  const failing = examples.filter(isWrong).length;
  const moved = requests.filter((one) => one.before !== one.after);
  const unknown = moved.filter((one) => one.after === "unknown").length;
  return [
    el("h3", {}, "Its examples"),
    el("p", {}, isEmpty(examples) ? "It has none." : `${failing} of ${examples.length} would fail.`),
    el("ul.effects", {}, examples.map((one) => row(one.call, one, wrong(one)))),
    el("h3", {}, "What waits now"),
    el("p", {}, isEmpty(requests) ? "No call waits." : `${moved.length - unknown} of ${requests.length} would change.`,
      unknown > 0 && ` For ${unknown} it is unknown: that turns on a history, facts or a secret which was not kept.`,
      untried > 0 && ` ${untried.toLocaleString()} more were not tried.`),
    el("ul.effects", {}, moved.map((one) => row(one.request, one, home(one.request.namespace)))),
    el("p.small.faint", {}, `The change holds in ${namespace.join("/")} and in every namespace inside it.`),
    held === "advice" && el("p.warn", {}, "The rule would then stop no call at all. It would only be advice."),
  ];
}

/** Gives what to announce if a change was saved. `likenesses` are the conditions that fit a stopped call. */
export async function mend(rule, chosen, likenesses = [], caution = false) {
  const { id, text, level, namespace } = rule.note;
  const choice = select("choice", choicesFor(rule, !isEmpty(likenesses)));
  const boxes = likenesses.map((one) => checkbox("like", one.when, shortened(one.words)));
  const when = el("textarea", { name: "when", rows: 3, ...CODE });
  const parts = {
    like: el("fieldset", {}, el("legend", {}, "A call is like this one if"), boxes,
      caution && el("p.small.warn", {}, caution)),
    terms: el("div", {},
      field("Condition, in CEL", when),
      field("Only for these tools, one on each line (* is any text)",
        el("textarea", { name: "tools", rows: 1, ...CODE }))),
    fired: field("When it fires", select("trigger_level", [["", "the rule's own level"], ...LEVELS])),
    alone: el("p.small.faint", {}, "Once a rule has a trigger, its triggers alone decide, and nothing is guessed."),
    level: field("Level", select("level", LEVELS)),
    fixed: el("p.small.faint", {}, "A trigger that has a level of its own keeps it."),
  };
  const preview = el("div.preview", { "aria-live": "polite" });
  const fields = el("div", {}, el("p.text.faint", {}, text), field("Change", choice), Object.values(parts));
  const action = el("span", {}, "Preview");
  let previewed;

  const ticked = () => [...fields.querySelectorAll("[name=like]:checked")].map((box) => box.value).join("\n&& ");
  const arrange = () => {
    const [verb, triggerId] = choice.value.split(" ");
    const old = rule.triggers.find((one) => one.id === triggerId);
    const kind = verb === "edit" ? old.kind : verb;
    const shown = {
      like: verb === "exemption" && !isEmpty(boxes), terms: ["trigger", "exemption"].includes(kind),
      fired: kind === "trigger", alone: verb === "trigger", level: verb === "level",
      fixed: verb === "level" && rule.triggers.some((one) => one.level),
    };
    for (const [name, part] of Object.entries(parts)) part.hidden = !shown[name];
    const terms = { when: shown.like ? ticked() : old?.when ?? "", tools: old?.tools.join("\n") ?? "" };
    fill(fields, { ...terms, trigger_level: old?.level ?? "", level: level ?? "verify_first" });
  };
  fields.addEventListener("input", ({ target }) => {
    if (target === choice) arrange();
    if (target.name === "like") when.value = ticked();
    previewed = undefined;
    preview.replaceChildren();
    action.textContent = "Preview";
  });
  boxes.forEach((box, place) => { box.firstChild.checked = likenesses[place].is_usual; });
  choice.value = chosen;
  arrange();

  const saved = await dialog("Mend this rule", [fields, preview], action, async (data) => {
    const change = { rule_id: id, ...changeOf(rule, data), nested: session.me.nested };
    if (previewed === JSON.stringify(change)) return post("change_rule", change, namespace);
    const seen = await post("change_rule", { ...change, dry_run: true }, namespace);
    preview.replaceChildren(el("div", {}, effects(seen, namespace)));
    previewed = JSON.stringify(change);
    action.textContent = "Save";
    action.scrollIntoView({ block: "center" });
    return STAY;
  });
  const freed = saved?.requests.filter((one) => one.before !== "pass" && one.after === "pass").length;
  return saved && `Saved.${freed ? ` The rule lets ${counted(freed, "waiting call")} by at the next try.` : ""}`;
}
