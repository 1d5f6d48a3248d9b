// The frame around every page: sign-in, theme, and which page the address names.

import { account, get, Problem, storedToken, storeToken } from "./api.js";
import { fill, h } from "./dom.js";
import { fleetPage } from "./fleet.js";
import { count, words } from "./format.js";
import { inboxPage } from "./inbox.js";
import { every, keepFresh } from "./live.js";
import { field, form, refusal } from "./parts.js";
import { runPage } from "./run/page.js";
import { runsPage } from "./runs.js";

const THEME = "openrig.theme";
const PAGES = new Map([
  ["runs", runsPage],
  ["inbox", inboxPage],
  ["fleet", fleetPage],
]);
const [root, nav, corner, waiting] = ["page", "nav", "account", "waiting"].map((id) =>
  document.getElementById(id),
);

// Aborting one stops all that it keeps fresh. There is no visit while signed out.
let visit = null;
let page = new AbortController();

function route() {
  page.abort();
  page = new AbortController();
  for (const open of document.querySelectorAll("dialog")) open.close();
  const [, path, search] = /^#?\/?([^?]*)(.*)$/s.exec(location.hash);
  const [name, id] = (path || "runs").split("/");
  for (const link of nav.children) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  const open = id ? name === "runs" && runPage : PAGES.get(name);
  if (!open) return fill(root, refusal(new Problem(404, "There is no such page.")));
  document.title = `${words(name)} · OpenRig`;
  open(root, { id, parameters: Object.fromEntries(new URLSearchParams(search)), signal: page.signal });
}

function switchTheme() {
  const theme =
    document.documentElement.dataset.theme ??
    (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  localStorage.setItem(THEME, (document.documentElement.dataset.theme = theme === "dark" ? "light" : "dark"));
}

function drawCorner() {
  const label = "Switch between light and dark";
  fill(
    corner,
    visit && account.access === "read" && h("span.tag", "Read only"),
    visit && account.access !== "open" && h("button.quiet", { onclick: signOut }, "Sign out"),
    h("button.quiet.theme", { onclick: switchTheme, "aria-label": label, title: label }),
  );
  nav.hidden = !visit;
}

async function enter() {
  Object.assign(account, await get("ui/data/access"));
  const { signal } = (visit = new AbortController());
  const recount = keepFresh(signal, () => countWaits(signal), { rest: every(5000) });
  addEventListener("answered", recount, { signal });
  addEventListener("hashchange", navigate, { signal });
  drawCorner();
  route();
}

function navigate() {
  const wasOnPage = root.contains(document.activeElement);
  const { id } = document.activeElement;
  route();
  if (wasOnPage) (document.getElementById(id) ?? root).focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function countWaits(signal) {
  const found = await get("ui/data/waits/count", signal);
  waiting.hidden = !found.count;
  waiting.textContent = count(found.count) + (found.has_more ? "+" : "");
}

function signOut() {
  storeToken(null);
  visit?.abort();
  page.abort();
  visit = null;
  drawCorner();
  if (!root.querySelector(".sign-in")) askForToken();
}

function askForToken() {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const remember = h("input", { type: "checkbox" });
  async function signIn() {
    storeToken(token.value.trim(), remember.checked);
    await enter();
  }
  const content = [
    field("Token", token, "The server's OPENRIG_TOKEN, or its OPENRIG_READ_TOKEN to look only."),
    h("label.row", remember, "Stay signed in on this browser"),
  ];
  document.title = "Sign in · OpenRig";
  fill(root, h(".card.sign-in", h("h1", "Sign in"), form(signIn, content, h("button.primary", "Sign in"))));
  token.focus();
}

if (localStorage.getItem(THEME)) document.documentElement.dataset.theme = localStorage.getItem(THEME);
addEventListener("signedout", signOut);
addEventListener("storage", () => visit && account.access !== "open" && !storedToken() && signOut());
drawCorner();

const starting = new AbortController();
keepFresh(starting.signal, () => enter().then(() => starting.abort()), {
  rest: every(0),
  refused: (error) => error.status === 401 || fill(root, refusal(error)),
});
