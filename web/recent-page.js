import { get } from "./api.js";
import { h } from "./dom.js";
import { here, logAddress, samePage } from "./links.js";
import { failureTitle, heading, nothing, runTable } from "./parts.js";

export const load = () => get("recent", { repo: here.repo, after: here.after, limit: 50 });

export function firstFailure({ run, failure, failures }) {
  return [
    failureTitle(failure, failure.line > 0 && logAddress(run, failure.line)),
    failures > 1 && h("div.quiet", `and ${failures - 1} more`),
  ];
}

export function render({ runs, next }) {
  return [
    heading("Recent failures"),
    runs.length > 0 ? runTable(runs, { "Failure.wide": firstFailure }) : nothing("No run has failed."),
    next && h("p", h("a.button", { href: samePage({ after: next }) }, "Older →")),
  ];
}
