import { h, joined } from "./dom.js";
import { counted, duration, when } from "./format.js";
import { commitLink, historyAddress, prLink, runLink } from "./links.js";
import { facts, someOf } from "./parts.js";

function blame({ suspects, culprit, last_good: lastGood, branch }) {
  const named = culprit ? suspects.filter(({ sha }) => sha === culprit) : suspects;
  const commit = ({ sha, pr, author }) =>
    h("span", commitLink(sha, branch), (pr || author) && [" (", joined([prLink(pr), author], ", "), ")"]);
  const lead = culprit ? "Broken by " : lastGood ? "Broken by one of " : "First seen at ";
  return h("span", lead, someOf(named.map(commit)));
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
    h("span", "in ", someOf(window.jobs)),
    runLink(window.run, "first run"),
  );
}
