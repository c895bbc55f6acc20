import { find, get } from "./api.js";
import { h } from "./dom.js";
import { when } from "./format.js";
import { here, historyAddress, outsideLink, runLink, signInAddress } from "./links.js";
import { badge, failureName, fold, heading, nothing, section, table } from "./parts.js";
import { field, isSignature, KINDS, nameField, reporting, rulingForm, withdraw } from "./ruling-form.js";

const KINDS_BY_SOURCE = { operator: Object.keys(KINDS), forge: ["overrule"] };

export async function load() {
  const { repo, target } = here;
  const [{ rulings }, given] = await Promise.all([
    get("rulings", { repo, named: true }),
    isSignature(target) && find("failure", { repo, signature: target }),
  ]);
  return { rulings, given };
}

function target(ruling) {
  if (ruling.kind === "overrule") return [runLink(ruling.run, `run ${ruling.run}`), " is ", badge(ruling.verdict)];
  if (!ruling.signature) return ruling.job ?? h("span.name", ruling.test);
  return ruling.failure
    ? h("a.name", { href: historyAddress(ruling) }, failureName(ruling.failure))
    : h("span.sha", ruling.signature);
}

function withdrawal(ruling) {
  const outcome = h("div", { role: "status" });
  const onsubmit = reporting(outcome, (event) => {
    const { by, why } = Object.fromEntries(new FormData(event.target));
    return withdraw(ruling, by, why);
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

export function render({ rulings, given }, site) {
  const kinds = KINDS_BY_SOURCE[site.source] ?? [];
  const columns = {
    "State.tight": ({ state }) => (state === "active" ? h("b", state) : h("span.quiet", state)),
    "Kind.tight": ({ kind }) => kind,
    "Of.job": target,
    "Why.wide": (ruling) => [
      (ruling.ruled ?? ruling).why,
      " ",
      outsideLink(ruling.url, "link"),
      ruling.withdrawn && h("div.quiet", `Withdrawn by ${ruling.by} on `, when(ruling.time), `: ${ruling.why}`),
      ruling.state === "expired" && h("div.quiet", "It still applies to the runs from before it expired."),
      ruling.state === "ended" && h("div.quiet", "Its test was fixed. It still applies to the runs from before that."),
      ["active", "expired", "ended"].includes(ruling.state) &&
        (site.source === "operator" || kinds.includes(ruling.kind)) &&
        withdrawal(ruling),
    ],
    "By.tight": (ruling) => (ruling.ruled ?? ruling).by,
    "Made.tight": (ruling) => when((ruling.ruled ?? ruling).time),
    "Expires.tight": (ruling) => when(ruling.expires_at),
  };
  const signIn = h("a", { href: signInAddress() }, "Sign in");
  return [
    heading("Rulings"),
    section(
      "New ruling",
      kinds.length > 0
        ? rulingForm(kinds, given)
        : nothing(signIn, " with an operator's token to make or withdraw rulings."),
    ),
    section("So far", rulings.length > 0 ? table(rulings, columns) : nothing("There are none.")),
  ];
}
