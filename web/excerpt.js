// A failure's lines, alone or beside those of a witness: another run that has the failure too.

import { h } from "./dom.js";

const wordsOf = (text) => text.split(/([\p{L}\p{N}_]+)/u);

/** Marks each word that the likest of the other lines lacks. */
function marked(line, otherLines) {
  const words = wordsOf(line);
  const isNew = (word, index, other) => index % 2 === 1 && other[index] !== word;
  const distance = (other) => words.filter((word, index) => isNew(word, index, other)).length;
  const [likest] = otherLines.toSorted((a, b) => distance(a) - distance(b));
  // Where words were added or dropped, the rest have moved, and only those that are missing differ.
  const differs = (word, index) =>
    isNew(word, index, likest) && (likest.length === words.length || !likest.includes(word));
  return words.map((word, index) => (differs(word, index) ? h("mark", word) : word));
}

/** With `other`, a failure, what differs from its excerpt is marked. */
export function excerpt({ excerpt: { first, text }, line }, other) {
  const otherLines = other?.excerpt.text.split("\n").map(wordsOf);
  const row = (content, index) =>
    h(
      first + index === line ? "div.line.failed" : "div.line",
      h("span.number", first + index),
      h("span.text", other ? marked(content, otherLines) : content),
    );
  return text && h("div.lines.excerpt", text.split("\n").map(row));
}

/** One `identity` makes them one failure. Only one `signature` makes its values the same too. */
export function beside(failure, witnessed, witnessName) {
  const likeness =
    failure.signature === witnessed.signature
      ? "It is the same failure, with the same values."
      : "It is the same failure, but with other values.";
  return h(
    "div.comparison",
    h("p.facts", likeness, " Words that differ are marked."),
    h(
      "div.pair",
      h("div", h("b", "This run"), excerpt(failure, witnessed)),
      h("div", h("b", witnessName), excerpt(witnessed, failure)),
    ),
  );
}
