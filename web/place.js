// Keeps the reader's place when a page is drawn again.

const FOCUSABLE = "a, button, summary, input, select";

const all = (root, selector) => [...root.querySelectorAll(selector)];
const identity = (element) =>
  element.getAttribute("href") ?? element.dataset.key ?? element.getAttribute("name") ?? element.textContent;

const openFolds = (root) => all(root, "details").map((fold) => [identity(fold.firstChild), fold.open]);
const scrollOffsets = (root) => all(root, ".scrolls").map((box) => [box.scrollLeft, box.scrollTop]);

function setFolds(root, states) {
  const open = new Map(states);
  for (const fold of all(root, "details")) fold.open = open.get(identity(fold.firstChild)) ?? fold.open;
}

function setScrollOffsets(root, offsets) {
  for (const [index, box] of all(root, ".scrolls").entries()) box.scrollTo(...(offsets[index] ?? [0, 0]));
}

// Each of these notes something about the old content, and returns a function that restores it in the new.

function editedForms(root) {
  const edited = new Map(all(root, "form[data-edited], form:focus-within").map((form) => [identity(form), form]));
  return () => {
    for (const form of all(root, "form")) form.replaceWith(edited.get(identity(form)) ?? form);
  };
}

function folds(root) {
  const states = openFolds(root);
  return () => setFolds(root, states);
}

function scrolling(root) {
  const offsets = scrollOffsets(root);
  return () => setScrollOffsets(root, offsets);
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

/** Rows that arrive above must not push away what is being read. One of its links is held where it is. */
function firstLinkInView(root) {
  const top = (element) => element.getBoundingClientRect().top;
  const links = () => Map.groupBy(all(root, "a[href]:not(details a)"), identity);
  const [old] = [...links().values()].find((alike) => alike.length === 1 && top(alike[0]) >= 0) ?? [];
  const was = old && top(old);
  const isScrolled = scrollY > 0;
  return () => {
    const [now] = (old && isScrolled && links().get(identity(old))) || [];
    if (now) scrollBy(0, top(now) - was);
  };
}

/** Replaces the content, and keeps what the reader has typed, opened, scrolled, focused and selected. */
export function swap(root, content) {
  const restorers = [editedForms, folds, scrolling, firstLinkInView, focus, selectedText].map((note) => note(root));
  root.replaceChildren(...content);
  for (const restore of restorers) restore();
}

/** Keeps what `note` gives when the reader leaves, and returns that if they have come by Back or a reload. */
export function placeLeft(name, note) {
  const key = () => `${name} ${location.href}`;
  addEventListener("pagehide", () => sessionStorage.setItem(key(), JSON.stringify(note())));
  const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  return isReturn ? JSON.parse(sessionStorage.getItem(key())) : null;
}

/** On Back and reload the browser scrolls before there is any content, so that is done here, once there is. */
export function findPlace(root) {
  const left = placeLeft("page", () => ({ open: openFolds(root), offsets: scrollOffsets(root), top: scrollY }));
  if (!left) return root.querySelector("[data-reveal]")?.scrollIntoView({ block: "center" });
  setFolds(root, left.open);
  setScrollOffsets(root, left.offsets);
  scrollTo(0, left.top);
}
