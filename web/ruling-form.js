// Makes a ruling, after showing what it would excuse.

import { get, post } from "./api.js";
import { h, nodes } from "./dom.js";
import { capitalised, counted, DAY } from "./format.js";
import { here, page } from "./links.js";
import { runTable, VERDICTS } from "./parts.js";

/** Each kind, with the field that names its target. */
export const KINDS = {
  flake: { field: "signature", text: "A failure is a known flake" },
  breakage: { field: "signature", text: "A failure is a known breakage" },
  unstable: { field: "job", text: "A job is unstable" },
  overrule: { field: "run", text: "Overrule one run's verdict" },
};

const rfc3339 = (millis) => new Date(millis).toISOString().replace(/\.\d+/, "");

/** The latest form of a ruling holds, so a new one must be later than the last. */
export const timeAfter = (earlier) => rfc3339(Math.max(Date.now(), earlier ? Date.parse(earlier.time) + 1000 : 0));

export async function record(ruling) {
  await post("rulings", ruling);
  localStorage.setItem("name", ruling.by);
  location.assign(page("rulings"));
}

function rulingIn(form, rulings) {
  const { kind, target, days, ...rest } = Object.fromEntries(new FormData(form));
  const { field } = KINDS[kind];
  const earlier = rulings.find((ruling) => ruling[field] === target.trim());
  return {
    ...rest,
    type: "annotation",
    repo: here.repo,
    id: earlier?.id ?? crypto.getRandomValues(new Uint32Array(1))[0].toString(16),
    kind,
    [field]: target.trim(),
    time: timeAfter(earlier),
    expires_at: days && rfc3339(Date.now() + days * DAY),
  };
}

export const field = (text, name, attributes) =>
  h("label", h("span", text), h("input", { name, required: true, ...attributes }));
export const nameField = () => field("Your name", "by", { value: localStorage.getItem("name") });

/** Runs an action, and says in `outcome` why it failed. */
export function reporting(outcome, action) {
  return async (event) => {
    event.preventDefault();
    try {
      await action(event);
    } catch (error) {
      outcome.replaceChildren(h("p.error", `${capitalised(error.message)}.`));
    }
  };
}

export function rulingForm(rulings, kinds) {
  const options = kinds.map((name) => h("option", { value: name, selected: name === here.kind }, KINDS[name].text));
  const kind = h("select", { name: "kind" }, options);
  const target = field("", "target", { value: here.target });
  const verdict = h(
    "label",
    "Verdict",
    h(
      "select",
      { name: "verdict" },
      VERDICTS.map((name) => h("option", name)),
    ),
  );
  const days = field("Days until it expires", "days", { type: "number", min: 1, max: 3650, value: 14 });
  const outcome = h("div.outcome", { role: "status" });

  const oninput = () => {
    target.firstChild.textContent = capitalised(KINDS[kind.value].field);
    verdict.hidden = verdict.lastChild.disabled = kind.value !== "overrule";
    days.hidden = days.lastChild.disabled = kind.value === "overrule";
    outcome.replaceChildren();
  };
  const onsubmit = reporting(outcome, async (event) => {
    const ruling = rulingIn(event.target, rulings);
    const { concerns, excuses, introduced, runs } = await get("rulings/preview", { event: JSON.stringify(ruling) });
    const effect = `It applies to ${counted(concerns, "stored run")}, and would newly excuse ${excuses}, of which ${introduced} were judged introduced.`;
    const confirm = h(
      "button.primary",
      { type: "button", onclick: reporting(outcome, () => record(ruling)) },
      "Record it",
    );
    outcome.replaceChildren(...nodes([h("p", effect), runs.length > 0 && runTable(runs.slice(0, 20)), confirm]));
  });
  oninput();
  return h(
    "form.card.fields",
    { oninput, onsubmit },
    h("label", "Ruling", kind),
    [
      target,
      verdict,
      days,
      nameField(),
      field("Why", "why"),
      field("Link, if any", "url", { type: "url", required: false }),
    ],
    h("div", h("button", "Preview")),
    outcome,
  );
}
