// Keeps the reader's place when a page is drawn again.

const FOCUSABLE = "a, button, summary, input, select";

const all = (root, selector) => [...root.querySelectorAll(selector)];
const identity = (element) => element.getAttribute("href") ?? element.dataset.key ?? element.textContent;

// Each of these notes something about the old content, and returns a function that restores it in the new.

function editedForms(root) {
  const edited = new Map(all(root, "form[data-edited]").map((form) => [identity(form), form]));
  return () => {
    for (const form of all(root, "form")) form.replaceWith(edited.get(identity(form)) ?? form);
  };
}

function folds(root) {
  const open = new Map(all(root, "details").map((fold) => [identity(fold.firstChild), fold.open]));
  return () => {
    for (const fold of all(root, "details")) fold.open = open.get(identity(fold.firstChild)) ?? fold.open;
  };
}

function scrolling(root) {
  const offsets = all(root, ".scrolls").map((box) => [box.scrollLeft, box.scrollTop]);
  return () => {
    for (const [index, box] of all(root, ".scrolls").entries()) box.scrollTo(...(offsets[index] ?? [0, 0]));
  };
}

function focus(root) {
  const old = all(root, FOCUSABLE).find((element) => element === document.activeElement);
  return () => {
    if (!old) return;
    const now = old.isConnected ? old : all(root, FOCUSABLE).find((element) => identity(element) === identity(old));
    now?.focus({ preventScroll: true });
  };
}

function textNodes(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const found = [];
  while (walker.nextNode()) found.push(walker.currentNode);
  return found;
}

function selectedText(root) {
  const selection = document.getSelection();
  const range = selection.isCollapsed ? null : selection.getRangeAt(0);
  const before = range ? textNodes(root) : [];
  const selected = before.filter((node) => range.intersectsNode(node));
  if (selected.length === 0) return () => {};
  const [first, last] = [selected[0], selected.at(-1)];
  const start = first === range.startContainer ? range.startOffset : 0;
  const end = last === range.endContainer ? range.endOffset : last.length;
  return () => {
    const after = textNodes(root);
    const like = (node, nodes) => nodes.filter(({ data }) => data === node.data);
    const [from, to] = [first, last].map((node) => like(node, after)[like(node, before).indexOf(node)]);
    if (from && to) selection.setBaseAndExtent(from, start, to, end);
  };
}

/** Replaces the content, and keeps what the reader has typed, opened, scrolled, focused and selected. */
export function swap(root, content) {
  const restorers = [editedForms, folds, scrolling, focus, selectedText].map((note) => note(root));
  root.replaceChildren(...content);
  for (const restore of restorers) restore();
}

/** On Back and reload the browser scrolls before there is any content, so that is done here, once there is. */
export function findPlace(root) {
  addEventListener("pagehide", () => sessionStorage.setItem(location.href, scrollY));
  const left =
    performance.getEntriesByType("navigation")[0]?.type !== "navigate" && sessionStorage.getItem(location.href);
  if (left) scrollTo(0, Number(left));
  else root.querySelector("[data-reveal]")?.scrollIntoView({ block: "center" });
}
