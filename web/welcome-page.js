import { h } from "./dom.js";
import { signInAddress } from "./links.js";
import { heading, nothing, section } from "./parts.js";

const WAYS = [
  ["Report a job as it runs", "Put this in front of a job's command.", "redcause run --socket SOCKET -- make test"],
  [
    "Follow a folder of logs",
    "Each NAME.log is followed as it grows, and NAME.json beside it says which run it is.",
    "redcause serve --socket SOCKET --db STORE --watch /var/log/ci",
  ],
  [
    "Import a history",
    "One commit, change or run to a line, as docs/api.md describes.",
    "redcause import --socket SOCKET --db STORE events.jsonl",
  ],
  ["Follow a forge", "The bot sends its results, and comments on PRs.", "redcause-bot --help"],
];

export const load = () => null;

export function render(_, site) {
  if (site.restricted) {
    const hasToken = localStorage.getItem("token") !== null;
    const holder = hasToken ? "Your token covers" : "A reader with no token may see";
    const signIn = h("a", { href: signInAddress() }, hasToken ? "Use another token." : "Sign in with a token.");
    return [heading("No repository to show"), nothing(`${holder} none of the repositories that are stored. `, signIn)];
  }
  return [
    heading("The store is empty"),
    h(
      "p",
      "Send it some runs in any of these ways. This page changes when the first arrives. SOCKET and STORE are this daemon's own.",
    ),
    WAYS.map(([title, text, command]) => section(title, h("div.card", h("p", text), h("pre", command)))),
  ];
}
