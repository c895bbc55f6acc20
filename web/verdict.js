// A failed run's failures, each with its verdict and its evidence.

import { h, joined } from "./dom.js";
import { beside, excerpt } from "./excerpt.js";
import { experimentFacts } from "./experiment.js";
import { flakeFacts } from "./flake.js";
import { capitalised, chance, counted, sentence, shortSha } from "./format.js";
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
  rulingBehind,
  someOf,
} from "./parts.js";
import { weighing } from "./weighing.js";
import { windowFacts } from "./window.js";

const FAILURES_SHOWN = 5;
const ADVICE = { fix: "fix it", rebase: "rebase", retry: "retry the job", wait: "wait for trunk" };

/** One square for each trunk commit around the base: the run that has this failure, or else this job's worst. */
function strip({ commits }, failure, run) {
  if (!commits.some(({ runs }) => runs.length > 0)) return null;
  const hasIt = ({ shares }) => shares.includes(failure.signature);
  const worst = (runs) => runs.findLast(({ result }) => result !== "success") ?? runs.at(-1);
  const pick = (runs) => {
    const own = runs.filter(({ job }) => job === run.job);
    return own.find(hasIt) ?? runs.find(hasIt) ?? worst(own) ?? worst(runs);
  };
  const others = new Set(commits.map(({ runs }) => pick(runs)?.job).filter((job) => job && job !== run.job));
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
      others.size > 0 && [" Some squares are of related jobs: ", someOf([...others]), "."],
      legend(results),
    ),
  );
}

function placeBeside(other, run) {
  const where = other.pr ? `PR ${other.pr}` : shortSha(other.commit);
  const place = other.job === run.job ? where : `${other.job} on ${where}`;
  const isSameJob = other.job === run.job && other.commit === run.commit;
  return other.attempt > 1 || isSameJob ? `${place}, attempt ${other.attempt}` : place;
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
  const others = failure.evidence.filter((id) => id !== run.run);
  return others.length > 0 && h("p.facts.evidence", "Evidence: ", joined(others.map(link)));
}

const toProve = (judged, { isPast }) =>
  isOnlyLikely(judged) &&
  h("p.unproven", h("b", "Likely, but not proven. "), !isPast && sentence(judged.to_prove ?? ""));

/** A ruling settles the verdict, but shows nothing about the cause. */
function certainty(failure) {
  if (rulingBehind(failure)) return [h("b", "by a person's ruling")];
  return [
    `${chance(failure.blame)} chance that the change caused it`,
    failure.proven && isExcused(failure) && h("b.better", "proven"),
  ];
}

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
        certainty(failure),
      ),
      h("p", sentence(failure.explanation), failure.provisional && " This may still change."),
      failure.to_prove !== run.to_prove && toProve(failure, run),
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

/** It is an order only if the merge waits for it, and a PR that is merged or closed gets none. */
function nextStep({ action, rebase_onto: onto, isPast, isHarmless, required }) {
  if (isPast) return null;
  const rest = [onto && [" onto ", commitLink(onto)], "."];
  if (!isHarmless) return h("b", action === "none" ? "Nothing needs doing" : capitalised(ADVICE[action]), rest);
  return [
    h("b", required ? "It does not block the merge." : "It is not required, so it does not block the merge."),
    action !== "none" && [" To make it pass, ", ADVICE[action], rest],
  ];
}

export function advice(run) {
  const isOwnReason = !run.failures.some(({ explanation }) => explanation === run.explanation);
  return h(
    "div.advice",
    h(
      "p",
      nextStep(run),
      isOwnReason && [" ", sentence(run.explanation)],
      run.masked && " The job stopped before the change was tested.",
      run.not_run && [" ", sentence(run.not_run)],
      " ",
      !reader.isGuest && h("a.quiet", { href: page("rulings", { kind: "overrule", target: run.run }) }, "Overrule"),
    ),
    run.first_verdict &&
      run.first_verdict !== run.verdict &&
      facts(h("span", "At first this run was judged ", badge(run.first_verdict))),
    toProve(run, run),
    run.commands && !run.isPast && h("pre", run.commands.join("\n")),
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

/** `around` is the run's strip, if that was loaded. The first `unfolded` excerpts are open. */
export function failureList(run, around, unfolded) {
  const items = run.failures.map((failure, index) => failureItem(failure, run, around, index < unfolded));
  const rest = items.slice(FAILURES_SHOWN);
  return [
    h("ul.failures", items.slice(0, FAILURES_SHOWN)),
    rest.length > 0 && fold(counted(rest.length, "more failure"), run.run, h("ul.failures", rest)),
  ];
}
