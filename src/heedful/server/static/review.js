// Signing in and out, and moving between sections.
import { get, session } from "./api.js";
import { el, field, form } from "./elements.js";
import { VIEWS, countWaiting, tried } from "./views.js";

const POLL_SECONDS = 5;
const main = document.querySelector("main");
const refresh = document.querySelector("#refresh");
const links = [...document.querySelectorAll("nav a")];
const filtersLeft = new Map();
let turn = 0;

function showSignedIn(isSignedIn) {
  for (const element of document.querySelectorAll(".signed-in")) element.hidden = !isSignedIn;
}

function signOut(message = "") {
  session.end();
  tried.clear();
  filtersLeft.clear();
  for (const link of links) link.hash = viewOf(link.hash);
  turn += 1;
  showSignedIn(false);
  for (const open of document.querySelectorAll("dialog")) open.close();
  const input = el("input", { name: "token", type: "password", required: "", autocomplete: "current-password" });
  const signInForm = form(
    "form.sign-in",
    (data) => signIn(data.get("token").trim()),
    el("h2", {}, "Sign in to review"),
    field("Operator's token", input),
    el("p.faint", {}, "To make one, run ", el("code", {}, "heedful tokens add NAME --role operator"), "."),
    el("button.primary", {}, "Sign in"),
  );
  signInForm.querySelector(".error").textContent = message;
  main.replaceChildren(signInForm);
  input.focus();
}

async function signIn(token) {
  if (!/^[!-~]+$/.test(token)) throw new Error("That is not a token. Paste it whole, and nothing else.");
  session.start(token);
  try {
    const me = await get("me");
    if (me.role !== "operator") throw new Error("That is an agent's token. This page needs an operator's.");
    session.me = me;
  } catch (error) {
    session.end();
    throw error;
  }
  const { name, namespace, clearance, nested } = session.me;
  const cleared = clearance.length ? `, cleared for ${clearance.join(", ")}` : "";
  const where = `${namespace.join("/")}${nested ? " and inside it" : ""}`;
  document.querySelector("#who").textContent = `${name} in ${where}${cleared}`;
  showSignedIn(true);
  await show();
}

function viewOf(hash) {
  const name = hash.slice(1).split("?")[0];
  return VIEWS.has(name) ? name : "waiting";
}

const currentFilters = () => Object.fromEntries(new URLSearchParams(location.hash.split("?").slice(1).join("?")));

/** A section's link leads back to its filters. Pressed while the section is shown, it clears them. */
function markLinks() {
  for (const link of links) {
    const isCurrent = viewOf(link.hash) === viewOf(location.hash);
    link.ariaCurrent = isCurrent ? "page" : null;
    if (isCurrent) filtersLeft.set(link, location.hash || link.hash);
    link.hash = isCurrent ? viewOf(link.hash) : filtersLeft.get(link) ?? link.hash;
  }
}

function keepFilters({ detail: filters }) {
  const hash = `#${viewOf(location.hash)}${filters.size ? `?${filters}` : ""}`;
  if (hash !== location.hash) history.pushState(null, "", hash);
  markLinks();
}

async function show() {
  if (!session.me) return;
  const mine = ++turn;
  const name = viewOf(location.hash);
  markLinks();
  main.replaceChildren(el("p.faint", {}, "Loading…"));
  let content;
  try {
    content = await VIEWS.get(name)(currentFilters());
  } catch (error) {
    content = el("p.error", { role: "alert" }, error.message);
  }
  if (mine !== turn) return;
  refresh.textContent = "Refresh";
  main.replaceChildren(el("div", { "data-view": name }, content));
  main.focus({ preventScroll: true });
}

/** New requests are counted and not inserted, so that no button moves under a finger. */
async function countNewRequests() {
  const count = main.querySelector("[data-waiting]");
  if (document.hidden || !count) return;
  const fresh = (await countWaiting(currentFilters()).catch(() => 0)) - count.dataset.waiting;
  if (count.isConnected) refresh.textContent = fresh > 0 ? `Refresh (${fresh} new)` : "Refresh";
}

addEventListener("hashchange", show);
addEventListener("filtered", keepFilters);
addEventListener("refused", (event) => signOut(event.detail));
refresh.addEventListener("click", show);
document.querySelector("#sign-out").addEventListener("click", () => signOut());
setInterval(countNewRequests, POLL_SECONDS * 1000);

if (session.token) signIn(session.token).catch((error) => signOut(error.message));
else signOut();
