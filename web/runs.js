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

/** What a run's advice depends on beyond the run: its PR's state, the gate, and the PR's one commit to rebase onto. */
export function standingIn(pull, id) {
  const job = pull.jobs.find(({ run }) => run === id);
  // A blocker named "*" says that the gate cannot answer yet.
  const blocks = pull.gate.blocking.some((blocker) => blocker.run === id || blocker.job === "*");
  return {
    isPast: pull.state !== "open",
    ...(job && { isHarmless: !blocks, required: job.required, rebase_onto: job.rebase_onto, commands: job.commands }),
  };
}

/** With its evidence, its standing in its PR, and `announced` failures while it runs. */
export async function loadRun(id) {
  const run = await get("run", { repo: here.repo, id });
  const pull = run.pr && run.verdict && (await find("pr", { repo: here.repo, pr: run.pr }));
  const isRunning = !run.conclusion && !run.verdict;
  return withEvidence({
    ...run,
    ...(pull && standingIn(pull, run.run)),
    failures: worstFirst(run.failures ?? []),
    announced: isRunning ? (await loadAnnounced(run.pr))(run.run) : [],
  });
}

/** Adds the run's `first_verdict` and whether it is a `summary` of others, and each failure's `witness` and `experiment`. */
export async function withEvidence(run) {
  if (!run.verdict) return run;
  const { failures, ...rest } = await get("evidence", { repo: here.repo, id: run.run });
  const bySignature = new Map(failures.map((each) => [each.signature, each]));
  return { ...run, ...rest, failures: run.failures.map((each) => ({ ...each, ...bySignature.get(each.signature) })) };
}
