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
