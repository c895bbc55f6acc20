import { get } from "./api.js";
import { dailyChart, everyDay, lineChart } from "./charts.js";
import { h } from "./dom.js";
import { counted, number, percent } from "./format.js";
import { commitLink, here, page, prLink, runLink } from "./links.js";
import {
  badge,
  daysAsked,
  daysChoice,
  facts,
  failureTitle,
  heading,
  nothing,
  section,
  table,
  tile,
  tiles,
  VERDICTS,
} from "./parts.js";
import { windowAddress } from "./window.js";

const DAYS = "30";

export const load = () => get("quality", { repo: here.repo, days: here.days ?? DAYS });

function mistakeTable(mistakes) {
  return table(mistakes, {
    "PR.tight": ({ pr }) => prLink(pr),
    "Failure.wide": ({ window }) => failureTitle(window, windowAddress(window)),
    "Excused in.tight": ({ run }) => runLink(run, `run ${run}`),
    "Landed as.tight": ({ landed, window }) => commitLink(landed, window.branch),
    "Trunk broken for.number": ({ window }) => counted(window.commits, "commit"),
  });
}

function revisionTable(revisions) {
  return table(
    revisions.toSorted((a, b) => b.runs - a.runs),
    {
      "First verdict": ({ first }) => badge(first),
      Now: ({ now }) => badge(now),
      "Runs.number": ({ runs, first, now }) => h("a", { href: page("recent", { first, now }) }, number(runs)),
    },
  );
}

export function render({ totals, days, revisions, mistakes }) {
  const title = heading("How well redcause does", daysChoice(DAYS));
  if (totals.runs === 0) return [title, nothing("No run has failed, so there are no verdicts yet.")];
  const share = (name, count, note, by) => {
    const text = `${number(count)} ${note}`;
    return tile(
      name,
      percent(count, totals.runs),
      by && count > 0 ? h("a", { href: page("recent", { by }) }, text) : text,
    );
  };
  const periods = everyDay(days, daysAsked(DAYS));
  const unknown = periods
    .filter(({ runs }) => runs > 0)
    .map((one) => ({ time: one.day, value: one.unknown / one.runs }));
  return [
    title,
    facts(`${counted(totals.runs, "failed run")}, up to the latest`),
    tiles(
      share("Excused", totals.upstream + totals.flaky, "upstream or flaky"),
      share("Unknown", totals.unknown, "with too little evidence"),
      share("Opaque", totals.opaque, "that no pattern explains"),
      share("Revised", totals.revised, "changed by later evidence", "evidence"),
      share("Overruled", totals.overruled, "changed by a person's ruling", "ruling"),
      tile("Our mistakes", number(totals.mistakes), "excused, then broke trunk"),
    ),
    totals.overruled > 0 && facts("A revised verdict leaves Revised once a ruling decides it."),
    h(
      "div.pair",
      section("Verdicts over time", dailyChart(periods, VERDICTS, "Verdicts over time")),
      section("The share that is unknown", lineChart(unknown, percent, "The share of verdicts that is unknown")),
    ),
    section(
      "Excused failures that then broke trunk",
      mistakes.length > 0 ? mistakeTable(mistakes) : nothing("None in this time."),
      mistakes.length < totals.mistakes &&
        facts(`These are the latest ${mistakes.length} of the ${number(totals.mistakes)}.`),
    ),
    section(
      "First verdicts that changed",
      revisions.length > 0 ? revisionTable(revisions) : nothing("None in this time."),
    ),
  ];
}
