import { h } from "./dom.js";
import { heading, section } from "./parts.js";

const WAYS = [
  ["Report a job as it runs", "Put this in front of a job's command.", "redcause run -- make test"],
  [
    "Follow a folder of logs",
    "Each NAME.log is followed as it grows, and NAME.json beside it says which run it is.",
    "redcause serve --watch /var/log/ci",
  ],
  [
    "Import a history",
    "One commit, change or run to a line, as docs/api.md describes.",
    "redcause import events.jsonl",
  ],
];

export const load = () => null;

export function render() {
  return [
    heading("The store is empty"),
    h("p", "Send it some runs in any of these ways. This page changes when the first arrives."),
    WAYS.map(([title, text, command]) => section(title, h("div.card", h("p", text), h("pre", command)))),
  ];
}
