// Links between the pages. A page's address holds all that it shows.

import { address, linkKey } from "./api.js";
import { h } from "./dom.js";
import { shortSha } from "./format.js";

export const here = Object.fromEntries(new URLSearchParams(location.search));

export const page = (name, parameters) => address(name, { repo: here.repo, ...parameters, key: linkKey });
export const samePage = (changes) => address(location.pathname.split("/").pop() || "trunk", { ...here, ...changes });

/** Signing in leads back to this page. */
export function signInAddress() {
  const name = location.pathname.split("/").pop();
  return page("sign-in", { next: name === "sign-in" ? here.next : name && samePage({}) });
}

export const runLink = (id, text = id) => h("a", { href: page("run", { id }) }, text);
export const prLink = (pr) => pr && h("a", { href: page("pr", { pr }) }, `PR ${pr}`);
export const logAddress = (id, line) => page("log", { id }) + (line ? `#L${line}` : "");
export const commitLink = (sha, branch) => h("a.sha", { href: page("trunk", { branch, at: sha }) }, shortSha(sha));

/** A guessed line or a timeout is told from its namesakes by a run that has it. */
export function historyAddress({ identity, signature, kind }, run) {
  return page("failure", { signature: identity ?? signature, run: ["opaque", "timeout"].includes(kind) ? run : null });
}

/** An address from an event is a link only if it is http or https. */
export function outsideLink(url, text) {
  return /^https?:\/\//i.test(url ?? "") ? h("a", { href: url, rel: "noreferrer" }, text, " ↗") : null;
}
