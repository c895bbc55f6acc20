import { h } from "./dom.js";
import { heading, section } from "./parts.js";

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

export function render() {
  return [
    heading("No repository to show"),
    h("p", "The store is empty, or you may read none of its repositories."),
    h(
      "p",
      "Send it some runs in any of these ways. This page changes when the first arrives. SOCKET and STORE are this daemon's own.",
    ),
    WAYS.map(([title, text, command]) => section(title, h("div.card", h("p", text), h("pre", command)))),
  ];
}
