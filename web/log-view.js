// Shows a stretch of a log, and moves that stretch as the reader scrolls, so the log's size does not matter.

import { get } from "./api.js";
import { h } from "./dom.js";

const CHUNK = 300;
const MAX_ROWS = 1500;
const MARGIN = 1500; // Pixels from an end at which more is loaded.
const NEAR_END = 40;

export class LogView {
  element = h("div.lines.log", { tabindex: 0, role: "region", "aria-label": "Log" });
  /** The latest answer's `total`, `live` and `missing`. */
  state = {};
  failedLines = new Set();
  /** The text that was last searched for. */
  wanted = "";
  #which;
  #onChange;
  #first = 1;
  #selected = null;
  #work = Promise.resolve();
  #extending = false;

  constructor(which, onChange) {
    this.#which = which;
    this.#onChange = onChange;
    this.element.addEventListener("scroll", () => this.#onScroll());
  }

  get #last() {
    return this.#first + this.element.childElementCount - 1;
  }

  get isAtEnd() {
    return this.#last >= this.state.total && this.#below < NEAR_END;
  }

  get #below() {
    return this.element.scrollHeight - this.element.scrollTop - this.element.clientHeight;
  }

  /** Centres a line and marks it; 0 is the log's end. */
  show(line) {
    return this.#inTurn(async () => {
      const isPast = line > this.state.total;
      const wanted = isPast ? 0 : line;
      if (wanted < this.#first || wanted > this.#last) {
        const { first, rows } = await this.#fetch(wanted && Math.max(wanted - CHUNK / 2, 1), CHUNK);
        this.#first = first;
        this.element.replaceChildren(...rows);
      }
      this.#selected = wanted;
      this.mark();
      const row = this.element.children[wanted - this.#first];
      if (row) this.#markWanted(row.lastChild);
      this.element.scrollTop = row ? row.offsetTop - this.element.clientHeight / 2 : this.element.scrollHeight;
    });
  }

  mark() {
    for (const [index, row] of [...this.element.children].entries()) {
      row.classList.toggle("failed", this.failedLines.has(this.#first + index));
      row.classList.toggle("selected", this.#selected === this.#first + index);
    }
  }

  #markWanted(element) {
    this.element.querySelector("mark")?.replaceWith(this.element.querySelector("mark").textContent);
    const text = element.textContent;
    const start = text.toLowerCase().indexOf(this.wanted.toLowerCase());
    const end = start + this.wanted.length;
    if (start < 0 || start === end) return;
    element.replaceChildren(text.slice(0, start), h("mark", text.slice(start, end)), text.slice(end));
  }

  /** Takes in what a live log has gained, and stays at its end if the reader is there. */
  grow() {
    return this.#inTurn(async () => {
      const follows = this.isAtEnd;
      const { first, rows } = await this.#fetch(0, follows ? CHUNK : 1);
      if (!follows || this.#below >= NEAR_END) return;
      if (first > this.#last + 1) {
        this.#first = first;
        this.element.replaceChildren();
      }
      this.#append(rows.slice(this.#last + 1 - first));
      this.element.scrollTop = this.element.scrollHeight;
    });
  }

  #inTurn(task) {
    const result = this.#work.then(task);
    this.#work = result.catch(() => {});
    return result;
  }

  async #fetch(from, limit) {
    const { lines, first, ...state } = await get("lines", { ...this.#which, from, limit });
    this.state = state;
    this.#onChange();
    const row = ([stamp, text], index) =>
      h(
        "div.line",
        h("a.number", { href: `#L${first + index}`, tabindex: -1 }, first + index),
        stamp && h("span.stamp", { title: stamp }, stamp.match(/\d\d:\d\d:\d\d/)?.[0] ?? stamp),
        h("span.text", text),
      );
    return { first, rows: lines.map(row) };
  }

  /** Makes a change above what is in view, without moving that. */
  #keepingPlace(change) {
    const anchor = this.element.lastElementChild;
    const offset = anchor.offsetTop - this.element.scrollTop;
    change();
    this.element.scrollTop = anchor.offsetTop - offset;
  }

  #append(rows) {
    this.element.append(...rows);
    const extra = this.element.childElementCount - MAX_ROWS;
    if (extra > 0) {
      this.#keepingPlace(() => {
        for (let count = 0; count < extra; count++) this.element.firstElementChild.remove();
      });
      this.#first += extra;
    }
    this.mark();
  }

  async #extend() {
    if (this.#below < MARGIN && this.#last < this.state.total) {
      this.#append((await this.#fetch(this.#last + 1, CHUNK)).rows);
    } else if (this.element.scrollTop < MARGIN && this.#first > 1) {
      const from = Math.max(this.#first - CHUNK, 1);
      const { rows } = await this.#fetch(from, this.#first - from);
      this.#keepingPlace(() => this.element.prepend(...rows));
      this.#first = from;
      while (this.element.childElementCount > MAX_ROWS) this.element.lastElementChild.remove();
      this.mark();
    }
  }

  #onScroll() {
    if (this.#extending) return;
    this.#extending = true;
    this.#inTurn(() => this.#extend()).finally(() => {
      this.#extending = false;
    });
  }
}
