// Shows a stretch of a log, and moves that stretch as the reader scrolls, so the log's size does not matter.

import { get } from "./api.js";
import { h } from "./dom.js";
import { literally } from "./format.js";

const CHUNK = 300;
const MAX_ROWS = 1500;
const MARGIN = 1500; // Pixels from an end at which more is loaded.
const NEAR_END = 40;

function line([stamp, text], number) {
  return h(
    "div.line",
    number ? h("a.number", { href: `#L${number}`, tabindex: -1 }, number) : h("span.number", "…"),
    stamp && h("span.stamp", { title: stamp }, stamp.match(/\d\d:\d\d:\d\d/)?.[0] ?? stamp),
    h("span.text", text),
  );
}

export class LogView {
  #rows = h("div");
  #unfinished = h("div.unfinished", { title: "This line has not ended yet" });
  element = h("div.lines.log", { tabindex: 0, role: "region", "aria-label": "Log" }, this.#rows, this.#unfinished);
  /** The latest answer's `total`, `live`, `missing` and `unfinished`. */
  state = {};
  failedLines = new Set();
  #wanted = null;
  #which;
  #onChange;
  #onError;
  #first = 1;
  #selected = null;
  #work = Promise.resolve();
  #extending = false;

  constructor(which, onChange, onError) {
    this.#which = which;
    this.#onChange = onChange;
    this.#onError = onError;
    this.element.addEventListener("scroll", () => this.#onScroll());
  }

  get #last() {
    return this.#first + this.#rows.childElementCount - 1;
  }

  get isAtEnd() {
    return this.#last >= this.state.total && this.#below < NEAR_END;
  }

  get #below() {
    return this.element.scrollHeight - this.element.scrollTop - this.element.clientHeight;
  }

  get isEmpty() {
    return this.#rows.childElementCount === 0;
  }

  /** The line in the middle of the view, or 0 at the log's end. */
  get place() {
    const middle = this.element.scrollTop + this.element.clientHeight / 2;
    return this.isAtEnd ? 0 : this.#first + [...this.#rows.children].findIndex((row) => row.offsetTop >= middle - 1);
  }

  /** Marks this text wherever it is, in any letter case. */
  set wanted(text) {
    this.#wanted = text ? new RegExp(`(${literally(text)})`, "iu") : null;
    for (const row of this.#rows.children) this.#markWanted(row);
  }

  /** Centres a line, where 0 is the log's end, and marks the line `selected`. */
  show(number, selected = number) {
    return this.#inTurn(async () => {
      const wanted = number > this.state.total ? 0 : number;
      if (wanted < this.#first || wanted > this.#last) {
        const { first, rows } = await this.#fetch(wanted && Math.max(wanted - CHUNK / 2, 1), CHUNK);
        this.#first = first;
        this.#rows.replaceChildren(...rows);
      }
      this.#selected = selected;
      this.mark();
      const row = this.#rows.children[wanted - this.#first];
      this.element.scrollTop = row ? row.offsetTop - this.element.clientHeight / 2 : this.element.scrollHeight;
    });
  }

  mark() {
    const { unfinished, total } = this.state;
    this.#unfinished.replaceChildren(...(unfinished && this.#last >= total ? [line(unfinished)] : []));
    for (const [index, row] of [...this.#rows.children].entries()) {
      row.classList.toggle("failed", this.failedLines.has(this.#first + index));
      row.classList.toggle("selected", this.#selected === this.#first + index);
    }
  }

  #markWanted(row) {
    const text = row.lastChild.textContent;
    const parts = this.#wanted ? text.split(this.#wanted) : [text];
    row.lastChild.replaceChildren(...parts.map((part, index) => (index % 2 ? h("mark", part) : part)));
    return row;
  }

  /** Takes in what a live log has gained, and stays at its end if the reader is there. */
  grow() {
    return this.#inTurn(async () => {
      const follows = this.isAtEnd;
      const { first, rows } = await this.#fetch(0, follows ? CHUNK : 1);
      if (!follows || this.#below >= NEAR_END) return this.mark();
      if (first > this.#last + 1) {
        this.#first = first;
        this.#rows.replaceChildren();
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
    return { first, rows: lines.map((each, index) => this.#markWanted(line(each, first + index))) };
  }

  /** Makes a change above what is in view, without moving that. */
  #keepingPlace(change) {
    const anchor = this.#rows.lastElementChild;
    const offset = anchor.offsetTop - this.element.scrollTop;
    change();
    this.element.scrollTop = anchor.offsetTop - offset;
  }

  #append(rows) {
    this.#rows.append(...rows);
    const extra = this.#rows.childElementCount - MAX_ROWS;
    if (extra > 0) {
      this.#keepingPlace(() => {
        for (let count = 0; count < extra; count++) this.#rows.firstElementChild.remove();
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
      this.#keepingPlace(() => this.#rows.prepend(...rows));
      this.#first = from;
      while (this.#rows.childElementCount > MAX_ROWS) this.#rows.lastElementChild.remove();
      this.mark();
    }
  }

  #onScroll() {
    if (this.#extending) return;
    this.#extending = true;
    this.#inTurn(() => this.#extend())
      .catch(this.#onError)
      .finally(() => {
        this.#extending = false;
      });
  }
}
