// The merge gate's answer, in words.

import { h } from "./dom.js";
import { sentence } from "./format.js";
import { commitLink, runLink } from "./links.js";
import { isExcused, rulingBehind, someOf } from "./parts.js";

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

const jobNames = (jobs) =>
  someOf(
    jobs.map(({ run, job }) => runLink(run, job)),
    JOBS_NAMED,
  );

/** The failures that the gate lets through, though no evidence clears the PR of them. */
function caveats(jobs) {
  const counting = jobs.filter((job) => job.verdict && !job.summary);
  const optional = counting.filter((job) => !job.required && !isExcused(job));
  const ruled = counting.filter((job) => isExcused(job) && rulingBehind(job));
  return [
    [...Map.groupBy(ruled, (job) => rulingBehind(job).explanation)].map(([ruling, some]) =>
      h("p", "A person's ruling excuses ", jobNames(some), ". ", sentence(ruling)),
    ),
    optional.length > 0 && h("p", "Failed with no excuse, but not required: ", jobNames(optional), "."),
  ];
}

export const landing = (sha) => ["It landed as ", commitLink(sha), "."];

export function gateAnswer({ state, landed, gate, jobs }) {
  const answer = (tone, words, rest) => h(`div.card.gate.${tone}`, h("strong", words), " ", rest, caveats(jobs));
  if (state !== "open") return answer("skipped", `This PR is ${state}.`, landed && h("p", landing(landed)));
  if (gate.pass) return answer("success", "You may merge.", h("p", sentence(gate.summary)));
  const alike = Map.groupBy(gate.blocking, ({ why, to_prove: toProve }) => `${why} ${toProve}`);
  const conditions = [...alike.values()].map((blockers) => condition(blockers, gate));
  return answer(gate.pending ? "running" : "introduced", "Blocked, until", h("ul", conditions));
}
