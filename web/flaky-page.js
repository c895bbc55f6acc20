import { get } from "./api.js";
import { everyDay, smallBars } from "./charts.js";
import { duration, number, when } from "./format.js";
import { here, historyAddress, runLink } from "./links.js";
import { choice, daysChoice, facts, failureTitle, heading, nothing, table } from "./parts.js";

const DAYS = "30";

export const load = () => get("flaky", { repo: here.repo, days: here.days ?? DAYS, by: here.by, limit: 50 });

export function render({ flaky }) {
  const days = Math.min(Number(here.days ?? DAYS), 365);
  const last = flaky
    .map((flake) => flake.last_seen)
    .sort()
    .at(-1);
  const columns = {
    "Failure.wide": (flake) => failureTitle(flake, historyAddress(flake, flake.last_run)),
    "Over time": (flake) => smallBars(everyDay(flake.days, days, last), ["flaky", "recovered"]),
    "Runs lost.number": (flake) => number(flake.runs),
    "Time lost.number": (flake) => (flake.minutes > 0 ? duration(flake.minutes * 60) : "–"),
    "PRs.number": (flake) => number(flake.prs),
    "Recovered.number": (flake) => number(flake.recovered),
    "Last seen.tight": (flake) => runLink(flake.last_run, when(flake.last_seen)),
  };
  return [
    heading("Flaky failures", choice("by", { runs: "By runs", minutes: "By time" }, "runs"), daysChoice(DAYS)),
    facts(
      "Ranked by what they cost, up to the latest failure. A test that recovered passed on a rerun inside its job.",
    ),
    flaky.length > 0 ? table(flaky, columns) : nothing("Nothing has flaked in this time."),
  ];
}
