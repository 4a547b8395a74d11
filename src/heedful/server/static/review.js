// Signing in and out, and moving between sections.
import { get, session } from "./api.js";
import { el, field, form } from "./elements.js";
import { VIEWS } from "./views.js";

const POLL_SECONDS = 5;
const main = document.querySelector("main");
const refresh = document.querySelector("#refresh");
let turn = 0;

function showSignedIn(isSignedIn) {
  for (const element of document.querySelectorAll(".signed-in")) element.hidden = !isSignedIn;
}

function signOut(message = "") {
  session.end();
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
  const { name, namespace, clearance } = session.me;
  const cleared = clearance.length ? `, cleared for ${clearance.join(", ")}` : "";
  document.querySelector("#who").textContent = `${name} in ${namespace.join("/")}${cleared}`;
  showSignedIn(true);
  await show();
}

const currentView = () => (VIEWS.has(location.hash.slice(1)) ? location.hash.slice(1) : "waiting");

async function show() {
  if (!session.me) return;
  const mine = ++turn;
  const name = currentView();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  main.replaceChildren(el("p.faint", {}, "Loading…"));
  let content;
  try {
    content = await VIEWS.get(name)();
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
  const mine = turn;
  if (document.hidden || !main.querySelector("[data-view=waiting]")) return;
  const shown = new Set([...main.querySelectorAll("article")].map((card) => card.dataset.id));
  const fresh = (await get("pending").catch(() => [])).filter((request) => !shown.has(request.id));
  if (mine === turn) refresh.textContent = fresh.length ? `Refresh (${fresh.length} new)` : "Refresh";
}

addEventListener("hashchange", show);
addEventListener("refused", (event) => signOut(event.detail));
refresh.addEventListener("click", show);
document.querySelector("#sign-out").addEventListener("click", () => signOut());
setInterval(countNewRequests, POLL_SECONDS * 1000);

if (session.token) signIn(session.token).catch((error) => signOut(error.message));
else signOut();
