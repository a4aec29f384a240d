// Asks for the server's token.

import { token } from "../api.js";
import { el } from "../dom.js";
import { empty } from "../parts/states.js";

export function unlock(retry) {
  const input = el("input", {
    type: "password",
    required: true,
    autofocus: true,
    pattern: "[ -~]+", // what a header can hold
    autocomplete: "off",
    "aria-label": "Token",
    "data-key": "token",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    token.set(input.value.trim());
    retry();
  };
  const content = empty(
    token.get() ? "That token was refused" : "This server needs its token",
    "Enter the value of `ITEMREC_TOKEN` that it was started with. Only this tab will keep it.",
    el("form.actions", { onsubmit }, input, el("button.button.primary", "Open")),
  );
  return { title: "Token", content };
}
