// A failed run's failures, each with its verdict and its evidence.

import { h, joined } from "./dom.js";
import { counted, sentence, shortSha } from "./format.js";
import { commitLink, historyAddress, logAddress, page, runLink } from "./links.js";
import { badge, cell, facts, failureTitle, fold, resultOf } from "./parts.js";
import { windowFacts } from "./window.js";

const FAILURES_SHOWN = 5;
const ADVICE = {
  fix: "Fix it.",
  rebase: "Rebase.",
  retry: "Retry the job.",
  wait: "Wait for trunk.",
  none: "Nothing needs doing.",
};

export function excerpt({ excerpt: { first, text }, line }) {
  const row = (content, index) =>
    h(
      first + index === line ? "div.line.failed" : "div.line",
      h("span.number", first + index),
      h("span.text", content),
    );
  return text && h("div.lines.excerpt", text.split("\n").map(row));
}

/** One square for each trunk commit around the base: the run that has this failure, or else the worst. */
function strip({ commits }, failure, run) {
  if (!commits.some(({ runs }) => runs.length > 0)) return null;
  const square = ({ sha, base, runs }) => {
    const same = runs.find(({ shares }) => shares.includes(failure.signature));
    const shown = same ?? runs.findLast(({ result }) => result !== "success") ?? runs.at(-1);
    const note = same ? ", with this failure" : "";
    const content = shown
      ? cell(shown, `${shown.job} at ${shortSha(sha)}${note}`)
      : h("span.cell.absent", { title: `${shortSha(sha)}: not run` }, "·");
    return h(same ? "span.same" : "span", content, base && h("span.base", run.pr ? "base" : "here"));
  };
  const seen = commits.filter(({ runs }) => runs.some(({ shares }) => shares.includes(failure.signature))).length;
  return h(
    "div.strip",
    h("div.squares", commits.map(square)),
    h(
      "span.quiet",
      "Trunk, oldest first. ",
      seen > 0 ? `This failure, underlined, is on ${counted(seen, "commit")}.` : "None has this failure.",
    ),
  );
}

function evidence(failure, run) {
  const link = (id) => {
    const other = run.runs?.[id];
    if (!other) return runLink(id, `run ${id}`);
    const where = other.pr ? `PR ${other.pr}` : shortSha(other.commit);
    const place = other.job === run.job ? where : `${other.job} on ${where}`;
    const result = other.shares.includes(failure.signature)
      ? "fails alike"
      : resultOf(other).replace("success", "passed").replace("failure", "failed");
    return runLink(id, `${place}${other.attempt > 1 ? `, attempt ${other.attempt}` : ""} (${result})`);
  };
  return failure.evidence.length > 0 && h("p.facts.evidence", "Evidence: ", joined(failure.evidence.map(link)));
}

function failureItem(failure, run, around, unfolded) {
  const hasLine = failure.line > 0 && !failure.pattern?.startsWith("junit-xml.");
  const lines = excerpt(failure);
  return h(
    "li",
    badge(failure.verdict),
    h(
      "div",
      failureTitle(failure),
      facts(
        failure.kind === "opaque" ? "best guess" : failure.kind,
        failure.step && h("span", "step ", h("code", failure.step)),
        failure.stream && h("span", "in ", h("code", failure.stream)),
        hasLine && h("a", { href: logAddress(run.run, failure.line) }, `line ${failure.line} of the log`),
        failure.line > 0 && h("a", { href: historyAddress(failure, run.run) }, "history"),
      ),
      h("p", sentence(failure.explanation), failure.provisional && " This may still change."),
      evidence(failure, run),
      failure.window && windowFacts(failure.window),
      around && strip(around, failure, run),
      lines && (unfolded ? lines : fold("Log excerpt", `${run.run} ${failure.signature}`, lines)),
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
      " ",
      h("a.quiet", { href: page("rulings", { kind: "overrule", target: run.run }) }, "Overrule"),
    ),
    run.commands && h("pre", run.commands.join("\n")),
    run.rerun && [h("p", "To run just the failed tests:"), h("pre", run.rerun)],
  );
}

/** `around` is the run's strip, if it was loaded. The first `unfolded` excerpts are open. */
export function failureList(run, around, unfolded) {
  const items = run.failures.map((failure, index) => failureItem(failure, run, around, index < unfolded));
  const rest = items.slice(FAILURES_SHOWN);
  return [
    h("ul.failures", items.slice(0, FAILURES_SHOWN)),
    rest.length > 0 && fold(counted(rest.length, "more failure"), run.run, h("ul.failures", rest)),
  ];
}
