// A failed run's failures, each with its verdict and its evidence.

import { h, joined } from "./dom.js";
import { beside, excerpt } from "./excerpt.js";
import { experimentFacts } from "./experiment.js";
import { flakeFacts } from "./flake.js";
import { chance, counted, sentence, shortSha } from "./format.js";
import { commitLink, historyAddress, logAddress, otherRunLink, page, reader } from "./links.js";
import {
  badge,
  cell,
  facts,
  failureTitle,
  fold,
  isExcused,
  isOnlyLikely,
  legend,
  RESULTS,
  resultBadge,
  resultOf,
} from "./parts.js";
import { weighing } from "./weighing.js";
import { windowFacts } from "./window.js";

const FAILURES_SHOWN = 5;
const ADVICE = {
  fix: "Fix it.",
  rebase: "Rebase.",
  retry: "Retry the job.",
  wait: "Wait for trunk.",
  none: "Nothing needs doing.",
};

/** One square for each trunk commit around the base: the run that has this failure, or else the worst. */
function strip({ commits }, failure, run) {
  if (!commits.some(({ runs }) => runs.length > 0)) return null;
  const hasIt = ({ shares }) => shares.includes(failure.signature);
  const pick = (runs) => runs.find(hasIt) ?? runs.findLast(({ result }) => result !== "success") ?? runs.at(-1);
  const square = ({ sha, base, runs }) => {
    const shown = pick(runs);
    const same = shown && hasIt(shown);
    const note = same ? ", with this failure" : "";
    const content = shown
      ? cell(shown, `${shown.job} at ${shortSha(sha)}${note}`)
      : h("span.cell.absent", { title: `${shortSha(sha)}: not run` }, "·");
    return h(same ? "span.same" : "span", content, base && h("span.base", run.pr ? "base" : "here"));
  };
  const seen = commits.filter(({ runs }) => runs.some(hasIt)).length;
  const results = Object.keys(RESULTS).filter((name) => commits.some(({ runs }) => pick(runs)?.result === name));
  return h(
    "div.strip",
    h("div.squares", commits.map(square)),
    h(
      "span.quiet",
      "Trunk, oldest first. ",
      seen > 0 ? `This failure, underlined, is on ${counted(seen, "commit")}.` : "None has this failure.",
      legend(results),
    ),
  );
}

function placeBeside(other, run) {
  const where = other.pr ? `PR ${other.pr}` : shortSha(other.commit);
  const place = other.job === run.job ? where : `${other.job} on ${where}`;
  return other.attempt > 1 ? `${place}, attempt ${other.attempt}` : place;
}

function evidence(failure, run) {
  const link = (id) => {
    const other = run.runs?.[id];
    if (!other) return otherRunLink({ run: id }, `run ${id}`);
    const result = other.shares.includes(failure.signature)
      ? "fails alike"
      : resultOf(other).replace("success", "passed").replace("failure", "failed");
    return otherRunLink(other, `${placeBeside(other, run)} (${result})`);
  };
  return failure.evidence.length > 0 && h("p.facts.evidence", "Evidence: ", joined(failure.evidence.map(link)));
}

const toProve = (judged) =>
  isOnlyLikely(judged) && h("p.unproven", h("b", "Likely, but not proven. "), sentence(judged.to_prove ?? ""));

function failureLines(failure, run) {
  const { witness } = failure;
  if (!witness?.failure.excerpt.text || !run.runs[witness.run] || !failure.excerpt.text)
    return ["Log excerpt", excerpt(failure)];
  const other = run.runs[witness.run];
  const place = placeBeside(other, run);
  return [`Log excerpt, beside that of ${place}`, beside(failure, witness.failure, otherRunLink(other, place))];
}

function failureItem(failure, run, around, unfolded) {
  const hasLine = failure.line > 0 && !failure.pattern?.startsWith("junit-xml.");
  const [title, lines] = failureLines(failure, run);
  const key = `${run.run} ${failure.signature}`;
  return h(
    "li",
    resultBadge(failure),
    h(
      "div",
      failureTitle(failure),
      facts(
        failure.kind === "opaque" ? "best guess" : failure.kind,
        failure.step && h("span", "step ", h("code", failure.step)),
        failure.stream && h("span", "in ", h("code", failure.stream)),
        hasLine && h("a", { href: logAddress(run.run, failure.line) }, `line ${failure.line} of the log`),
        failure.line > 0 && !reader.isGuest && h("a", { href: historyAddress(failure, run.run) }, "history"),
        `${chance(failure.blame)} chance that the change caused it`,
        failure.proven && isExcused(failure) && h("b.better", "proven"),
      ),
      h("p", sentence(failure.explanation), failure.provisional && " This may still change."),
      failure.to_prove !== run.to_prove && toProve(failure),
      evidence(failure, run),
      experimentFacts(failure.experiment),
      failure.flake && flakeFacts(failure.flake),
      failure.window && windowFacts(failure.window),
      around && strip(around, failure, run),
      lines && (unfolded ? lines : fold(title, key, lines)),
      weighing(failure.weights, key),
    ),
  );
}

export function advice(run) {
  const isOwnReason = !run.failures.some(({ explanation }) => explanation === run.explanation);
  return h(
    "div.advice",
    h(
      "p",
      h("b", ADVICE[run.action]),
      run.rebase_onto && [" The first commit known to help is ", commitLink(run.rebase_onto), "."],
      isOwnReason && [" ", sentence(run.explanation)],
      run.masked && " The job stopped before the change was tested.",
      run.not_run && [" ", sentence(run.not_run)],
      " ",
      !reader.isGuest && h("a.quiet", { href: page("rulings", { kind: "overrule", target: run.run }) }, "Overrule"),
    ),
    run.first_verdict &&
      run.first_verdict !== run.verdict &&
      facts(h("span", "At first this run was judged ", badge(run.first_verdict))),
    toProve(run),
    run.commands && h("pre", run.commands.join("\n")),
    run.rerun && [h("p", "To run just the failed tests:"), h("pre", run.rerun)],
  );
}

/** What a log that is still growing has shown. */
export function announcedList(id, failures) {
  const item = (failure) =>
    h("li", badge("running", "so far"), h("div", failureTitle(failure, logAddress(id, failure.line))));
  return [
    h("p.advice", "The job is still running. Later lines may show these to be harmless."),
    h("ul.failures", failures.map(item)),
  ];
}

/** `around` is the run's strip and `timeout` its timing's, if they were loaded. The first `unfolded` excerpts are open. */
export function failureList(run, { around, timeout }, unfolded) {
  // The failure's own message cannot tell a job that hung from one that was slow.
  const explained = (failure) =>
    timeout?.stall === "hung" && failure.kind === "timeout" && failure.line === timeout.line
      ? { ...failure, message: "The job hung." }
      : failure;
  const items = run.failures.map((failure, index) => failureItem(explained(failure), run, around, index < unfolded));
  const rest = items.slice(FAILURES_SHOWN);
  return [
    h("ul.failures", items.slice(0, FAILURES_SHOWN)),
    rest.length > 0 && fold(counted(rest.length, "more failure"), run.run, h("ul.failures", rest)),
  ];
}
