import { get } from "./api.js";
import { h, joined } from "./dom.js";
import { counted, sentence, shortSha } from "./format.js";
import { commitLink, here, outsideLink, page, runLink } from "./links.js";
import { badge, facts, failureTitle, heading, resultOf, runTable, section, VERDICTS } from "./parts.js";
import { slowerTable, timeoutNote } from "./timing.js";
import { advice, failureList } from "./verdict.js";

const JOBS_IN_DETAIL = 12;

/** Jobs that fail in the same way share a card. */
function likeness(job) {
  const failures = job.failures.map(({ signature, reason, kind }) =>
    ["opaque", "timeout"].includes(kind) ? job.run : [signature, reason],
  );
  return JSON.stringify([job.reason, job.action, job.rebase_onto, job.masked, job.required, failures]);
}

async function details(job) {
  const which = { repo: here.repo, id: job.run };
  const timedOut = job.failures.some(({ kind }) => kind === "timeout");
  const [run, around, timing] = await Promise.all([
    get("run", which),
    get("strip", which),
    timedOut && get("timing", which),
  ]);
  return { runs: run.runs, around, timeout: timing.timeout };
}

export async function load() {
  const which = { repo: here.repo, pr: here.pr };
  const [pull, { slowed }, { verdicts }] = await Promise.all([
    get("pr", which),
    get("slowed", which),
    get("verdicts", which),
  ]);
  const worstFirst = VERDICTS.flatMap((verdict) => pull.jobs.filter((job) => job.verdict === verdict));
  const alike = [...Map.groupBy(worstFirst, likeness).values()];
  const failed = await Promise.all(
    alike.map(async (jobs, index) => ({ jobs, ...(index < JOBS_IN_DETAIL && (await details(jobs[0]))) })),
  );
  return { pull, slowed, failed, earlier: verdicts.filter(({ superseded }) => superseded).reverse() };
}

function failedJobs({ jobs, runs, around, timeout }) {
  const job = { ...jobs[0], runs };
  const notes = [
    job.attempt > 1 && `attempt ${job.attempt}`,
    !job.required && "not required",
    outsideLink(job.url, "CI page"),
  ];
  return h(
    "section.card.flush",
    h(
      "div.title",
      h("h3", joined(jobs.map((each) => runLink(each.run, each.job)))),
      badge(job.verdict),
      facts(...notes),
    ),
    advice(job),
    timeoutNote(timeout),
    failureList(job, around, job.verdict === "introduced" ? 1 : 0),
  );
}

function answer({ counts }) {
  if (counts.failed === 0)
    return counts.pending > 0 || counts.jobs === 0 ? "has no failures so far" : "has no failures";
  if (counts.introduced > 0) return `broke ${counted(counts.introduced, "job")}`;
  return counts.unknown > 0
    ? `has ${counted(counts.unknown, "job")} whose cause is unknown`
    : "caused none of its failures";
}

export function render({ pull, slowed, failed, earlier }) {
  const others = pull.jobs.filter((job) => !job.verdict);
  const base = pull.jobs.find((job) => job.base)?.base;
  const { counts } = pull;
  const totals = {
    ...Object.fromEntries(VERDICTS.map((name) => [name, counts[name]])),
    success: counts.passed,
    running: counts.pending,
  };
  const total = ([result, count]) => count > 0 && badge(result, `${count} ${result.replace("success", "passed")}`);
  const chip = (job) =>
    h("a", { href: page("run", { id: job.run }), title: resultOf(job) }, badge(resultOf(job), job.job));
  return [
    heading(`PR ${pull.pr} ${answer(pull)}`, Object.entries(totals).map(total)),
    facts(
      pull.state,
      pull.author && `by ${pull.author}`,
      h("span", "head ", h("span.sha", shortSha(pull.head))),
      base && h("span", "base ", commitLink(base)),
    ),
    h("p", h("b", "Merge gate: "), sentence(pull.gate.summary)),
    failed.map(failedJobs),
    slowed.length > 0 &&
      section(
        "Much slower than on trunk",
        slowerTable(slowed, null, { "Job.job": (row) => runLink(row.run, row.job) }),
      ),
    others.length > 0 && section(failed.length > 0 ? "Other jobs" : "Jobs", h("p.chips", others.map(chip))),
    earlier.length > 0 &&
      section("Earlier failures", runTable(earlier, { "Failure.wide": (run) => failureTitle(run.failures[0]) })),
  ];
}
