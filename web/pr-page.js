import { find, get, Problem } from "./api.js";
import { h, joined } from "./dom.js";
import { counted, shortSha, when } from "./format.js";
import { gateAnswer, landing } from "./gate.js";
import { commitLink, here, outsideLink, page, runLink } from "./links.js";
import {
  badge,
  facts,
  failureName,
  failureTitle,
  heading,
  isExcused,
  isOnlyLikely,
  nothing,
  resultBadge,
  resultOf,
  rulingBehind,
  section,
  table,
  VERDICTS,
  wordFor,
} from "./parts.js";
import { loadAnnounced, standingIn, withEvidence, worstFirst } from "./runs.js";
import { slowerTable, timeoutNote } from "./timing.js";
import { advice, announcedList, failureList } from "./verdict.js";
import { breakageList, breakages } from "./window.js";

const JOBS_IN_DETAIL = 12;
const MAX_RUNS = 200;

/** Jobs that fail in the same way share a card. */
function likeness(job) {
  const failures = job.failures.map(({ signature, reason, kind, proven }) =>
    ["opaque", "timeout"].includes(kind) ? job.run : [signature, reason, proven],
  );
  return JSON.stringify([job.reason, job.action, job.isHarmless, job.masked, job.not_run, job.required, failures]);
}

async function details(job) {
  const which = { repo: here.repo, id: job.run };
  const timedOut = job.failures.some(({ kind }) => kind === "timeout");
  const [run, around, timing] = await Promise.all([
    get("run", which),
    get("strip", which),
    timedOut && get("timing", which),
  ]);
  const { runs, failures, first_verdict } = await withEvidence({ ...run, failures: worstFirst(run.failures ?? []) });
  return { more: { runs, failures, first_verdict }, around, timeout: timing.timeout };
}

export async function load(site) {
  const which = { repo: here.repo, pr: here.pr };
  const pull = await find("pr", which);
  const landed = !site.isGuest && (!pull || pull.landed) && (await find("commit", which));
  if (!pull) {
    if (!landed) throw new Problem(404, `nothing is known of PR ${here.pr} of ${here.repo}`);
    return { landed };
  }
  const [{ slowed }, { verdicts, next }] = await Promise.all([
    get("slowed", which),
    get("verdicts", { ...which, limit: MAX_RUNS }),
  ]);
  const judged = worstFirst(pull.jobs.filter((job) => !job.summary));
  const alike = [
    ...Map.groupBy(
      judged.map((job) => ({ ...job, ...standingIn(pull, job.run) })),
      likeness,
    ).values(),
  ];
  const failed = await Promise.all(
    alike.map(async (jobs, index) => ({ jobs, ...(index < JOBS_IN_DETAIL && (await details(jobs[0]))) })),
  );
  const announcedIn = pull.counts.pending > 0 ? await loadAnnounced(pull.pr) : () => [];
  const failing = pull.jobs
    .map((job) => ({ job, failures: job.verdict ? [] : announcedIn(job.run) }))
    .filter(({ failures }) => failures.length > 0);
  const summaries = new Set(pull.jobs.filter((job) => job.summary).map(({ job }) => job));
  const earlier = verdicts.filter(({ superseded, job }) => superseded && !summaries.has(job)).reverse();
  return { landed, pull, slowed, failed, failing, earlier, isCut: next !== null };
}

function failedJobs({ jobs, more, around, timeout }) {
  const job = { ...jobs[0], failures: worstFirst(jobs[0].failures), ...more };
  const notes = [
    job.attempt > 1 && `attempt ${job.attempt}`,
    job.external && "an outside check",
    !job.required && "not required",
    outsideLink(job.url, "CI page"),
  ];
  return h(
    "section.card.flush",
    h("div.title", h("h3", joined(jobs.map((each) => runLink(each.run, each.job)))), resultBadge(job), facts(...notes)),
    advice(job),
    timeoutNote(timeout),
    failureList(job, around, job.verdict === "introduced" ? 1 : 0),
  );
}

function failingJob({ job, failures }) {
  const title = h("div.title", h("h3", runLink(job.run, job.job)), badge("running"));
  return h("section.card.flush", title, announcedList(job.run, failures));
}

/** How many jobs had one of these verdicts in an earlier attempt on this head, and have not passed since. */
function jobsThatFailedBefore({ head, jobs }, earlier, verdicts) {
  const failedBefore = ({ job }) =>
    earlier.some((run) => run.commit === head && run.job === job && verdicts.includes(run.verdict));
  return jobs.filter((job) => job.conclusion !== "success" && failedBefore(job)).length;
}

/** The worst that is known comes first, and the PR is cleared only if nothing else is left to say. */
function answer(pull, failing, earlier) {
  const { counts, gate } = pull;
  const excused = pull.jobs.filter(isExcused);
  const jobs = (count) => counted(count, "job");
  const brokeBefore = jobsThatFailedBefore(pull, earlier, ["introduced"]);
  const failedBefore = jobsThatFailedBefore(pull, earlier, VERDICTS);
  const masked = excused.filter((job) => job.masked).length;
  const ruled = excused.filter(rulingBehind).length;
  if (counts.introduced > 0) return `broke ${jobs(counts.introduced)}`;
  if (brokeBefore > 0) return `broke ${jobs(brokeBefore)} in an earlier attempt, with no pass since`;
  if (counts.unknown > 0) return `has ${jobs(counts.unknown)} whose cause is unknown`;
  if (failing.length > 0) return `is failing in ${counted(failing.length, "running job")}`;
  if (masked > 0) return `has ${jobs(masked)} that stopped before the change was tested`;
  if (ruled > 0) return `has ${counted(ruled, "failed job")} excused by a ruling`;
  if (excused.some(isOnlyLikely)) return "probably caused none of its failures";
  if (counts.failed > 0) return "caused none of its failures";
  if (failedBefore > 0) return `failed ${jobs(failedBefore)} in an earlier attempt, with no pass since`;
  if (counts.cancelled > 0 && counts.pending === 0) return `has ${counted(counts.cancelled, "cancelled job")}`;
  return pull.state === "open" && (counts.pending > 0 || !gate.pass) ? "has no failures so far" : "has no failures";
}

/** What the PR's landing did to trunk. It outweighs what the PR's own runs showed. */
function aftermath(landed, jobs = []) {
  const windows = landed ? landed.windows.filter(({ culprit }) => !culprit || culprit === landed.sha) : [];
  if (windows.length === 0) return {};
  const excused = jobs.flatMap(({ failures }) => failures ?? []).filter(isExcused);
  const missed = windows.find((window) => excused.some(({ identity }) => identity === window.identity));
  return {
    outcome: `${windows.some(({ culprit }) => culprit) ? "broke" : "may have broken"} ${landed.branch} when it landed`,
    broken: [
      missed && h("p", "The PR's own runs had ", h("code", failureName(missed)), " too, and redcause excused it."),
      breakageList(breakages(windows)),
    ],
  };
}

function earlierTable(runs, head) {
  return table(runs, {
    "Verdict.tight": resultBadge,
    "Job.job": (run) => runLink(run.run, run.job),
    "Head.tight": ({ commit }) => [h("span.sha", shortSha(commit)), commit === head && " (current)"],
    "Attempt.number": ({ attempt }) => attempt,
    "Failure.wide": (run) => failureTitle(worstFirst(run.failures)[0]),
    "When.tight": (run) => when(run.time),
  });
}

export function render({ landed, pull, slowed, failed, failing, earlier, isCut }) {
  const { outcome, broken } = aftermath(landed, pull?.jobs);
  if (!pull) {
    return [
      heading(`PR ${landed.pr} ${outcome ?? "has landed"}`),
      nothing(landing(landed.sha), " None of its own runs is stored."),
      broken,
    ];
  }
  const others = pull.jobs.filter((job) => !job.verdict || job.summary);
  const base = pull.jobs.find((job) => job.base)?.base;
  const { counts } = pull;
  const totals = {
    ...Object.fromEntries(VERDICTS.map((name) => [name, counts[name]])),
    success: counts.passed,
    running: counts.pending,
    cancelled: counts.cancelled,
  };
  const total = ([result, count]) => count > 0 && badge(result, `${count} ${result.replace("success", "passed")}`);
  const chip = (job) =>
    h("a", { href: page("run", { id: job.run }), title: wordFor(resultOf(job)) }, badge(resultOf(job), job.job));
  return [
    gateAnswer(pull),
    heading(`PR ${pull.pr} ${outcome ?? answer(pull, failing, earlier)}`, Object.entries(totals).map(total)),
    facts(
      pull.state,
      pull.author && `by ${pull.author}`,
      h("span", "head ", h("span.sha", shortSha(pull.head))),
      base && h("span", "base ", commitLink(base)),
    ),
    broken,
    broken && failed.length > 0 && h("h2", "Before it landed"),
    failed.map(failedJobs),
    failing.map(failingJob),
    slowed.length > 0 &&
      section(
        "Much slower than on trunk",
        slowerTable(slowed, null, { "Job.job": (row) => runLink(row.run, row.job) }),
      ),
    others.length > 0 && section(failed.length > 0 ? "Other jobs" : "Jobs", h("p.chips", others.map(chip))),
    earlier.length > 0 &&
      section(
        "Earlier failures",
        isCut && facts(`These are from the PR's first ${MAX_RUNS} failed runs. It has more.`),
        earlierTable(earlier, pull.head),
      ),
  ];
}
