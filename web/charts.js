// Plots. Each has its numbers in a table or a label too.

import { h, svg } from "./dom.js";
import { DAY, dayText, number } from "./format.js";
import { fold, table, wordFor } from "./parts.js";

const sum = (counts, series) => series.reduce((total, name) => total + (counts[name] ?? 0), 0);

const MAX_BARS = 100;

/** Counts for each of the `count` days up to `last`, or for each week if the days would be too many to draw. */
export function everyDay(days, count, last = days.at(-1).day) {
  const width = count > MAX_BARS ? 7 * DAY : DAY;
  const length = Math.ceil((count * DAY) / width);
  const start = (Math.floor(Date.parse(last) / DAY) + 1) * DAY - length * width;
  const periods = Array.from({ length }, (_, index) => ({ day: new Date(start + index * width).toJSON() }));
  for (const { day, ...counts } of days) {
    const period = periods[Math.floor((Date.parse(day) - start) / width)] ?? {};
    for (const [name, runs] of Object.entries(counts)) period[name] = (period[name] ?? 0) + runs;
  }
  return periods;
}

function bars(days, series, most) {
  const column = (counts) => {
    const present = series.filter((name) => counts[name] > 0);
    const parts = present.map((name) => `${number(counts[name])} ${wordFor(name)}`);
    const blocks = present.map((name) => h(`span.fill.${name}`, { "--size": counts[name] / most }));
    return h("div.column", { title: `${dayText(counts.day)}: ${parts.join(", ") || "none"}` }, blocks);
  };
  return h("div.bars", days.map(column));
}

function framed(plot, description, format, most, first, last) {
  const axes = [
    h("span.top", format(most)),
    h("span.zero", format(0)),
    h("div.dates", h("span", dayText(first)), h("span", dayText(last))),
  ];
  return h("div.chart", { role: "img", "aria-label": description }, h("div.plot", plot), axes);
}

const busiest = (days, series) => Math.max(1, ...days.map((counts) => sum(counts, series)));

/** Stacked bars of results, one for each period. */
export function dailyChart(days, allSeries, description) {
  const series = allSeries.filter((name) => days.some((counts) => counts[name] > 0));
  const most = busiest(days, series);
  const keys = series.map((name) => h("span", h(`span.fill.${name}`), " ", wordFor(name)));
  const columns = series.map((name) => [`${wordFor(name)}.number`, (counts) => number(counts[name] ?? 0)]);
  const rows = days.filter((counts) => sum(counts, series) > 0).reverse();
  return h(
    "div.card",
    framed(bars(days, series, most), description, number, most, days[0].day, days.at(-1).day),
    h("p.legend", keys),
    fold(
      "As a table",
      description,
      table(rows, { From: (counts) => dayText(counts.day), ...Object.fromEntries(columns) }),
    ),
  );
}

export function smallBars(days, series) {
  const label = `Seen in ${days.filter((counts) => sum(counts, series) > 0).length} of ${days.length} periods`;
  return h("div.spark", { role: "img", "aria-label": label }, bars(days, series, busiest(days, series)));
}

/** `points` have a `time` and a `value`, and the plot starts at zero. */
function line(points, most, format) {
  const times = points.map((point) => Date.parse(point.time));
  const span = times.at(-1) - times[0];
  const spots = points.map(({ value }, index) => [
    span ? (100 * (times[index] - times[0])) / span : 50,
    100 - (100 * value) / most,
  ]);
  const dot = ({ time, value }, index) =>
    svg("path", { class: "dot", d: `M${spots[index]}h0` }, svg("title", {}, `${dayText(time)}: ${format(value)}`));
  return svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    svg("path", { class: "area", d: `M${spots[0][0]},100L${spots.join("L")}V100` }),
    svg("path", { d: `M${spots.join("L")}` }),
    points.map(dot),
  );
}

/** The top of the axis, which needs a height even if every value is zero. */
const highest = (points) => Math.max(...points.map((point) => point.value)) || 1;

export function lineChart(points, format, description) {
  const most = highest(points);
  const columns = { Date: (point) => dayText(point.time), "Value.number": (point) => format(point.value) };
  return h(
    "div.card",
    framed(line(points, most, format), description, format, most, points[0].time, points.at(-1).time),
    fold("As a table", description, table(points.toReversed(), columns)),
  );
}

export function smallLine(points, format) {
  const label = `From ${format(points[0].value)} to ${format(points.at(-1).value)}`;
  return h("div.spark", { role: "img", "aria-label": label }, line(points, highest(points), format));
}

/** A share of a whole, beside a number that says it. */
export const meter = (share) => h("span.meter", { "aria-hidden": "true" }, h("span", { "--size": Math.min(share, 1) }));
