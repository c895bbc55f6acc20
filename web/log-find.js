// Finds text in a whole log, of which the page holds only a stretch.

import { get } from "./api.js";
import { h } from "./dom.js";
import { counted, number } from "./format.js";

const BATCH = 10_000;

export class LogFind {
  input = h("input", {
    type: "search",
    required: true,
    placeholder: "Find in the log  f",
    "aria-label": "Find in the log",
    onkeydown: (event) => this.#onKey(event),
    oninput: () => this.#forget(),
  });
  #count = h("span.quiet.found", { role: "status" });
  #steps = h(
    "span.tools",
    { hidden: true },
    h("button", { type: "button", "aria-label": "Previous match", onclick: () => this.#step(false) }, "↑"),
    h("button", { "aria-label": "Next match" }, "↓"),
  );
  element = h("form.tools", { onsubmit: (event) => this.#onSubmit(event) }, this.input, this.#steps, this.#count);
  #page;
  /** The lines that hold `text`, among the `total` that the log had. Unless `isWhole`, only the first of them. */
  #found = null;
  #work = Promise.resolve();

  /** `page` has the `view`, `which` run it shows and the `line` that is marked, and can `goTo` and `report`. */
  constructor(page) {
    this.#page = page;
  }

  #onSubmit(event) {
    event.preventDefault();
    this.#step(true);
  }

  #onKey(event) {
    if (event.key === "Escape") {
      this.#forget();
      this.#page.view.element.focus();
    } else if (event.key === "Enter" && event.shiftKey) {
      event.preventDefault();
      this.#step(false);
    }
  }

  #forget() {
    if (this.#found) this.#page.view.wanted = "";
    this.#found = null;
    this.#count.textContent = "";
    this.#steps.hidden = true;
  }

  #step(forward) {
    const text = this.input.value;
    if (text) this.#work = this.#work.then(() => this.#move(text, forward)).catch((error) => this.#page.report(error));
  }

  /** Reads on until the lines reach past this one, or all are known. */
  async #search(text, line) {
    const { total } = this.#page.view.state;
    const known = this.#found?.text === text ? this.#found : { lines: [] };
    let { lines } = known;
    let isWhole = known.isWhole && known.total === total;
    const isStale = known.isWhole && !isWhole;
    for (let again = isStale; again || (!isWhole && !(lines.at(-1) > line)); again = false) {
      const from = (lines.at(-1) ?? 0) + 1;
      const { matches } = await get("lines", { ...this.#page.which, find: text, from, matches: BATCH });
      lines = lines.concat(matches);
      isWhole = matches.length < BATCH;
    }
    return { text, total, lines, isWhole };
  }

  async #move(text, forward) {
    const now = this.#page.line;
    const found = await this.#search(text, now);
    if (text !== this.input.value) return;
    if (!this.#found) this.#page.view.wanted = text;
    this.#found = found;
    const { lines, isWhole } = found;
    this.#steps.hidden = lines.length === 0;
    if (lines.length === 0) {
      this.#count.textContent = "No line has it";
      return;
    }
    const next = forward
      ? Math.max(
          lines.findIndex((line) => line > now),
          0,
        )
      : lines.findLastIndex((line) => line < now);
    const index = next < 0 ? lines.length - 1 : next;
    this.#count.textContent = `${number(index + 1)} of ${isWhole ? "" : "at least "}${counted(lines.length, "line")}`;
    await this.#page.goTo(lines[index]);
  }
}
