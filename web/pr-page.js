import { find, get, Problem } from "./api.js";
import { h, joined } from "./dom.js";
import { counted, shortSha } from "./format.js";
import { gateAnswer } from "./gate.js";
import { commitLink, here, outsideLink, page, runLink } from "./links.js";
import {
  badge,
  facts,
  failureTitle,
  heading,
  isOnlyLikely,
  nothing,
  resultBadge,
  resultOf,
  runTable,
  section,
  VERDICTS,
  wordFor,
} from "./parts.js";
import { loadAnnounced, withEvidence, worstFirst } from "./runs.js";
import { slowerTable, timeoutNote } from "./timing.js";
import { advice, announcedList, failureList } from "./verdict.js";

const JOBS_IN_DETAIL = 12;
const MAX_RUNS = 200;

/** Jobs that fail in the same way share a card. */
function likeness(job) {
  const failures = job.failures.map(({ signature, reason, kind, proven }) =>
    ["opaque", "timeout"].includes(kind) ? job.run : [signature, reason, proven],
  );
  return JSON.stringify([job.reason, job.action, job.rebase_onto, job.masked, job.not_run, job.required, failures]);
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
  if (!pull) {
    const landed = !site.isGuest && (await find("commit", which));
    if (!landed) throw new Problem(404, `nothing is known of PR ${here.pr} of ${here.repo}`);
    return { landed };
  }
  const [{ slowed }, { verdicts, next }] = await Promise.all([
    get("slowed", which),
    get("verdicts", { ...which, limit: MAX_RUNS }),
  ]);
  const alike = [...Map.groupBy(worstFirst(pull.jobs.filter((job) => !job.summary)), likeness).values()];
  const failed = await Promise.all(
    alike.map(async (jobs, index) => ({ jobs, ...(index < JOBS_IN_DETAIL && (await details(jobs[0]))) })),
  );
  const announcedIn = pull.counts.pending > 0 ? await loadAnnounced(pull.pr) : () => [];
  const failing = pull.jobs
    .map((job) => ({ job, failures: job.verdict ? [] : announcedIn(job.run) }))
    .filter(({ failures }) => failures.length > 0);
  const earlier = verdicts.filter(({ superseded }) => superseded).reverse();
  return { pull, slowed, failed, failing, earlier, isCut: next !== null };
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
    failureList(job, { around, timeout }, job.verdict === "introduced" ? 1 : 0),
  );
}

function failingJob({ job, failures }) {
  const title = h("div.title", h("h3", runLink(job.run, job.job)), badge("running"));
  return h("section.card.flush", title, announcedList(job.run, failures));
}

function answer({ counts, jobs }, failing) {
  if (counts.introduced > 0) return `broke ${counted(counts.introduced, "job")}`;
  if (counts.unknown > 0) return `has ${counted(counts.unknown, "job")} whose cause is unknown`;
  if (failing.length > 0) return `is failing in ${counted(failing.length, "running job")}`;
  if (jobs.some((job) => isOnlyLikely(job))) return "probably caused none of its failures";
  if (counts.failed > 0) return "caused none of its failures";
  if (counts.pending > 0 || counts.jobs === 0) return "has no failures so far";
  return counts.cancelled > 0 ? `has ${counted(counts.cancelled, "cancelled job")}` : "has no failures";
}

export function render({ landed, pull, slowed, failed, failing, earlier, isCut }) {
  if (landed) {
    const commit = commitLink(landed.sha, landed.branch);
    return [
      heading(`PR ${landed.pr} has landed`),
      nothing("It landed as ", commit, ". None of its own runs is stored."),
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
    heading(`PR ${pull.pr} ${answer(pull, failing)}`, Object.entries(totals).map(total)),
    facts(
      pull.state,
      pull.author && `by ${pull.author}`,
      h("span", "head ", h("span.sha", shortSha(pull.head))),
      base && h("span", "base ", commitLink(base)),
    ),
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
        runTable(earlier, { "Failure.wide": (run) => failureTitle(worstFirst(run.failures)[0]) }),
      ),
  ];
}
