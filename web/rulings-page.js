import { get } from "./api.js";
import { h } from "./dom.js";
import { when } from "./format.js";
import { here, historyAddress, outsideLink, page, runLink } from "./links.js";
import { badge, fold, heading, nothing, section, table } from "./parts.js";
import { field, KINDS, nameField, record, reporting, rulingForm, timeAfter } from "./ruling-form.js";

const KINDS_BY_SOURCE = { operator: Object.keys(KINDS), forge: ["overrule"] };

export const load = () => get("rulings", { repo: here.repo });

function target(ruling) {
  if (ruling.kind === "overrule") return [runLink(ruling.run, `run ${ruling.run}`), " is ", badge(ruling.verdict)];
  return ruling.job ?? h("a.sha", { href: historyAddress(ruling) }, ruling.signature);
}

function withdrawal(ruling) {
  const outcome = h("div", { role: "status" });
  const onsubmit = reporting(outcome, (event) =>
    record({ ...ruling, ...Object.fromEntries(new FormData(event.target)), time: timeAfter(ruling), withdrawn: true }),
  );
  return fold(
    "Withdraw",
    ruling.id,
    h("form.fields", { onsubmit }, nameField(), field("Why", "why"), h("button", "Withdraw it"), outcome),
  );
}

export function render({ rulings }, site) {
  const kinds = KINDS_BY_SOURCE[site.source] ?? [];
  const columns = {
    "State.tight": ({ state }) => (state === "active" ? h("b", state) : h("span.quiet", state)),
    "Kind.tight": ({ kind }) => kind,
    "Of.tight": target,
    "Why.wide": (ruling) => [
      ruling.why,
      " ",
      outsideLink(ruling.url, "link"),
      ruling.state === "active" && kinds.includes(ruling.kind) && withdrawal(ruling),
    ],
    "By.tight": ({ by }) => by,
    "Made.tight": ({ time }) => when(time),
    "Expires.tight": (ruling) => when(ruling.expires_at),
  };
  const signIn = h("a", { href: page("sign-in") }, "Sign in");
  return [
    heading("Rulings"),
    section(
      "New ruling",
      kinds.length > 0
        ? rulingForm(rulings, kinds)
        : nothing(signIn, " with an operator's token to make or withdraw rulings."),
    ),
    section("So far", rulings.length > 0 ? table(rulings, columns) : nothing("There are none.")),
  ];
}
