import { h, onKeys } from "./dom.js";
import { here, linkedPr, page, signInAddress } from "./links.js";

const PAGES = {
  trunk: "Trunk",
  recent: "Failures",
  flaky: "Flaky",
  slow: "Slow",
  quality: "Accuracy",
  rulings: "Rulings",
};
const THEMES = ["auto", "light", "dark"];

const status = h("span.connection", { role: "status" });
let drawn = null;

export function showConnection(connected) {
  const text = connected ? "● Live" : "○ Offline";
  if (status.textContent !== text) status.textContent = text;
  status.classList.toggle("lost", !connected);
}

function themeButton() {
  const button = h("button.plain", { type: "button" });
  const apply = (theme) => {
    document.documentElement.dataset.theme = theme;
    button.textContent = `◐ ${theme}`;
    button.ariaLabel = `Theme: ${theme}`;
  };
  apply(localStorage.getItem("theme") ?? "auto");
  button.addEventListener("click", () => {
    const next = THEMES[(THEMES.indexOf(document.documentElement.dataset.theme) + 1) % THEMES.length];
    localStorage.setItem("theme", next);
    apply(next);
  });
  return button;
}

function repoChoice(repos) {
  if (repos.length < 2) return h("span.repo", here.repo);
  const onchange = (event) => {
    localStorage.setItem("repo", event.target.value);
    location.assign(page("./", { repo: event.target.value }));
  };
  const options = repos.map(({ repo }) => h("option", { value: repo, selected: repo === here.repo }, repo));
  return h("select", { onchange, "aria-label": "Repository" }, options);
}

/** A search box holds one line, so this sign stands for a line break. */
export const LINE_BREAK = "⏎";
const inOneLine = (text) => text?.trim().replace(/\s*\n\s*/g, ` ${LINE_BREAK} `);

function onpaste(event) {
  const text = event.clipboardData.getData("text");
  if (!text.includes("\n")) return;
  event.preventDefault();
  const input = event.target;
  input.setRangeText(inOneLine(text), input.selectionStart, input.selectionEnd, "end");
}

function searchBox() {
  const label = "Search logs, PRs, commits";
  return h(
    "form",
    { action: "search", role: "search" },
    h("input", { type: "hidden", name: "repo", value: here.repo }),
    h("input", {
      type: "search",
      name: "q",
      value: inOneLine(here.q),
      onpaste,
      placeholder: `${label}  /`,
      "aria-label": label,
    }),
  );
}

export function drawHeader(site, current) {
  const state = JSON.stringify([site.repos, site.isGuest, current]);
  if (state === drawn) return;
  drawn = state;
  const link = ([name, text]) => h("a", { href: page(name), "aria-current": name === current && "page" }, text);
  document
    .querySelector("header")
    .replaceChildren(
      h(
        "a.brand",
        { href: page("./"), "aria-label": "redcause" },
        h("img", { src: "assets/icon.svg", alt: "" }),
        h("span", "redcause"),
      ),
      repoChoice(site.isGuest ? [] : site.repos),
      ...(site.isGuest
        ? [h("nav", { "aria-label": "Pages" }, h("a", { href: page("pr", { pr: linkedPr }) }, `PR ${linkedPr}`))]
        : [h("nav", { "aria-label": "Pages" }, Object.entries(PAGES).map(link)), searchBox()]),
      status,
      themeButton(),
      h("a.plain", { href: signInAddress() }, localStorage.getItem("token") ? "Sign out" : "Sign in"),
    );
}

onKeys({ "/": () => document.querySelector("header input[type=search]")?.focus() });
