import { get } from "./api.js";
import { h, nodes, onKeys } from "./dom.js";
import { counted, number } from "./format.js";
import { here, runLink } from "./links.js";
import { sleep } from "./live.js";
import { LogFind } from "./log-find.js";
import { LogView } from "./log-view.js";
import { failureName, heading, placeOf, problemText, resultBadge } from "./parts.js";
import { placeLeft } from "./place.js";
import { loadRun } from "./runs.js";

const FOLLOW_GAP = 1000;
const VERDICT_GAP = 4000;

export const updatesItself = true;

const which = () => ({ repo: here.repo, id: here.id });
const linkedLine = () => Number(location.hash.match(/^#L(\d{1,15})$/)?.[1] ?? 0);

export async function load() {
  const [run, log] = await Promise.all([loadRun(here.id), get("lines", { ...which(), limit: 1 })]);
  return { run, log };
}

class LogPage {
  which = which();
  view = new LogView(
    this.which,
    () => this.#drawSize(),
    (error) => this.report(error),
  );
  title = h("span");
  size = h("span.quiet");
  note = h("span.quiet", { role: "status" });
  failureChoice = h("select", { "aria-label": "Failures", onchange: (event) => this.goTo(Number(event.target.value)) });
  #lines = [];
  #run = null;
  #hasError = false;

  get line() {
    return linkedLine();
  }

  setRun(run) {
    if (JSON.stringify(run) === JSON.stringify(this.#run)) return;
    this.#run = run;
    const failures = [...run.failures, ...run.announced].filter(
      ({ line, pattern }) => line > 0 && !pattern?.startsWith("junit-xml."),
    );
    const inOrder = failures.toSorted((a, b) => a.line - b.line);
    this.best = failures[0]?.line ?? 0;
    this.#lines = inOrder.map(({ line }) => line);
    this.view.failedLines = new Set(this.#lines);
    this.view.mark();
    this.title.replaceChildren(resultBadge(run), " ", runLink(run.run, run.job), " on ", placeOf(run));
    const option = (failure, index) =>
      h("option", { value: failure.line }, `${index + 1} of ${inOrder.length}: ${failureName(failure)}`);
    this.failureChoice.replaceChildren(...inOrder.map(option));
    if (this.#lines.includes(linkedLine())) this.failureChoice.value = linkedLine();
    this.failureChoice.parentNode.hidden = inOrder.length === 0;
  }

  /** 0 is the end. */
  goTo(line) {
    history.replaceState(null, "", line ? `#L${line}` : location.pathname + location.search);
    if (this.#lines.includes(line)) this.failureChoice.value = line;
    this.note.textContent = "";
    return this.view.show(line).catch((error) => this.report(error));
  }

  step(forward) {
    const now = linkedLine();
    const next = forward ? this.#lines.find((line) => line > now) : this.#lines.findLast((line) => line < now);
    if (this.#lines.length > 0) this.goTo(next ?? this.#lines.at(forward ? 0 : -1));
  }

  /** Goes on after the log's end, since later evidence may revise the verdict. */
  async follow() {
    for (;;) {
      await sleep(this.view.state.live ? FOLLOW_GAP : VERDICT_GAP);
      if (document.hidden) continue;
      try {
        if (this.view.isEmpty && this.view.state.total > 0) await this.view.show(this.line || this.best);
        if (this.view.state.live) await this.view.grow();
        this.setRun(await loadRun(here.id));
        if (this.#hasError) this.note.textContent = "";
        this.#hasError = false;
      } catch (error) {
        this.report(error);
      }
    }
  }

  report(error) {
    this.#hasError = true;
    this.note.textContent = problemText(error);
  }

  #drawSize() {
    const { total, live, missing } = this.view.state;
    const pruned = total === 0 && missing > 0;
    const parts = [
      pruned ? `${counted(missing, "line")} pruned; the run keeps its failures` : counted(total, "line"),
      live && "still growing",
      missing > 0 && !pruned && `${number(missing)} more are not stored`,
    ];
    this.size.textContent = nodes(parts).join(", ");
  }
}

export function render({ run, log }) {
  const page = new LogPage();
  const find = new LogFind(page);
  const actions = {
    p: () => page.step(false),
    n: () => page.step(true),
    g: () => page.goTo(1),
    G: () => page.goTo(0),
    f: () => {
      find.input.focus();
      find.input.select();
    },
  };
  const button = (key, text) =>
    h("button", { type: "button", onclick: actions[key], "aria-keyshortcuts": key }, text, " ", h("kbd", key));
  const tools = h("div.tools", h("div.tools", button("p", "Previous"), button("n", "Next"), page.failureChoice), [
    button("g", "Top"),
    button("G", log.live ? "Follow" : "End"),
    find.element,
    page.note,
  ]);
  page.view.state = log;
  page.setRun(run);
  onKeys(actions);
  window.addEventListener("hashchange", () => linkedLine() && page.goTo(linkedLine()));
  const left = placeLeft("log", () => page.view.place);
  const shown = left === null ? page.goTo(linkedLine() || page.best) : page.view.show(left, linkedLine());
  shown
    .catch((error) => page.report(error))
    .then(() => {
      page.view.element.focus();
      page.follow();
    });
  return h("div.viewer", heading(page.title, page.size), tools, page.view.element);
}
