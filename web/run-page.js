import { get } from "./api.js";
import { h } from "./dom.js";
import { shortSha, when } from "./format.js";
import { commitLink, here, logAddress, outsideLink } from "./links.js";
import { badge, cell, facts, heading, placeOf, resultOf, section } from "./parts.js";
import { timeoutNote, timingSection } from "./timing.js";
import { advice, failureList } from "./verdict.js";

export async function load() {
  const which = { repo: here.repo, id: here.id };
  const [run, around, timing] = await Promise.all([
    get("run", which),
    get("strip", which),
    get("timing", { ...which, limit: 8 }),
  ]);
  return { run, around, timing };
}

export function render({ run, around, timing }) {
  const attempts = around.attempts.map((attempt) => [" ", cell(attempt, `Attempt ${attempt.attempt}`)]);
  return [
    heading([badge(resultOf(run)), " ", run.job], h("a.button", { href: logAddress(run.run) }, "Open the log")),
    facts(
      placeOf(run),
      run.pr && h("span", "head ", h("span.sha", shortSha(run.commit))),
      run.base && h("span", "base ", commitLink(run.base)),
      `run ${run.run}`,
      h("span", `attempt ${run.attempt}`, attempts.length > 1 && [" of", attempts]),
      when(run.time),
      run.superseded && "replaced by a later run",
      run.source === "job" && "reported only by the job itself",
      outsideLink(run.url, "CI page"),
    ),
    run.verdict &&
      section("Failures", h("div.card.flush", advice(run), timeoutNote(timing.timeout), failureList(run, around, 2))),
    timingSection(timing, run.run),
  ];
}
