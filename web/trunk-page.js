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
import { windowAddress, windowFacts } from "./window.js";

const WINDOWS_SHOWN = 4;

export async function load(site) {
  if (site.branches.length === 0) return null;
  const { repo, branch, from } = here;
  if (here.at) here.at = (await find("commit", { repo, sha: here.at }))?.sha ?? here.at;
  const trunk = await get("trunk", { repo, branch, from, at: here.at });
  return { trunk, viable: await find("viable", { repo, branch: trunk.branch }) };
}

function windowList(windows) {
  const item = (window) =>
    h(
      "li",
      window.fixed_by ? badge("success", "fixed") : badge("introduced", "open"),
      h("div", h("div.oneline", failureTitle(window, windowAddress(window))), windowFacts(window)),
    );
  const list = (some) => h("ul.card.flush.windows", some.map(item));
  const rest = windows.slice(WINDOWS_SHOWN);
  return [
    windows.length > 0 && list(windows.slice(0, WINDOWS_SHOWN)),
    rest.length > 0 && fold(`${rest.length} more`, `more-${rest[0].fixed_by === null}`, list(rest)),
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
  const open = trunk.windows.filter((window) => !window.fixed_by);
  const fixed = trunk.windows.filter((window) => window.fixed_by);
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
    windowList(open),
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
    fixed.length > 0 && section("Fixed in these commits", windowList(fixed)),
  ];
}
