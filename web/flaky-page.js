import { get } from "./api.js";
import { everyDay, smallBars } from "./charts.js";
import { STATES, stateBadge, trendOf } from "./flake.js";
import { DAY, dayText, duration, number, when } from "./format.js";
import { here, historyAddress, runLink } from "./links.js";
import {
  choice,
  daysAsked,
  daysChoice,
  facts,
  failureTitle,
  filter,
  heading,
  nothing,
  ownerLinks,
  table,
} from "./parts.js";

const DAYS = "30";
const FLAKES_SHOWN = 50;

export async function load() {
  const { repo, by, owner } = here;
  const [{ flaky }, { runs }] = await Promise.all([
    get("flaky", { repo, days: here.days ?? DAYS, by, owner, state: here.state || null, limit: FLAKES_SHOWN + 1 }),
    get("recent", { repo, limit: 1 }),
  ]);
  return { flaky: flaky.slice(0, FLAKES_SHOWN), isCut: flaky.length > FLAKES_SHOWN, latest: runs[0]?.time };
}

export function render({ flaky, isCut, latest }) {
  const days = Math.min(daysAsked(DAYS), 365);
  const last = [latest ?? "", ...flaky.map((flake) => flake.last_seen)].sort().at(-1) || new Date().toJSON();
  const period = `${dayText(Date.parse(last) - (days - 1) * DAY)} to ${dayText(last)}`;
  const columns = {
    "Failure.wide": (flake) => failureTitle(flake, historyAddress(flake, flake.last_run)),
    "State.tight": stateBadge,
    ...(flaky.some(({ owners }) => owners.length > 0) && { Owners: (flake) => ownerLinks(flake.owners) }),
    [period]: (flake) => smallBars(everyDay(flake.days, days, last), ["flaky", "recovered"]),
    "Trend.tight": trendOf,
    "Runs lost.number": (flake) => number(flake.runs),
    "Time lost.number": (flake) => (flake.minutes > 0 ? duration(flake.minutes * 60) : "–"),
    "PRs.number": (flake) => number(flake.prs),
    "Recovered.number": (flake) => number(flake.recovered),
    "Last seen.tight": (flake) => runLink(flake.last_run, when(flake.last_seen)),
  };
  return [
    heading(
      here.owner ? `Flaky failures of ${here.owner}` : "Flaky failures",
      filter("owner", "Filter by owner"),
      choice("state", { "": "All", ...STATES }, ""),
      choice("by", { runs: "By runs", minutes: "By time" }, "runs"),
      daysChoice(DAYS),
    ),
    facts(
      "Ranked by what they cost, up to the latest failure. A test that recovered passed on a rerun inside its job.",
    ),
    flaky.length > 0
      ? table(flaky, columns)
      : nothing(`Nothing${here.owner || here.state ? " of that kind" : ""} has flaked in this time.`),
    isCut && facts(`These are the ${FLAKES_SHOWN} that cost most.`),
  ];
}
