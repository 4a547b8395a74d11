// Builds elements. A string only ever becomes a text node, and the page's policy forbids parsing one as markup.

// Control codes, and the characters that reorder a line or hide words in it.
const UNSEEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;
const NEWS_SECONDS = 8;
let newsTimer;

export function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  const shown = children.flat(Infinity).filter((child) => child != null && child !== false);
  for (const child of shown) element.append(child instanceof Node ? child : visible(String(child)));
  return element;
}

function visible(text) {
  return text.replace(UNSEEN, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);
}

export const badge = (word) => el(`span.badge.${word}`, {}, word);

export function time(iso) {
  const words = new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return el("time", { datetime: iso, title: iso }, words);
}

export const field = (label, control) => el("label", {}, el("span", {}, label), control);

/** Each option is a value, or a value and its words. */
export function select(name, options) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return el("select", { name }, pairs.map(([value, words]) => el("option", { value }, words)));
}

export const CODE = { autocapitalize: "off", autocomplete: "off", spellcheck: false };

export function checkbox(name, value, ...words) {
  return el("label.check", {}, el("input", { type: "checkbox", name, value }), el("span", {}, words));
}

/** Puts values into the controls that have their names. */
export function fill(within, values) {
  for (const control of within.querySelectorAll("[name]")) {
    if (Object.hasOwn(values, control.name)) control.value = values[control.name];
  }
}

export const counted = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export function announce(message) {
  const news = document.querySelector("#news");
  news.textContent = visible(message);
  clearTimeout(newsTimer);
  newsTimer = setTimeout(() => news.replaceChildren(), NEWS_SECONDS * 1000);
}

/** Runs the work once at a time. A control is not disabled meanwhile, since that would drop the keyboard's place. */
async function busy(element, work, report) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    report(error.message);
  } finally {
    element.ariaBusy = "false";
  }
}

export function button(label, work, style) {
  const element = el(style ? `button.${style}` : "button", { type: "button" }, label);
  element.addEventListener("click", (event) => {
    // The second click of a double click may land on the next card, which has just moved up.
    if (event.detail < 2) busy(element, work, announce);
  });
  return element;
}

export function form(name, submit, ...children) {
  const error = el("p.error", { role: "alert" });
  const element = el(name, {}, children, error);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    error.replaceChildren();
    busy(element, () => submit(new FormData(element)), (message) => { error.textContent = visible(message); });
  });
  return element;
}

/** What a dialog's `submit` gives to keep it open. */
export const STAY = Symbol("stay");

/** Shows a dialog, and gives what `submit` gave, or undefined if it was dismissed. With no `action` it only shows. */
export function dialog(title, content, action, submit) {
  let sent;
  const finish = async (data) => {
    sent = (async () => submit(data))();
    try {
      if ((await sent) !== STAY) return box.close();
    } catch (error) {
      sent = undefined;
      throw error;
    }
    sent = undefined;
  };
  const dismiss = button(action ? "Cancel" : "Close", () => box.close());
  const primary = action && el("button.primary", {}, action);
  if (primary) primary.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  const buttons = el("div.actions", {}, dismiss, primary);
  const box = el("dialog", { "aria-label": title }, form("form", finish, el("h2", {}, title), content, buttons));
  document.body.append(box);
  box.showModal();
  const closed = new Promise((resolve) => box.addEventListener("close", resolve));
  // Dismissing it cannot call back what was sent, so the caller still learns how that ended.
  return closed.then(() => { box.remove(); return sent; }).then((result) => (result === STAY ? undefined : result));
}
