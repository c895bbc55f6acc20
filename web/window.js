// Windows, each a stretch of trunk with one failure, and the breakages that they make up.

import { h, joined } from "./dom.js";
import { counted, duration, when } from "./format.js";
import { commitLink, historyAddress, prLink, reader, runLink } from "./links.js";
import { badge, facts, failureTitle, fold, ownerLinks, someOf } from "./parts.js";

// The daemon names no more.
const MAX_SUSPECTS = 50;
const JOBS_IN_BRIEF = 20;
const BREAKAGES_SHOWN = 4;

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
  return h(
    "span",
    "First seen at ",
    only(window.first_bad),
    window.began_as_flake && ", where it was judged a flake",
    suspects.length > 1 && [
      ", and may have come with any of ",
      someOf(suspects.map(commit)),
      suspects.length === MAX_SUSPECTS && ", or an earlier commit",
    ],
  );
}

/** Whether the first commit to pass is known to be the fix. A one-off failure that blames nobody needed none. */
export const isFix = (window) => window.untested_before_fix === 0 && (window.culprit !== null || window.commits > 1);

export const windowAddress = (window) => historyAddress(window, window.run);

/** Who broke trunk, for how long, and where. */
export function windowFacts(window) {
  const lasted = (Date.parse(window.fixed_at) - Date.parse(window.broken_at)) / 1000;
  const ending = window.reverted_by ? "reverted by " : isFix(window) ? "fixed by " : "passes again from ";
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

const title = (window) => h("div.oneline", failureTitle(window, windowAddress(window)));

export function breakageList(all) {
  const item = (breakage) => {
    const others = breakage.windows.filter(({ identity }) => identity !== breakage.identity);
    const key = `${breakage.first_bad} ${breakage.fixed_by}`;
    return h(
      "li",
      breakage.fixed_by ? badge("success", "ended") : badge("introduced", "open"),
      h(
        "div",
        title(breakage),
        windowFacts(breakage),
        others.length > 0 &&
          fold(`${counted(others.length, "more failure")} that began with it`, key, others.map(title)),
      ),
    );
  };
  const list = (some) => h("ul.card.flush.windows", some.map(item));
  const rest = all.slice(BREAKAGES_SHOWN);
  return [
    all.length > 0 && list(all.slice(0, BREAKAGES_SHOWN)),
    rest.length > 0 && fold(counted(rest.length, "more breakage"), `more-${rest[0].fixed_by === null}`, list(rest)),
  ];
}
