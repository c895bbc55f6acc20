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

/** A guest has only a comment's link, which opens one PR. What it does not open is named, but is no link. */
export const reader = { isGuest: false };
export const linkedPr = Number.parseInt(linkKey, 10);
export const linkIf = (mayOpen, classes, href, ...content) =>
  mayOpen || !reader.isGuest ? h(`a${classes}`, { href }, content) : h(`span${classes}`, content);

export const runLink = (id, text = id) => h("a", { href: page("run", { id }) }, text);
/** For a run that may be trunk's or another PR's. */
export const otherRunLink = ({ run, pr }, text) => linkIf(pr === linkedPr, "", page("run", { id: run }), text);
export const prLink = (pr) => pr && linkIf(pr === linkedPr, "", page("pr", { pr }), `PR ${pr}`);
export const logAddress = (id, line) => page("log", { id }) + (line ? `#L${line}` : "");
export const commitLink = (sha, branch) => linkIf(false, ".sha", page("trunk", { branch, at: sha }), shortSha(sha));

/** A guessed line or a timeout is told from its namesakes by a run that has it. */
export function historyAddress({ identity, signature, kind }, run) {
  return page("failure", { signature: identity ?? signature, run: ["opaque", "timeout"].includes(kind) ? run : null });
}

/** An address from an event is a link only if it is http or https. */
export function outsideLink(url, text) {
  return /^https?:\/\//i.test(url ?? "") ? h("a", { href: url, rel: "noreferrer" }, text, " ↗") : null;
}
