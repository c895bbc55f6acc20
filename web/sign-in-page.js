import { call } from "./api.js";
import { h } from "./dom.js";
import { here, page } from "./links.js";
import { heading, problemText } from "./parts.js";

export async function load() {
  const isStale = await call("repos").then(
    () => false,
    (error) => error.status === 401,
  );
  return { hasToken: localStorage.getItem("token") !== null, isStale };
}

function signOut() {
  localStorage.removeItem("token");
  location.assign(page("./"));
}

export function render({ hasToken, isStale }) {
  const signOutButton = h("button", { onclick: signOut }, "Sign out");
  if (hasToken && !isStale) return [heading("Signed in"), h("p", "This browser keeps a token."), signOutButton];
  const input = h("input", { type: "password", name: "token", required: true, autocomplete: "current-password" });
  const outcome = h("p.error", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const token = input.value.trim();
    try {
      await call("repos", {}, { token });
      localStorage.setItem("token", token);
      // Only a page of the dashboard, so that a link cannot send the reader elsewhere.
      location.assign(/^[a-z]+(\?|$)/.test(here.next ?? "") ? here.next : page("./"));
    } catch (error) {
      outcome.textContent = problemText(error);
    }
  };
  return [
    heading("Sign in"),
    h("p", "Use a token from the daemon's configuration. This browser keeps it until you sign out."),
    h("form.card.fields", { onsubmit }, h("label", "Token", input), h("div", h("button", "Sign in")), outcome),
    hasToken && h("p", "The daemon no longer knows the token that this browser keeps. ", signOutButton),
  ];
}
