import { find, get } from "./api.js";
import { h } from "./dom.js";
import { shortSha, when } from "./format.js";
import { commitLink, here, logAddress, outsideLink, prLink } from "./links.js";
import { cell, facts, heading, nothing, placeOf, resultBadge, section } from "./parts.js";
import { loadRun } from "./runs.js";
import { SPANS_SHOWN, timeoutNote, timingSection } from "./timing.js";
import { advice, announcedList, failureList } from "./verdict.js";

export async function load() {
  const which = { repo: here.repo, id: here.id };
  const [run, around, timing, log] = await Promise.all([
    loadRun(here.id),
    get("strip", which),
    get("timing", { ...which, limit: SPANS_SHOWN + 1 }),
    find("lines", { ...which, limit: 1 }),
  ]);
  return { run, around, timing, hasLog: log !== null };
}

function failures(run, around, timing) {
  if (run.summary) return nothing("It failed because other jobs did. Their verdicts count: see ", prLink(run.pr), ".");
  if (run.announced.length > 0) return section("Failures", h("div.card.flush", announcedList(run.run, run.announced)));
  return (
    run.verdict &&
    section("Failures", h("div.card.flush", advice(run), timeoutNote(timing.timeout), failureList(run, around, 2)))
  );
}

export function render({ run, around, timing, hasLog }) {
  const attempts = around.attempts.map((attempt) => [" ", cell(attempt, `Attempt ${attempt.attempt}`, true)]);
  return [
    heading(
      [resultBadge(run), " ", run.job],
      hasLog ? h("a.button", { href: logAddress(run.run) }, "Open the log") : "It has no log.",
    ),
    facts(
      placeOf(run),
      run.pr && h("span", "head ", h("span.sha", shortSha(run.commit))),
      run.base && h("span", "base ", commitLink(run.base)),
      `run ${run.run}`,
      `attempt ${run.attempt}`,
      attempts.length > 1 && h("span", "all attempts:", attempts),
      when(run.time),
      run.superseded && "replaced by a later run",
      run.source === "job" && "reported only by the job itself",
      outsideLink(run.url, "CI page"),
    ),
    failures(run, around, timing),
    timingSection(timing, run.run),
  ];
}
