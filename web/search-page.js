import { find, get } from "./api.js";
import { h, joined, nodes } from "./dom.js";
import { counted, DAY, dayText, literally, number, shortSha, when } from "./format.js";
import { LINE_BREAK } from "./header.js";
import { commitLink, here, logAddress, page, prLink, runLink, signInAddress } from "./links.js";
import {
  choice,
  facts,
  failureName,
  heading,
  nothing,
  placeOf,
  runTable,
  section,
  table,
  tile,
  tiles,
} from "./parts.js";
import { firstFailure } from "./recent-page.js";

const DAYS = "7";
const FAILURES_SHOWN = 15;
// A line that is copied from a CI page starts with one.
const TIMESTAMP = /^\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.]*Z?\]?\s+/;
const SPANS = { 1: "Day", 7: "7 days", 30: "30 days", 365: "Year" };

// A search reads many logs, so it is repeated only when the reader asks.
export const updatesItself = true;

export async function load() {
  const { repo, days = DAYS } = here;
  const lines = nodes(
    (here.q ?? "")
      .replaceAll(LINE_BREAK, "\n")
      .split("\n")
      .map((line) => line.trim().replace(TIMESTAMP, "")),
  );
  const text = lines.join("\n");
  if (!text) return null;
  const pr = text.match(/^(?:PR ?)?[#!]?(\d{1,15})$/i)?.[1];
  const [failed, recent, pull, run, commit, failure] = await Promise.all([
    get("recent", { repo, text, limit: FAILURES_SHOWN + 1 }),
    get("recent", { repo, limit: 1 }),
    pr && find("pr", { repo, pr }).then((known) => known ?? find("commit", { repo, pr })),
    find("run", { repo, id: text }),
    text.length >= 4 && find("commit", { repo, sha: /^[\dA-F]+$/.test(text) ? text.toLowerCase() : text }),
    /^[\da-f]{16}$/i.test(text) && find("failure", { repo, signature: text.toLowerCase() }),
  ]);
  const [longest] = lines.toSorted((a, b) => b.length - a.length);
  const regex = here.as === "regex" ? longest : `(?i)${literally(longest)}`;
  const since = new Date(Date.parse(recent.runs[0]?.time ?? new Date()) - days * DAY).toJSON();
  return { text, failed: failed.runs, pull, run, commit, failure, query: { repo, regex, since, limit: 50 } };
}

function sightings({ runs, lines, first, last, jobs, sightings: latest, logs }) {
  const searched = `${counted(logs.searched, "log")} searched`;
  if (runs === 0) return nothing(`No line has it, in the ${searched}.`);
  const line = (run) => (each) => h("div.message", h("a", { href: logAddress(run.run, each.line) }, each.text));
  return [
    tiles(
      tile("Found in", counted(runs, "run"), `${counted(lines, "line")}, ${searched}`),
      tile("Jobs", number(jobs.length), `most in ${jobs[0].job}`),
      tile("First in this period", when(first.time), runLink(first.run, `run ${first.run}`)),
      tile("Last seen", when(last.time), runLink(last.run, `run ${last.run}`)),
    ),
    [
      latest.length < runs && facts(`The latest ${latest.length}:`),
      table(latest, {
        "Job.job": (run) => runLink(run.run, run.job),
        "On.tight": placeOf,
        "Ended.tight": (run) => run.conclusion?.replace("_", " "),
        "Lines.wide": (run) => run.lines.map(line(run)),
        "When.tight": (run) => when(run.time),
      }),
    ],
  ];
}

function logSearch(query) {
  const results = h("div.sightings", { "aria-live": "polite" }, facts("Searching…"));
  get("search", query)
    .then(sightings, (error) => h("p.error", error.message))
    .then((content) => results.replaceChildren(...nodes(content)));
  return results;
}

export function render(data, site) {
  if (!data) return [heading("Search"), nothing("Type text from a log, a PR's number, a run's id or a commit above.")];
  const { text, failed, pull, run, commit, failure, query } = data;
  const named = nodes([
    pull && prLink(pull.pr),
    run && runLink(run.run, `run ${run.run} of ${run.job}`),
    commit?.branch && h("span", "commit ", commitLink(commit.sha, commit.branch)),
    commit?.branch === null && h("span", prLink(commit.pr), `, which has had the head ${shortSha(commit.sha)}`),
    failure && h("a", { href: page("failure", { signature: failure.identity }) }, failureName(failure)),
  ]);
  const signIn = h("a", { href: signInAddress() }, "Sign in");
  return [
    heading(`Search: ${text.replaceAll("\n", ` ${LINE_BREAK} `)}`),
    named.length > 0 && h("p.card", "Go to ", joined(named, " or ")),
    section(
      "In recent failures",
      failed.length > FAILURES_SHOWN && facts(`More than ${FAILURES_SHOWN} runs have it. The latest:`),
      failed.length > 0
        ? runTable(failed.slice(0, FAILURES_SHOWN), { "Failure.wide": firstFailure })
        : nothing("None of the latest 5,000 failed runs has it."),
    ),
    h(
      "div.heading",
      h("h2", `In logs since ${dayText(query.since)}`),
      h("div.aside", choice("as", { text: "Text", regex: "Regex" }, "text"), choice("days", SPANS, DAYS)),
    ),
    site.source !== "job" && text.includes("\n") && facts("Logs are searched for the longest of the lines."),
    site.source === "job" ? nothing(signIn, " with an operator's token to search whole logs.") : logSearch(query),
  ];
}
