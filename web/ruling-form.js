// Makes and withdraws rulings. A new one is previewed first.

import { get, post } from "./api.js";
import { h, nodes } from "./dom.js";
import { DAY } from "./format.js";
import { here, page } from "./links.js";
import { failureTitle, problemText, VERDICTS } from "./parts.js";
import { previewOf } from "./ruling-preview.js";

/** Each kind, with the field that names its target and the days for which it usually holds. */
export const KINDS = {
  flake: { field: "signature", days: 14, text: "A failure is a known flake" },
  breakage: { field: "signature", days: 14, text: "A failure is a known breakage" },
  quarantine: { field: "test", days: 14, text: "Put a flaky test in quarantine" },
  fixed: { field: "test", text: "A flaky test is fixed" },
  unstable: { field: "job", days: 14, text: "A job is unstable" },
  overrule: { field: "run", text: "Overrule one run's verdict" },
};
const TARGETS = {
  signature: "Failure: a test's name, or some of its text",
  test: "The test's name, or a part of it",
  job: "Job, where * is any text",
  run: "Run",
};
const FAILURES_OFFERED = 10;

export const isSignature = (text) => /^[\da-f]{16}$/i.test(text ?? "");
const rfc3339 = (millis) => new Date(millis).toISOString().replace(/\.\d+/, "");
const loadPreview = (ruling) => get("rulings/preview", { event: JSON.stringify(ruling) });
const changedMeanwhile = (by) =>
  new Error(`nothing was recorded, because ${by ?? "someone"} has changed this ruling meanwhile. Look at it again`);

async function record(ruling) {
  await post("rulings", ruling);
  localStorage.setItem("name", ruling.by);
  location.assign(page("rulings"));
}

/** Only if it still replaces just the rulings that the reader was shown. */
async function recordAsSeen(ruling, seen) {
  const { replaces } = await loadPreview(ruling);
  if (JSON.stringify(replaces) !== JSON.stringify(seen.replaces)) throw changedMeanwhile(replaces[0]?.by);
  await record(ruling);
}

export async function withdraw(seen, by, why) {
  const ruling = (await get("rulings", { repo: here.repo })).rulings.find(({ id }) => id === seen.id);
  if (ruling?.time !== seen.time) throw changedMeanwhile(ruling?.by);
  // The latest form of a ruling holds, so this one must be later than the last.
  const time = rfc3339(Math.max(Date.now(), Date.parse(ruling.time) + 1000));
  await record({ ...ruling, by, why, time, withdrawn: true });
}

function rulingIn(form) {
  const { kind, target, days, ...rest } = Object.fromEntries(new FormData(form));
  return {
    ...rest,
    type: "annotation",
    repo: here.repo,
    id: crypto.getRandomValues(new Uint32Array(1))[0].toString(16),
    kind,
    [KINDS[kind].field]: target.trim(),
    time: rfc3339(Date.now()),
    expires_at: days && rfc3339(Date.now() + days * DAY),
  };
}

async function failuresHolding(text) {
  const { runs } = await get("recent", { repo: here.repo, text, limit: 200 });
  const failures = [...new Map(runs.toReversed().map(({ failure }) => [failure.identity, failure])).values()];
  if (failures.length === 0) throw new Error(`no recent failure has "${text}" in its name or message`);
  return failures.reverse();
}

async function flakyTestsHolding(text) {
  const { flaky } = await get("flaky", { repo: here.repo, days: 365, limit: 200 });
  const tests = flaky.filter(({ test }) => test?.toLowerCase().includes(text.toLowerCase()));
  const exact = tests.filter(({ test }) => test === text);
  return exact.length > 0 ? exact : tests;
}

/** The failures that a ruling's target may stand for. With none, the daemon takes the target as it was typed. */
function failuresMeantBy({ signature, test }) {
  if (test !== undefined) return flakyTestsHolding(test);
  return signature === undefined || isSignature(signature) ? [] : failuresHolding(signature);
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
      outcome.replaceChildren(h("p.error", problemText(error)));
    }
  };
}

/** Shows what the form's ruling would do, and then offers to record it. */
class Outcome {
  element = h("div.outcome", { role: "status" });
  #edits = 0;

  /** An answer that is under way is for values that the form no longer shows. */
  clear() {
    this.#edits++;
    this.element.replaceChildren();
  }

  async show(content) {
    const editsSoFar = this.#edits;
    const settled = await content.catch((error) => h("p.error", problemText(error)));
    if (this.#edits === editsSoFar) this.element.replaceChildren(...nodes(settled));
  }

  /** `failure` is what the ruling's target stands for, if that is known. */
  async preview(typed, failure) {
    const failures = failure ? [] : await failuresMeantBy(typed);
    if (failures.length > 0)
      return failures.length === 1 ? this.preview(typed, failures[0]) : this.#choice(typed, failures);
    const target = failure && (typed.test === undefined ? { signature: failure.identity } : { test: failure.test });
    const ruling = { ...typed, ...target };
    const preview = await loadPreview(ruling);
    if (ruling.job && preview.concerns === 0) throw new Error(`no job named "${ruling.job}" has failed`);
    const onclick = reporting(this.element, () => recordAsSeen(ruling, preview));
    return [
      failure && h("div.oneline", failureTitle(failure)),
      previewOf(preview),
      h("p", h("button.primary", { type: "button", onclick }, "Record it")),
    ];
  }

  #choice(typed, failures) {
    const option = (failure) => {
      const onclick = () => this.show(this.preview(typed, failure));
      return h("div.oneline", h("button", { type: "button", onclick }, "This one"), failureTitle(failure));
    };
    const some = failures.length > FAILURES_OFFERED ? ` Here are ${FAILURES_OFFERED}; type more to find another.` : "";
    return [
      h("p", `${failures.length} failures have that text.${some}`),
      failures.slice(0, FAILURES_OFFERED).map(option),
    ];
  }
}

/** `given` is the failure that the address names, if it names one. */
export function rulingForm(kinds, given) {
  const options = kinds.map((name) => h("option", { value: name, selected: name === here.kind }, KINDS[name].text));
  const kind = h("select", { name: "kind" }, options);
  const givenName = given && (given.subject ?? given.message ?? given.text).trim();
  const target = field("", "target", { value: givenName || here.target });
  const verdicts = VERDICTS.map((name) => h("option", name));
  const verdict = h("label", "Verdict", h("select", { name: "verdict" }, verdicts));
  const days = field("Days until it expires", "days", { type: "number", min: 1, max: 3650 });
  const outcome = new Outcome();

  const oninput = () => {
    const chosen = KINDS[kind.value];
    target.firstChild.textContent = TARGETS[chosen.field];
    verdict.hidden = verdict.lastChild.disabled = kind.value !== "overrule";
    days.hidden = days.lastChild.disabled = !chosen.days;
    days.lastChild.defaultValue = chosen.days ?? "";
    outcome.clear();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const ruling = rulingIn(event.target);
    outcome.show(outcome.preview(ruling, given && ruling.signature === givenName ? given : null));
  };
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
    outcome.element,
  );
}
