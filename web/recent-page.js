import { get } from "./api.js";
import { h } from "./dom.js";
import { here, logAddress, samePage } from "./links.js";
import { failureTitle, heading, nothing, runTable, wordFor } from "./parts.js";

export function load() {
  const { repo, after, first, now, by } = here;
  return get("recent", { repo, after, first, now, by, limit: 50 });
}

function title({ first, now, by }) {
  if (by) return by === "ruling" ? "Verdicts that a ruling changed" : "Verdicts that later evidence revised";
  return first && now ? `Verdicts that went from ${wordFor(first)} to ${wordFor(now)}` : "Recent failures";
}

export function firstFailure({ run, failure, failures }) {
  return [
    failureTitle(failure, failure.line > 0 && logAddress(run, failure.line)),
    failures > 1 && h("div.quiet", `and ${failures - 1} more`),
  ];
}

export function render({ runs, next }) {
  return [
    heading(title(here)),
    runs.length > 0
      ? runTable(runs, { "Failure.wide": firstFailure })
      : nothing(here.by || here.first ? "There are none." : "No run has failed."),
    next && h("p", h("a.button", { href: samePage({ after: next }) }, "Older →")),
  ];
}
