// Keeps a page up to date.

import { call } from "./api.js";

const LEAST_GAP = 1000;
// The stream does not tell of commits, or of green runs on trunk.
const LONGEST_GAP = 10_000;

export const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

/** A browser has few connections to one host, so a hidden tab gives up its own. */
async function listen(repo, onNews) {
  const stop = new AbortController();
  document.addEventListener("visibilitychange", () => stop.abort(), { signal: stop.signal });
  try {
    const reader = (await call("stream", { repo }, { signal: stop.signal })).body.getReader();
    while (!(await reader.read()).done) onNews();
  } catch {
    // The next refresh reports it.
  }
  stop.abort();
}

/** Calls `refresh` whenever there may be news, until it returns "stop". */
export async function keepFresh(repo, refresh, mayListen) {
  let stale = false;
  let listening = false;
  const onNews = () => {
    stale = true;
  };
  for (let last = Date.now(); ; await sleep(LEAST_GAP)) {
    if (document.hidden) continue;
    if (mayListen && !listening) {
      listening = true;
      listen(repo, onNews).then(() => {
        listening = false;
        onNews();
      });
    }
    if (!stale && Date.now() - last < LONGEST_GAP) continue;
    stale = false;
    last = Date.now();
    if ((await refresh()) === "stop") return;
  }
}

/** Whether new content would take away what the reader is typing or copying. */
export function isInUse(root) {
  return root.querySelector("form[data-edited]") !== null || !document.getSelection().isCollapsed;
}

/** Replaces the content, and keeps the focus, the open folds and the scrolling. */
export function swap(root, content) {
  const all = (selector) => [...root.querySelectorAll(selector)];
  const identity = (element) => element.getAttribute("href") ?? element.dataset.key ?? element.textContent;
  const focusable = "a, button, summary, input, select";
  const focused = all(focusable).includes(document.activeElement) ? identity(document.activeElement) : null;
  const folds = new Map(all("details").map((fold) => [identity(fold.firstChild), fold.open]));
  const scrolls = all(".scrolls").map((box) => box.scrollLeft);
  root.replaceChildren(...content);
  for (const fold of all("details")) fold.open = folds.get(identity(fold.firstChild)) ?? fold.open;
  for (const [index, box] of all(".scrolls").entries()) box.scrollLeft = scrolls[index] ?? 0;
  if (focused === null) return;
  all(focusable)
    .find((element) => identity(element) === focused)
    ?.focus({ preventScroll: true });
}
