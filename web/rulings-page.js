import { get } from "./api.js";
import { h } from "./dom.js";
import { when } from "./format.js";
import { here, historyAddress, outsideLink, runLink, signInAddress } from "./links.js";
import { badge, fold, heading, nothing, section, table } from "./parts.js";
import { field, KINDS, nameField, record, reporting, rulingForm } from "./ruling-form.js";

const KINDS_BY_SOURCE = { operator: Object.keys(KINDS), forge: ["overrule"] };

export const load = () => get("rulings", { repo: here.repo });

function target(ruling) {
  if (ruling.kind === "overrule") return [runLink(ruling.run, `run ${ruling.run}`), " is ", badge(ruling.verdict)];
  return ruling.job ?? h("a.sha", { href: historyAddress(ruling) }, ruling.signature);
}

function withdrawal(ruling) {
  const outcome = h("div", { role: "status" });
  const onsubmit = reporting(outcome, (event) => {
    const { by, why } = Object.fromEntries(new FormData(event.target));
    return record({ ...ruling, by, why: `${why} (ruled by ${ruling.by}: ${ruling.why})`, withdrawn: true }, ruling);
  });
  return fold(
    "Withdraw",
    ruling.id,
    h(
      "form.fields",
      { onsubmit, "data-key": `${ruling.id} ${ruling.time}` },
      nameField(),
      field("Why", "why"),
      h("button", "Withdraw it"),
      outcome,
    ),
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
      ["active", "expired"].includes(ruling.state) &&
        (site.source === "operator" || kinds.includes(ruling.kind)) &&
        withdrawal(ruling),
    ],
    "By.tight": ({ by }) => by,
    "Made.tight": ({ time }) => when(time),
    "Expires.tight": (ruling) => when(ruling.expires_at),
  };
  const signIn = h("a", { href: signInAddress() }, "Sign in");
  return [
    heading("Rulings"),
    section(
      "New ruling",
      kinds.length > 0 ? rulingForm(kinds) : nothing(signIn, " with an operator's token to make or withdraw rulings."),
    ),
    section("So far", rulings.length > 0 ? table(rulings, columns) : nothing("There are none.")),
  ];
}
