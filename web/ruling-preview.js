// What a ruling would change, in words.

import { h } from "./dom.js";
import { counted } from "./format.js";
import { prLink } from "./links.js";
import { badge, facts, runTable, someOf } from "./parts.js";

const RUNS_SHOWN = 20;
const PULLS_NAMED = 8;

const gates = (style, verb, pulls) =>
  pulls.length > 0 && h(style, `It would ${verb} `, someOf(pulls.map(prLink), PULLS_NAMED), ".");

const otherRuling = (verb, { kind, by, why }) => h("p.error", `It ${verb} the ${kind} ruling by ${by}: ${why}`);

export function previewOf({ concerns, changes, excuses, introduced, runs, blocks, unblocks, replaces, ends, waits }) {
  return [
    h(
      "p",
      `It applies to ${counted(concerns, "stored run")}, and changes ${counted(changes, "verdict")}. `,
      excuses > 0 && `It would newly excuse ${excuses}, of which ${introduced} were judged introduced.`,
    ),
    gates("div", "unblock", unblocks),
    gates("div.error", "block", blocks),
    replaces.map((other) => otherRuling("replaces", other)),
    ends.map((other) => otherRuling("ends", other)),
    waits && h("p", "Quarantine is full, so its test must wait for a place. This failure is excused all the same."),
    changes > RUNS_SHOWN && facts(`The latest ${RUNS_SHOWN} of the ${changes}:`),
    runs.length > 0 && runTable(runs.slice(0, RUNS_SHOWN), { "Becomes.wide": ({ becomes }) => badge(becomes) }),
  ];
}
