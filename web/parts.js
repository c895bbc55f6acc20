// The pieces that pages share.

import { h, joined } from "./dom.js";
import { capitalised, shortSha, when } from "./format.js";
import { commitLink, here, linkIf, page, prLink, reader, runLink, samePage } from "./links.js";

/** Each result has a sign and a word, so that colour is never the only clue. */
export const RESULTS = {
  introduced: ["✕", "introduced"],
  unknown: ["?", "unknown"],
  upstream: ["↑", "upstream"],
  flaky: ["~", "flaky"],
  recovered: ["↻", "passed on a rerun"],
  success: ["✓", "passed"],
  running: ["…", "running"],
  cancelled: ["⊘", "cancelled"],
  skipped: ["–", "skipped"],
  summary: ["Σ", "sums up others"],
};
export const VERDICTS = ["introduced", "unknown", "upstream", "flaky"];

export const resultOf = (run) => (run.summary ? "summary" : (run.result ?? run.verdict ?? run.conclusion ?? "running"));
const known = (result) => (Object.hasOwn(RESULTS, result) ? result : "unknown");
export const wordFor = (result) => RESULTS[known(result)][1];

export function badge(result, text = wordFor(result)) {
  return h(`span.badge.${known(result)}`, h("span", { "aria-hidden": "true" }, RESULTS[known(result)][0]), " ", text);
}

export const isExcused = (judged) => ["upstream", "flaky"].includes(resultOf(judged));
export const isOnlyLikely = (judged) => isExcused(judged) && judged.proven === false;

const RULINGS = ["ruled_flake", "ruled_breakage", "unstable_job", "overruled", "quarantined"];

/** The decision of a run, or of one of its failures, that is a person's and not the evidence's. */
export const rulingBehind = (judged) =>
  [judged, ...(judged.failures ?? [])].find(({ reason }) => RULINGS.includes(reason));

/** For a run or a failure. An excuse that is not proven says so. */
export function resultBadge(judged) {
  const result = resultOf(judged);
  return badge(result, isOnlyLikely(judged) ? `likely ${result}` : wordFor(result));
}

/** One run as a small square. */
export function cell(run, description, mayOpen = !reader.isGuest) {
  const { result } = run;
  const label = `${description}: ${wordFor(result)}`;
  const attributes = { href: mayOpen && page("run", { id: run.run }), title: label, "aria-label": label };
  return h(`a.cell.${known(result)}`, attributes, RESULTS[known(result)][0]);
}

export function legend(results, ...more) {
  const entry = (result) => h("span", h(`span.cell.${result}`, RESULTS[result][0]), " ", wordFor(result));
  return h("p.legend", results.map(entry), more);
}

export function heading(title, ...aside) {
  return h("div.heading", h("h1", title), h("div.aside", aside));
}

export const section = (title, ...content) => h("section", h("h2", title), content);
export const facts = (...items) => h("p.facts", joined(items));
export const nothing = (...text) => h("p.nothing", text);
export const fold = (title, key, ...content) => h("details", h("summary", { "data-key": key }, title), content);
export const tiles = (...all) => h("dl.tiles", all);
export const tile = (name, value, note) => h("div", h("dt", name), h("dd", value), h("dd.note", note));

/** An error's message as a sentence. A repository's name keeps its case. */
export function problemText({ message }) {
  const text = message.startsWith(`${here.repo} `) ? message : capitalised(message);
  return /[.?]$/.test(text) ? text : `${text}.`;
}

/** The first few in a line, and the rest a click away. */
export function someOf(items, most = 3) {
  const rest = h("span", " ", joined(items.slice(most), ", "));
  const more = h("summary", { "data-key": rest.textContent }, `and ${items.length - most} more`);
  return [joined(items.slice(0, most), ", "), items.length > most && [" ", h("details.inline", more, rest)]];
}

const COLUMNS_ON_A_PHONE = 3;

/** `columns` maps each heading to what its cell holds. A class may follow the heading, as in "Runs.number". */
export function table(rows, columns) {
  const specs = Object.entries(columns).map(([key, content]) => [...key.split("."), content]);
  const cellOf = (tag, spec, content) => h([tag, ...spec.slice(1, -1)].join("."), { "data-label": spec[0] }, content);
  const head = specs.map((spec) => cellOf("th", spec, spec[0]));
  const line = (row) => specs.map((spec) => cellOf("td", spec, spec.at(-1)(row)));
  const body = rows.map((row) => h("tr", line(row)));
  return h(
    "div.card.flush.scrolls",
    h(
      specs.length > COLUMNS_ON_A_PHONE ? "table.list.stacks" : "table.list",
      h("thead", h("tr", head)),
      h("tbody", body),
    ),
  );
}

/** Links that set one parameter of this page. `options` maps each value to its text. */
export function choice(name, options, fallback, resets = {}) {
  const link = ([value, text]) =>
    h(
      "a",
      { href: samePage({ ...resets, [name]: value }), "aria-current": (here[name] ?? fallback) === value && "true" },
      text,
    );
  return h("nav.choice", { "aria-label": name }, Object.entries(options).map(link));
}

/** The period in the address, within the daemon's limits. */
export const daysAsked = (fallback) => Math.min(Math.max(Number(here.days ?? fallback), 1), 3650);

export const daysChoice = (fallback) =>
  choice("days", { 7: "7 days", 30: "30 days", 90: "90 days", 365: "Year" }, fallback);

/** A form that sets one parameter of this page. */
export function filter(name, label, resets = {}) {
  const onsubmit = (event) => {
    event.preventDefault();
    location.assign(samePage({ ...resets, [name]: event.target.elements[name].value }));
  };
  const input = h("input", { type: "search", name, value: here[name], placeholder: label, "aria-label": label });
  return h("form", { onsubmit, "data-key": name }, input);
}

export const ownerLinks = (owners) => someOf(owners.map((owner) => linkIf(false, "", page("flaky", { owner }), owner)));

/** Only a run's timing can tell a job that hung from one that ran out of time, so its failure claims neither. */
export const messageOf = ({ message }) => (message === "The job ran out of time." ? "The job timed out." : message);

export const failureName = (failure) => failure.subject ?? messageOf(failure) ?? failure.text ?? "(no log)";

/** The subject, and below it the message. */
export function failureTitle(failure, href) {
  const name = href ? h("a.name", { href }, failureName(failure)) : h("span.name", failureName(failure));
  const message = failure.subject && messageOf(failure);
  return [name, message && h("div.message", { title: message }, message)];
}

export function placeOf(run) {
  if (run.pr) return prLink(run.pr);
  return h("span", run.branch, " ", run.branch ? commitLink(run.commit, run.branch) : shortSha(run.commit));
}

export function runTable(runs, more = {}) {
  return table(runs, {
    "Verdict.tight": resultBadge,
    "Job.job": (run) => runLink(run.run, run.job),
    "On.tight": placeOf,
    ...more,
    "When.tight": (run) => when(run.time),
  });
}
