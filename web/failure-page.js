import { get } from "./api.js";
import { dailyChart, everyDay, lineChart, meter } from "./charts.js";
import { h } from "./dom.js";
import { excerpt } from "./excerpt.js";
import { flakeActions, flakeFacts } from "./flake.js";
import { counted, DAY, dayText, number, percent, when } from "./format.js";
import { here, page, runLink } from "./links.js";
import {
  daysAsked,
  daysChoice,
  failureName,
  fold,
  heading,
  messageOf,
  runTable,
  section,
  table,
  tile,
  tiles,
  VERDICTS,
} from "./parts.js";

const DAYS = "90";

export const load = () =>
  get("failure", { repo: here.repo, signature: here.signature, run: here.run, days: here.days ?? DAYS });

const MOST_PLACES = 20; // The daemon lists no more.

function places(title, rows, whole) {
  const share = ({ runs }) => [number(runs), meter(runs / whole)];
  const name = rows.length < MOST_PLACES ? title : `${title} (the top ${MOST_PLACES})`;
  return rows.length > 0 && table(rows, { [`${name}.wide`]: (row) => row.name, "Runs.number": share });
}

export function render(failure) {
  const days = daysAsked(DAYS);
  const { weeks, identity, flake } = failure;
  const total = (name) => weeks.reduce((sum, week) => sum + week[name], 0);
  const rates = weeks.map(({ week, seen, runs }) => ({ time: week, value: Math.min(seen / runs, 1) }));
  const rule = (kind, text) =>
    failure.kind !== "opaque" && h("a.button", { href: page("rulings", { kind, target: identity }) }, text);
  // The plot goes on while its jobs do, so that a failure which has stopped is seen to have.
  const end = [failure.last_seen, weeks.at(-1)?.week ?? ""].sort().at(-1);
  const sinceSeen = Date.parse(end) - Date.parse(failure.last_seen);
  const lines = excerpt(failure);
  return [
    heading(
      failureName(failure),
      flake && flakeActions(flake),
      rule("flake", "Mark as a flake"),
      rule("breakage", "Mark as a breakage"),
    ),
    failure.subject && h("p.message.whole", messageOf(failure)),
    flake && flakeFacts(flake),
    tiles(
      tile("Seen in", counted(failure.seen, "run"), `${failure.kind}, with any values · identity ${identity}`),
      tile(
        "Rate",
        percent(total("seen"), total("runs")),
        weeks.length > 0 &&
          `${number(total("seen"))} of about ${counted(total("runs"), "run")} since ${dayText(weeks[0].week)}`,
      ),
      tile("First seen", when(failure.first_seen), runLink(failure.first_run, `run ${failure.first_run}`)),
      tile("Last seen", when(failure.last_seen), runLink(failure.runs[0].run, `run ${failure.runs[0].run}`)),
    ),
    lines && fold("The latest log excerpt", "excerpt", lines),
    h("div.heading", h("h2", "Its runs, and its rate by week"), daysChoice(DAYS)),
    h(
      "div.pair",
      dailyChart(
        everyDay(failure.days, days + Math.ceil(sinceSeen / DAY), end),
        [...VERDICTS, "recovered"],
        "Runs with this failure",
      ),
      rates.length > 0 && lineChart(rates, percent, "Its rate by week"),
    ),
    section(
      failure.sampled < failure.seen ? `Where, in its latest ${failure.sampled} runs` : "Where",
      h("div.pair", places("Job", failure.jobs, failure.sampled), places("Runner", failure.runners, failure.sampled)),
    ),
    section(
      failure.runs.length < failure.seen ? `The latest ${failure.runs.length} runs` : "Its runs",
      runTable(failure.runs, failure.runners.length > 0 && { Runner: (run) => run.runner }),
    ),
  ];
}
