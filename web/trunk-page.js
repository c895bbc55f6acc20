import { find, get } from "./api.js";
import { h } from "./dom.js";
import { counted, sentence, shortSha, when } from "./format.js";
import { commitLink, here, page, runLink, samePage } from "./links.js";
import { badge, choice, facts, filter, heading, legend, nothing, rulingBehind, section, VERDICTS } from "./parts.js";
import { grid } from "./trunk-grid.js";
import { breakageList, breakages } from "./window.js";

const RED_JOBS_SHOWN = 8;

async function withRuling(red) {
  const run = await get("run", { repo: here.repo, id: red.run });
  return { ...red, ruling: rulingBehind(run)?.explanation };
}

export async function load(site) {
  if (site.branches.length === 0) return null;
  const { repo, branch, from } = here;
  const named = here.at && (await find("commit", { repo, sha: here.at }));
  if (named?.branch) here.at = named.sha;
  const trunk = await get("trunk", { repo, branch, from, at: here.at });
  const inWindows = new Set(trunk.windows.flatMap((window) => (window.fixed_by ? [] : window.jobs)));
  const red = trunk.newer ? [] : trunk.red.filter(({ job }) => !inWindows.has(job));
  const redShown = await Promise.all(red.slice(0, RED_JOBS_SHOWN).map(withRuling));
  return { trunk, red, redShown, viable: await find("viable", { repo, branch: trunk.branch }) };
}

/** A required job that is red, though no open window says so. */
function redJob({ run, job, result, commits, since, follows_pass: followsPass, ruling }) {
  const stretch = commits > 1 ? `on ${commits} commits in a row, since ${followsPass ? "" : "at least "}` : "at ";
  const words = h("span", h("b", runLink(run, job)), " has failed ", stretch, commitLink(since.sha));
  return h(
    "li",
    badge(result),
    h("div", words, h("span.quiet", " · ", when(since.time)), ruling && h("p", sentence(ruling))),
  );
}

function state(open, red) {
  if (open.length > 0) return `has ${counted(open.length, "open breakage")}`;
  if (red.length === 0) return "has no open breakage";
  if (red.length > 1) return `is red in ${counted(red.length, "job")}`;
  return `is red in ${red[0].job}, since ${red[0].follows_pass ? "" : "at least "}${shortSha(red[0].since.sha)}`;
}

function viableFact({ trunk, viable }) {
  if (!viable?.sha) return "No recent commit is viable";
  if (viable.sha === trunk.tip)
    return h("span", "The newest commit, ", commitLink(viable.sha, trunk.branch), ", is viable");
  return h("span", "The newest viable commit is ", commitLink(viable.sha, trunk.branch), ", from ", when(viable.time));
}

export function render(data, site) {
  if (!data) {
    const failures = h("a", { href: page("recent") }, "See its failures.");
    return [
      heading("No trunk"),
      nothing(`No commit events have come for ${here.repo}, so it has no trunk. `, failures),
    ];
  }
  const { trunk, red, redShown, viable } = data;
  const open = breakages(trunk.windows.filter((window) => !window.fixed_by));
  const fixed = breakages(trunk.windows.filter((window) => window.fixed_by));
  const branches = Object.fromEntries(site.branches.map((branch) => [branch, branch]));
  const step = (from, text) =>
    from && h("a.button", { href: samePage({ from: from === trunk.tip ? null : from, at: null }) }, text);
  return [
    heading(
      trunk.newer ? `Earlier commits of ${trunk.branch}` : `${trunk.branch} ${state(open, red)}`,
      site.branches.length > 1 && choice("branch", branches, trunk.branch, { from: null, at: null }),
      filter("job", "Filter jobs"),
    ),
    facts(viableFact(data)),
    breakageList(open),
    red.length > 0 && h("ul.card.flush.windows.red", redShown.map(redJob)),
    red.length > redShown.length && facts(`These are ${redShown.length} of the ${red.length} red jobs.`),
    trunk.more_windows &&
      facts(`Only the ${trunk.windows.length} failures that were seen last are shown. There may be more.`),
    grid(trunk, viable?.sha),
    h(
      "div.heading",
      legend(
        ["success", ...VERDICTS, "running", "cancelled"],
        h("span", h("span.key"), " window"),
        h("span", "• passed on a retry"),
      ),
      h("nav.aside", { "aria-label": "Commits" }, step(trunk.newer, "← Newer"), step(trunk.older, "Older →")),
    ),
    fixed.length > 0 && section("Ended in these commits", breakageList(fixed)),
  ];
}
