import { get } from "./api.js";
import { lineChart, meter, smallLine } from "./charts.js";
import { h } from "./dom.js";
import { duration, percent } from "./format.js";
import { commitLink, here, runLink, samePage } from "./links.js";
import { choice, daysChoice, facts, filter, heading, nothing, section, table } from "./parts.js";

const DAYS = "30";
const LEVELS = { test: "Tests", class: "Classes", suite: "Suites", step: "Steps" };
const NOTABLE = 0.2;

export function load() {
  const { repo, level, days = DAYS } = here;
  return get("slow", { repo, level, days, job: here.job && `*${here.job}*`, limit: 100 });
}

const points = (row) => row.trend.map(({ time, seconds }) => ({ time, value: seconds }));

function change({ seconds, was, slower_since: since }) {
  const title = was !== null && `It took ${duration(was)}`;
  if (since) {
    const factor = was ? `${Math.round(seconds / was)}× slower` : "new or far slower";
    return [h("span.worse", { title }, factor), " since ", commitLink(since)];
  }
  if (was === null) return null;
  const growth = seconds / was - 1;
  const style = growth > NOTABLE ? "worse" : growth < -NOTABLE ? "better" : "quiet";
  return h(`span.${style}`, { title }, growth < 0 ? "−" : "+", percent(Math.abs(growth)));
}

export function render({ slow, next }) {
  const plotted =
    slow.find(({ name, job }) => name === here.plot && (here.level !== "step" || job === here.in)) ?? slow[0];
  const plotAddress = ({ name, job }) => samePage({ plot: name, in: here.level === "step" ? job : null });
  const columns = {
    "Name.wide": (row) => h("a.name", { href: plotAddress(row), "aria-current": row === plotted && "true" }, row.name),
    "Job.job": (row) => runLink(row.run, row.job),
    Trend: (row) => smallLine(points(row), duration),
    "Change.number": change,
    "Time.number": (row) => [duration(row.seconds), meter(row.seconds / slow[0].seconds)],
  };
  return [
    heading("Slowest on trunk", filter("job", "Filter jobs"), choice("level", LEVELS, "test"), daysChoice(DAYS)),
    facts("From the durations in green runs' logs and JUnit reports. A time is the median of the last three."),
    plotted
      ? [
          section(plotted.name, lineChart(points(plotted), duration, "Its time on trunk")),
          table(slow, columns),
          next && facts(`These are the slowest ${slow.length}.`),
        ]
      : nothing(
          "No recent green trunk run has such durations. Have the test runner print them, as ",
          h("code", "pytest --durations=100"),
          " does, or send JUnit reports.",
        ),
  ];
}
