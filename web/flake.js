// A flake's record: its state, what it costs, and since when.

import { h } from "./dom.js";
import { counted, dayText, duration } from "./format.js";
import { commitLink, page, reader } from "./links.js";
import { badge, facts, ownerLinks } from "./parts.js";

export const STATES = { flaky: "Flaky", quarantined: "In quarantine", back: "Back again", fixed: "Fixed" };
const TONES = { flaky: "flaky", quarantined: "cancelled", back: "recovered", fixed: "success" };

export const stateBadge = ({ state }) => badge(TONES[state], STATES[state].toLowerCase());

export const trendOf = ({ trend }) => h(`span.${{ rising: "worse", falling: "better" }[trend] ?? "quiet"}`, trend);

function standing({ quarantine, fixed, since }) {
  if (quarantine) {
    const until = quarantine.waiting ? "waits for a place in quarantine" : `until ${dayText(quarantine.expires_at)}`;
    return `${until}, by ${quarantine.by}: ${quarantine.why}`;
  }
  if (fixed?.by) return `marked on ${dayText(fixed.time)} by ${fixed.by}: ${fixed.why}`;
  if (fixed) return `since ${dayText(fixed.time)}, when it had passed often enough`;
  return since && `since ${dayText(since.time)}`;
}

function beginning({ since }) {
  if (!since?.first_bad) return null;
  const after = since.last_good && ["after ", commitLink(since.last_good), " and "];
  return h("span", "it began ", after, "by ", commitLink(since.first_bad));
}

/** A guest's link opens one PR, so it leads to no list. */
export function flakeFacts(flake) {
  const { runs, minutes, passes, passes_needed: needed } = flake;
  return facts(
    h("span", stateBadge(flake), " ", standing(flake)),
    h("span", `lately it cost ${counted(runs, "run")}`, minutes > 0 && ` and ${duration(minutes * 60)}`),
    flake.excused && `a flake ruling excuses it until ${dayText(flake.excused.expires_at)}`,
    trendOf(flake),
    beginning(flake),
    !flake.fixed && passes !== null && `${passes} of the ${needed} passes that would show a fix`,
    flake.owners.length > 0 && h("span", "owned by ", ownerLinks(flake.owners)),
  );
}

/** Buttons for the rulings that its state allows. */
export function flakeActions({ test, state, quarantine }) {
  if (!test || state === "fixed" || reader.isGuest) return [];
  const rule = (kind, text) => h("a.button", { href: page("rulings", { kind, target: test }) }, text);
  return [!quarantine && rule("quarantine", "Quarantine"), rule("fixed", "Mark as fixed")];
}
