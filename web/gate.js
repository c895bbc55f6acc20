// The merge gate's answer, in words.

import { h } from "./dom.js";
import { sentence } from "./format.js";
import { runLink } from "./links.js";
import { someOf } from "./parts.js";

const JOBS_NAMED = 8;

/** What clears each reason to block. The jobs' names follow. */
const UNTIL = {
  introduced: "you fix what this PR broke in",
  unknown: "a rerun passes, or new evidence excuses the failure in",
  external: "an outside system passes",
  masked: "a new run gets far enough to test the change in",
  unproven: "the likely excuse is proven for",
  cancelled: "a new run replaces the cancelled one of",
  skipped: "a new run replaces the skipped one of",
  unconfirmed: "the forge confirms the result of",
  running: "the result is in for",
  not_started: "a run starts for",
};

function condition(blockers, gate) {
  const [{ why, job, run, to_prove: toProve }] = blockers;
  if (job === "*" && !run) return h("li", "there are results to go by. ", sentence(gate.summary));
  const names = blockers.map((each) => (each.run ? runLink(each.run, each.job) : h("b", each.job)));
  return h("li", UNTIL[why], " ", someOf(names, JOBS_NAMED), ".", toProve && [" ", sentence(toProve)]);
}

export function gateAnswer({ state, gate }) {
  const answer = (tone, words, rest) => h(`div.card.gate.${tone}`, h("strong", words), " ", rest);
  if (state !== "open") return answer("skipped", `This PR is ${state}.`, h("p", sentence(gate.summary)));
  if (gate.pass) return answer("success", "You may merge.", h("p", sentence(gate.summary)));
  const alike = Map.groupBy(gate.blocking, ({ why, to_prove: toProve }) => `${why} ${toProve}`);
  const conditions = [...alike.values()].map((blockers) => condition(blockers, gate));
  return answer(gate.pending ? "running" : "introduced", "Blocked, until", h("ul", conditions));
}
