// Commits by jobs, with the windows drawn across them.

import { h } from "./dom.js";
import { shortSha, when } from "./format.js";
import { here, prLink } from "./links.js";
import { cell, failureName } from "./parts.js";
import { breakages, isFix, windowAddress } from "./window.js";

const MAX_NOTES = 2;
const JOBS_THAT_FIT = 24;
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

/** The grid is one stop for the Tab key, and the arrows move inside it. */
function onkeydown(event) {
  const from = event.target.closest("td");
  if (!from || !Object.hasOwn(MOVES, event.key) || event.altKey) return;
  event.preventDefault();
  const [down, right] = MOVES[event.key];
  const { rows } = event.currentTarget;
  for (let step = 1; ; step++) {
    const next = rows[from.parentNode.rowIndex + step * down]?.cells[from.cellIndex + step * right];
    if (!next) return;
    if (next.querySelector("a")) return next.querySelector("a").focus();
  }
}

function onfocusin(event) {
  event.currentTarget.querySelector('[tabindex="0"]').tabIndex = -1;
  event.target.tabIndex = 0;
}

function jobCell(commit, row, job, windows) {
  const run = commit.runs.get(job);
  const attempt = run?.attempt > 1 ? `, attempt ${run.attempt}` : "";
  const crossing = windows.filter((window) => window.jobs.includes(job) && row >= window.to && row <= window.from);
  const classes = [
    "td.result",
    crossing.length > 0 && "window",
    crossing.length > 0 && crossing.every((window) => window.to === row) && "newest",
    crossing.length > 0 && crossing.every((window) => window.from === row) && "oldest",
    run?.result === "success" && commit.failed.includes(job) && "retried",
  ];
  return h(classes.filter(Boolean).join("."), run && cell(run, `${job} at ${shortSha(commit.sha)}${attempt}`));
}

function notes(commit, row, windows, viable) {
  const note = (style, word) => (window) =>
    h(
      `a.note.${style}`,
      { href: windowAddress(window), title: failureName(window) },
      h("b", word),
      " ",
      window.windows.length > 1 && `${window.windows.length} failures, such as `,
      failureName(window),
    );
  const all = [
    ...breakages(windows.filter((window) => window.from === row)).map((breakage) =>
      note("breaks", breakage.culprit === commit.sha ? "Breaks" : "First seen")(breakage),
    ),
    ...breakages(windows.filter((window) => window.fixed_by === commit.sha)).map((breakage) =>
      note("fixes", isFix(breakage) ? "Fixes" : "Passes again")(breakage),
    ),
  ];
  return h(
    "div.notes",
    commit.sha === viable && h("span.badge.success", "★ newest viable"),
    all.slice(0, all.length > MAX_NOTES ? 1 : MAX_NOTES),
    all.length > MAX_NOTES && h("span.quiet", `and ${all.length - 1} more`),
  );
}

export function grid(trunk, viable) {
  const commits = trunk.commits.map((commit) => ({
    ...commit,
    runs: new Map(commit.runs.map((run) => [run.job, run])),
  }));
  const wanted = (here.job ?? "").toLowerCase();
  const jobs = [...new Set(commits.flatMap((commit) => [...commit.runs.keys()]))]
    .filter((job) => job.toLowerCase().includes(wanted))
    .sort(new Intl.Collator("en", { numeric: true }).compare);
  const windows = trunk.windows.filter((window) => window.jobs.some((job) => jobs.includes(job)));
  const line = (commit, row) =>
    h(
      "tr",
      { "data-reveal": commit.sha === here.at },
      h("td.quiet", when(commit.time)),
      h("th.sha", { scope: "row", title: commit.sha }, shortSha(commit.sha)),
      h("td", prLink(commit.pr)),
      h("td.quiet.author", commit.author),
      jobs.map((job) => jobCell(commit, row, job, windows)),
      h("td.wide", notes(commit, row, windows, viable)),
    );
  const longest = Math.min(Math.max(...jobs.map((job) => job.length), 4), 36);
  const head = h(
    "tr",
    h("th", { colspan: 4 }, "Commit"),
    jobs.map((job) => h("th.slanted", { scope: "col", title: job }, h("span", job))),
    h("td"),
  );
  const attributes = { onkeydown, onfocusin, "--letters": longest, "aria-label": "Results by commit and job" };
  const element = h("table.grid", attributes, h("thead", head), h("tbody", commits.map(line)));
  for (const [index, link] of element.querySelectorAll("a").entries()) link.tabIndex = index === 0 ? 0 : -1;
  return h(`div.card.flush.scrolls${jobs.length <= JOBS_THAT_FIT ? ".fits" : ""}`, element);
}
