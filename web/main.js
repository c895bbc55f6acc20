// Loads the module of the page that the address names: NAME-page.js, which exports `load` and `render`.

import { get, linkKey, Problem } from "./api.js";
import { h, nodes } from "./dom.js";
import { drawHeader, showConnection } from "./header.js";
import { here, page, reader, signInAddress } from "./links.js";
import { keepFresh } from "./live.js";
import { heading, nothing, problemText } from "./parts.js";
import { findPlace, swap } from "./place.js";

const main = document.querySelector("main");
const asked = location.pathname.split("/").pop();

function show(content) {
  swap(main, nodes(content));
  main.ariaBusy = "false";
  document.title = nodes([main.querySelector("h1")?.textContent, here.repo, "redcause"]).join(" · ");
}

function showProblem(error) {
  const titles = { 400: "Bad address", 401: "Sign in first", 403: "Not allowed", 404: "Not found" };
  const signIn = [401, 403].includes(error.status) && h("a", { href: signInAddress() }, "Sign in with a token.");
  show([heading(titles[error.status] ?? "No answer"), nothing(problemText(error), " ", signIn)]);
}

/** The repositories that the reader may see, and the page to show. */
async function visit() {
  const site = await get("repos").catch((error) => {
    if (asked !== "sign-in" && !(linkKey && error.status < 500)) throw error;
    return { repos: [] };
  });
  site.isGuest = linkKey !== null && !site.repos.some(({ repo }) => repo === here.repo);
  const remembered = site.repos.find(({ repo }) => repo === localStorage.getItem("repo"));
  here.repo ??= (remembered ?? site.repos[0])?.repo;
  site.branches = site.repos.find(({ repo }) => repo === here.repo)?.branches ?? [];
  const home = site.branches.length > 0 ? "trunk" : "recent";
  const name = here.repo || asked === "sign-in" ? asked || home : "welcome";
  if (["pr", "run", "log", "sign-in", "welcome"].includes(name)) return { site, name };
  if (site.isGuest) throw new Problem(401, "a token is needed to see more than the link's own PR");
  if (!site.repos.some(({ repo }) => repo === here.repo)) {
    // The daemon refuses this if the repository is closed to the reader.
    await get("recent", { repo: here.repo, limit: 1 });
    throw new Problem(404, `nothing is stored for a repository named "${here.repo}"`);
  }
  return { site, name };
}

let shown = null;
let settled = false;

async function refresh() {
  try {
    const { site, name } = await visit();
    reader.isGuest = site.isGuest;
    drawHeader(site, name);
    showConnection(true);
    if (settled) return;
    // The address names the repository from here on, so that it can be shared.
    if (here.repo && shown === null) history.replaceState(null, "", `${page(asked || "./", here)}${location.hash}`);
    const view = await import(`./${name}-page.js`);
    const data = await view.load(site);
    const state = JSON.stringify([name, data]);
    if (state === shown) return;
    const isFirst = shown === null;
    shown = state;
    settled = view.updatesItself === true;
    show(view.render(data, site));
    if (isFirst) findPlace(main);
  } catch (error) {
    // What is on show is still better than nothing while the daemon restarts.
    const isRefusal = error.status < 500;
    showConnection(isRefusal);
    if (!error.status) console.error(error);
    if (shown !== null && !isRefusal) return;
    shown = null;
    showProblem(error);
    if (error.status === 401) return "stop";
  }
}

main.addEventListener("input", (event) => event.target.form?.toggleAttribute("data-edited", true));
// Another tab has signed in or out.
addEventListener("storage", ({ key }) => key === "token" && location.reload());
document.querySelector("footer").textContent = `Times are in ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;
drawHeader({ repos: [], isGuest: linkKey !== null }, asked);
if ((await refresh()) !== "stop" && asked !== "sign-in") keepFresh(here.repo, refresh, !reader.isGuest);
