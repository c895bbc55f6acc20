import { call } from "./api.js";
import { h } from "./dom.js";
import { capitalised } from "./format.js";
import { page } from "./links.js";
import { heading } from "./parts.js";

/** A token that the daemon no longer knows is as good as none. */
export async function load() {
  const isStale = await call("repos").then(
    () => false,
    (error) => error.status === 401,
  );
  return { signedIn: localStorage.getItem("token") !== null && !isStale };
}

function signOut() {
  localStorage.removeItem("token");
  location.assign(page("./"));
}

export function render({ signedIn }) {
  if (signedIn) {
    return [heading("Signed in"), h("p", "This browser keeps a token."), h("button", { onclick: signOut }, "Sign out")];
  }
  const input = h("input", { type: "password", name: "token", required: true, autocomplete: "current-password" });
  const outcome = h("p.error", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const token = input.value.trim();
    try {
      await call("repos", {}, { token });
      localStorage.setItem("token", token);
      location.assign(page("./"));
    } catch (error) {
      outcome.textContent = `${capitalised(error.message)}.`;
    }
  };
  return [
    heading("Sign in"),
    h("p", "Use a token from the daemon's configuration. This browser keeps it until you sign out."),
    h("form.card.fields", { onsubmit }, h("label", "Token", input), h("div", h("button", "Sign in")), outcome),
  ];
}
