// Windows, each a stretch of trunk with one failure, and the breakages that they make up.

import { h, joined } from "./dom.js";
import { counted, duration, when } from "./format.js";
import { commitLink, historyAddress, prLink, reader, runLink } from "./links.js";
import { facts, ownerLinks, someOf } from "./parts.js";

// The daemon names no more.
const MAX_SUSPECTS = 50;
const JOBS_IN_BRIEF = 20;

/** Failures that begin together and end together are one breakage. It is told as the one with the fewest suspects. */
export function breakages(windows) {
  const together = Map.groupBy(windows, (window) => `${window.first_bad} ${window.fixed_by}`);
  const vagueness = ({ culprit, last_good: lastGood, suspects }) =>
    culprit ? 0 : lastGood ? suspects.length : MAX_SUSPECTS + 1;
  return [...together.values()].map((all) => ({
    ...all.toSorted((a, b) => vagueness(a) - vagueness(b))[0],
    jobs: [...new Set(all.flatMap(({ jobs }) => jobs))].sort(),
    owners: [...new Set(all.flatMap(({ owners }) => owners))].sort(),
    commits: Math.max(...all.map(({ commits }) => commits)),
    windows: all,
  }));
}

function blame(window) {
  const { suspects, culprit, branch } = window;
  const commit = ({ sha, pr, author }) =>
    h("span", commitLink(sha, branch), (pr || author) && [" (", joined([prLink(pr), author], ", "), ")"]);
  const only = (sha) => commit(suspects.find((suspect) => suspect.sha === sha) ?? { sha });
  if (culprit) return h("span", "Broken by ", only(culprit));
  if (window.began_as_flake)
    return h("span", "First seen at ", only(window.first_bad), ", where it was judged a flake");
  if (!window.last_good) return h("span", "First seen at ", only(window.first_bad));
  return h(
    "span",
    "Broken by one of ",
    someOf(suspects.map(commit)),
    suspects.length === MAX_SUSPECTS && ", or an earlier commit",
  );
}

export const windowAddress = (window) => historyAddress(window, window.run);

/** Who broke trunk, for how long, and where. */
export function windowFacts(window) {
  const lasted = (Date.parse(window.fixed_at) - Date.parse(window.broken_at)) / 1000;
  const ending = window.reverted_by ? "reverted by " : "fixed by ";
  return facts(
    blame(window),
    h("span", "since ", when(window.broken_at)),
    counted(window.commits, "commit"),
    window.fixed_by &&
      h(
        "span",
        ending,
        commitLink(window.reverted_by ?? window.fixed_by, window.branch),
        lasted > 0 && ` after ${duration(lasted)}`,
      ),
    h(
      "span",
      "in ",
      someOf(window.jobs),
      !window.windows && window.jobs.length === JOBS_IN_BRIEF && ", and perhaps others",
    ),
    window.owners.length > 0 && h("span", "owned by ", ownerLinks(window.owners)),
    !reader.isGuest && runLink(window.run, "first run"),
  );
}
