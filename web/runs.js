// Loads what the PR, run and log pages show of a run.

import { find, get } from "./api.js";
import { here } from "./links.js";
import { VERDICTS } from "./parts.js";

const MAX_WITNESSES = 3;

/** The author's own failures come first. */
export const worstFirst = (judged) => VERDICTS.flatMap((name) => judged.filter(({ verdict }) => verdict === name));

/** The failures seen so far in logs that are still growing, by run. */
export async function loadAnnounced(pr) {
  const { announced } = await get("announced", { repo: here.repo, pr });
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

/** Gives failures a `witness`: a run without this change that has them too, with its own form of the failure. */
export async function withWitnesses(run, site) {
  // A comment's link opens no other PR's run, nor trunk's.
  if (site.isGuest) return run;
  const isOthers = (other) => other && (!run.pr || other.pr !== run.pr);
  const witnessId = ({ verdict, evidence, signature }) =>
    verdict !== "introduced" &&
    evidence.find((id) => isOthers(run.runs[id]) && run.runs[id].shares.includes(signature));
  const ids = [...new Set(run.failures.map(witnessId))].filter(Boolean).slice(0, MAX_WITNESSES);
  const others = await Promise.all(ids.map((id) => find("run", { repo: here.repo, id })));
  const withWitness = (failure) => {
    const id = witnessId(failure);
    const alike = others[ids.indexOf(id)]?.failures?.filter(({ identity }) => identity === failure.identity) ?? [];
    const same = alike.find(({ signature }) => signature === failure.signature) ?? alike[0];
    return { ...failure, witness: same && { id, failure: same } };
  };
  return { ...run, failures: run.failures.map(withWitness) };
}
