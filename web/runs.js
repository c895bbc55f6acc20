// Loads what the PR, run and log pages show of a run.

import { find, get } from "./api.js";
import { here } from "./links.js";
import { VERDICTS } from "./parts.js";

/** The author's own failures come first. */
export const worstFirst = (judged) => VERDICTS.flatMap((name) => judged.filter(({ verdict }) => verdict === name));

/** The failures seen so far in logs that are still growing, by run. */
export async function loadAnnounced(pr) {
  const { announced } = await get("announced", { repo: here.repo, pr, limit: 1000 });
  // A log that is read again after a restart may announce a failure twice.
  const once = new Map(announced.toReversed().map((each) => [`${each.run} ${each.failure.line}`, each]));
  const byRun = Map.groupBy(once.values(), ({ run }) => run);
  return (run) => (byRun.get(run) ?? []).map(({ failure }) => failure);
}

/** With `announced` failures while it runs, and `summary` if it only sums up a PR's other failed jobs. */
export async function loadRun(id) {
  const run = await get("run", { repo: here.repo, id });
  const pull = run.pr && run.verdict && (await find("pr", { repo: here.repo, pr: run.pr }));
  const isRunning = !run.conclusion && !run.verdict;
  return {
    ...run,
    failures: worstFirst(run.failures ?? []),
    announced: isRunning ? (await loadAnnounced(run.pr))(run.run) : [],
    summary: Boolean(pull?.jobs?.find((job) => job.run === run.run)?.summary),
  };
}

/** Adds the run's `first_verdict`, and each failure's `witness` and `experiment`. */
export async function withEvidence(run) {
  if (!run.verdict) return run;
  const { failures, ...rest } = await get("evidence", { repo: here.repo, id: run.run });
  const bySignature = new Map(failures.map((each) => [each.signature, each]));
  return { ...run, ...rest, failures: run.failures.map((each) => ({ ...each, ...bySignature.get(each.signature) })) };
}
