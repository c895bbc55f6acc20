import { find, get } from "./api.js";
import { h } from "./dom.js";
import { counted, when } from "./format.js";
import { commitLink, here, page, samePage } from "./links.js";
import {
  badge,
  choice,
  facts,
  failureTitle,
  filter,
  fold,
  heading,
  legend,
  nothing,
  section,
  VERDICTS,
} from "./parts.js";
import { grid } from "./trunk-grid.js";
import { breakages, windowAddress, windowFacts } from "./window.js";

const BREAKAGES_SHOWN = 4;

export async function load(site) {
  if (site.branches.length === 0) return null;
  const { repo, branch, from } = here;
  const named = here.at && (await find("commit", { repo, sha: here.at }));
  if (named?.branch) here.at = named.sha;
  const trunk = await get("trunk", { repo, branch, from, at: here.at });
  return { trunk, viable: await find("viable", { repo, branch: trunk.branch }) };
}

const title = (window) => h("div.oneline", failureTitle(window, windowAddress(window)));

function breakageList(all) {
  const item = (breakage) => {
    const others = breakage.windows.filter(({ identity }) => identity !== breakage.identity);
    const key = `${breakage.first_bad} ${breakage.fixed_by}`;
    return h(
      "li",
      breakage.fixed_by ? badge("success", "fixed") : badge("introduced", "open"),
      h(
        "div",
        title(breakage),
        windowFacts(breakage),
        others.length > 0 &&
          fold(`${counted(others.length, "more failure")} that began with it`, key, others.map(title)),
      ),
    );
  };
  const list = (some) => h("ul.card.flush.windows", some.map(item));
  const rest = all.slice(BREAKAGES_SHOWN);
  return [
    all.length > 0 && list(all.slice(0, BREAKAGES_SHOWN)),
    rest.length > 0 && fold(counted(rest.length, "more breakage"), `more-${rest[0].fixed_by === null}`, list(rest)),
  ];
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
  const { trunk, viable } = data;
  const open = breakages(trunk.windows.filter((window) => !window.fixed_by));
  const fixed = breakages(trunk.windows.filter((window) => window.fixed_by));
  const branches = Object.fromEntries(site.branches.map((branch) => [branch, branch]));
  const state = open.length > 0 ? `has ${counted(open.length, "open breakage")}` : "has no open breakage";
  const step = (from, text) =>
    from && h("a.button", { href: samePage({ from: from === trunk.tip ? null : from, at: null }) }, text);
  return [
    heading(
      trunk.newer ? `Earlier commits of ${trunk.branch}` : `${trunk.branch} ${state}`,
      site.branches.length > 1 && choice("branch", branches, trunk.branch, { from: null, at: null }),
      filter("job", "Filter jobs"),
    ),
    facts(viableFact(data)),
    breakageList(open),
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
    fixed.length > 0 && section("Fixed in these commits", breakageList(fixed)),
  ];
}
