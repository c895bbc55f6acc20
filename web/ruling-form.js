// Makes a ruling, after showing what it would excuse.

import { get, post } from "./api.js";
import { h, nodes } from "./dom.js";
import { capitalised, counted, DAY } from "./format.js";
import { here, page } from "./links.js";
import { facts, runTable, VERDICTS } from "./parts.js";

const RUNS_SHOWN = 20;

/** Each kind, with the field that names its target. */
export const KINDS = {
  flake: { field: "signature", text: "A failure is a known flake" },
  breakage: { field: "signature", text: "A failure is a known breakage" },
  unstable: { field: "job", text: "A job is unstable" },
  overrule: { field: "run", text: "Overrule one run's verdict" },
};

const rfc3339 = (millis) => new Date(millis).toISOString().replace(/\.\d+/, "");

const loadRulings = async () => (await get("rulings", { repo: here.repo })).rulings;

/** The ruling that a new one would replace. */
function earlierOf(ruling, rulings) {
  const field = KINDS[ruling.kind]?.field;
  const hasSameTarget = (other) => field && Object.hasOwn(KINDS, other.kind) && other[field] === ruling[field];
  return rulings.find(({ id }) => id === ruling.id) ?? rulings.find(hasSameTarget);
}

/** Records a ruling in place of `seen`, which is the earlier one that the reader was shown, if any. */
export async function record(ruling, seen) {
  const earlier = earlierOf(ruling, await loadRulings());
  if (earlier?.time !== seen?.time) {
    throw new Error(
      `nothing was recorded, because ${earlier?.by ?? "someone"} has changed this ruling meanwhile. Look at it again`,
    );
  }
  // The latest form of a ruling holds, so a new one must be later than the last.
  const time = rfc3339(Math.max(Date.now(), earlier ? Date.parse(earlier.time) + 1000 : 0));
  await post("rulings", { ...ruling, id: earlier?.id ?? ruling.id, time });
  localStorage.setItem("name", ruling.by);
  location.assign(page("rulings"));
}

function rulingIn(form) {
  const { kind, target, days, ...rest } = Object.fromEntries(new FormData(form));
  const { field } = KINDS[kind];
  return {
    ...rest,
    type: "annotation",
    repo: here.repo,
    id: crypto.getRandomValues(new Uint32Array(1))[0].toString(16),
    kind,
    [field]: target.trim(),
    time: rfc3339(Date.now()),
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

function effectOf({ concerns, excuses, introduced, runs }, earlier) {
  const effect = `It applies to ${counted(concerns, "stored run")}, and would newly excuse ${excuses}, of which ${introduced} were judged introduced.`;
  return [
    h("p", effect),
    concerns === 0 && h("p.error", "No failed run matches it. Is the name right?"),
    earlier &&
      !earlier.withdrawn &&
      h("p.error", `It replaces the ${earlier.kind} ruling by ${earlier.by}: ${earlier.why}`),
    excuses > RUNS_SHOWN && facts(`The latest ${RUNS_SHOWN} of the ${excuses}:`),
    runs.length > 0 && runTable(runs.slice(0, RUNS_SHOWN)),
  ];
}

export function rulingForm(kinds) {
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

  let edits = 0;
  const oninput = () => {
    edits++;
    target.firstChild.textContent = capitalised(KINDS[kind.value].field);
    verdict.hidden = verdict.lastChild.disabled = kind.value !== "overrule";
    days.hidden = days.lastChild.disabled = kind.value === "overrule";
    outcome.replaceChildren();
  };
  const onsubmit = reporting(outcome, async (event) => {
    const ruling = rulingIn(event.target);
    const editsSoFar = edits;
    const [preview, rulings] = await Promise.all([
      get("rulings/preview", { event: JSON.stringify(ruling) }),
      loadRulings(),
    ]);
    // The answer is for values that the form no longer shows.
    if (edits !== editsSoFar) return;
    const earlier = earlierOf(ruling, rulings);
    const confirm = h(
      "button.primary",
      { type: "button", onclick: reporting(outcome, () => record(ruling, earlier)) },
      "Record it",
    );
    outcome.replaceChildren(...nodes([effectOf(preview, earlier), confirm]));
  });
  oninput();
  return h(
    "form.card.fields",
    { oninput, onsubmit, "data-key": "new" },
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
