// What stands in for content that is on its way, absent or refused. Each says what to do next.

import { el } from "../dom.js";

export function loading() {
  return el("div.state", { role: "status" }, el("div.spinner"), el("p", "Asking the server…"));
}

export function empty(title, advice, ...actions) {
  return el("div.state", el("h2", title), el("p", withCode(advice)), actions);
}

/** `linkTo` gives the address that tries one of the server's candidates. */
export function failure(error, retry, linkTo) {
  if (error.status === undefined) reportError(error); // a fault of the page's own
  const title = { 404: "Not found", 409: "Which one?" }[error.status];
  const candidate = ({ name, label }) =>
    el("li", el("a.chip", { href: linkTo(name, error) }, candidateText(name, label)));
  const state = empty(
    title ?? "That did not work",
    error.message,
    el("ul.chips", (error.candidates ?? []).map(candidate)),
    error.isRefusal
      ? el("button.button", { type: "button", onclick: () => history.back() }, "Go back")
      : el("button.button", { type: "button", onclick: retry }, "Try again"),
  );
  state.role = "alert";
  return state;
}

/** For part of a view: shows a refusal in its place, so that the rest can still be used. */
export function inPlace(linkTo) {
  return (error) => {
    if (!error.isRefusal) throw error;
    return failure(error, null, linkTo);
  };
}

function candidateText(name, label) {
  if (label === "in the graph") return name;
  return /^\d[\d,]* tracks?$/.test(label) ? `${name.replace(/^\w+:/, "")} (${label})` : label;
}

/** Messages put commands between backticks. */
function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, place) => (place % 2 ? el("code", part) : part));
}
