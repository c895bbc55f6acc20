// Where a run's time went.

import { meter } from "./charts.js";
import { h } from "./dom.js";
import { duration, percent, sentence } from "./format.js";
import { logAddress } from "./links.js";
import { facts, section, table } from "./parts.js";

const LEVELS = { steps: "Step", suites: "Suite", classes: "Class", tests: "Test", pauses: "Silence after" };
export const SPANS_SHOWN = 8;

const named = (span, run) =>
  span.line ? h("a.name", { href: logAddress(span.run ?? run, span.line) }, span.name) : h("span.name", span.name);

export function timeoutNote(timeout) {
  return timeout && h("p.timeout", h("b", "The job timed out. "), sentence(timeout.explanation));
}

export function slowerTable(rows, run, more = {}) {
  return table(rows, {
    "Slower.wide": (row) => named(row, run),
    ...more,
    "Now.number": (row) => duration(row.seconds),
    "On trunk.number": (row) => (row.was === null ? "new or brief" : duration(row.was)),
    "Factor.number": (row) => row.was > 0 && `${(row.seconds / row.was).toFixed(1)}×`,
  });
}

const cut = (spans) => (spans.length > SPANS_SHOWN ? ` (the longest ${SPANS_SHOWN})` : "");

export function timingSection(timing, run) {
  const levels = Object.entries(LEVELS).filter(([list]) => timing[list].length > 0);
  if (levels.length === 0) return null;
  const ranking = ([list, title]) =>
    table(timing[list].slice(0, SPANS_SHOWN), {
      [`${title}${cut(timing[list])}.wide`]: (span) => named(span, run),
      "Time.number": (span) => [span.estimated && "~", duration(span.seconds)],
      "Share.number": (span) => [percent(span.share), meter(span.share)],
    });
  const onTrunk = timing.baseline?.seconds && `, and ${duration(timing.baseline.seconds)} on trunk`;
  return section(
    "Where the time went",
    h("p.facts", `The job took ${duration(timing.seconds)}`, onTrunk, "."),
    timing.slower?.length > 0 &&
      slowerTable(timing.slower.slice(0, SPANS_SHOWN), run, { "Level.tight": (row) => row.level }),
    timing.slower?.length > SPANS_SHOWN && facts(`These are the ${SPANS_SHOWN} that slowed most.`),
    h("div.pair", levels.map(ranking)),
    levels.some(([list]) => timing[list].some((span) => span.estimated)) &&
      facts("~ is an estimate from the log's timestamps."),
  );
}
