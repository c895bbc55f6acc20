import { call } from "./api.js";
import { h } from "./dom.js";
import { capitalised } from "./format.js";
import { page } from "./links.js";
import { heading } from "./parts.js";

export const load = () => null;

function signOut() {
  localStorage.removeItem("token");
  location.assign(page("./"));
}

export function render() {
  if (localStorage.getItem("token")) {
    return [heading("Signed in"), h("p", "This browser keeps a token."), h("button", { onclick: signOut }, "Sign out")];
  }
  const input = h("input", { type: "password", name: "token", required: true, autocomplete: "current-password" });
  const outcome = h("p.error", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const token = input.value.trim();
    try {
      // Without credentials, a wrong token does not bring up the browser's own login.
      await call("repos", {}, { token, credentials: "omit" });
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
