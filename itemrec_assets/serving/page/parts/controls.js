// Small controls that several views share.

import { changed } from "../address.js";
import { el } from "../dom.js";
import { icon } from "./icons.js";

export function iconButton(name, label, onclick, attributes = {}) {
  const labelled = { type: "button", "aria-label": label, title: label };
  return el("button.round", { ...labelled, onclick, ...attributes }, icon(name));
}

export function linkButton(name, label, href, { primary = false } = {}) {
  return el(primary ? "a.button.primary" : "a.button", { href }, icon(name), label);
}

/** Links that each set one field of the URL. `choices` maps its values to their labels. */
export function switcher(label, field, choices, chosen, style = "switcher") {
  const link = ([value, text]) => {
    const state = { "aria-current": value === chosen && "true", "data-key": `${field} ${value}` };
    return el("a", { href: changed({ [field]: value }), ...state }, text);
  };
  return el(`nav.${style}`, { "aria-label": label }, Object.entries(choices).map(link));
}

/** The URL's value for a field if it is one of the choices, and the first of them otherwise. */
export function choice(params, field, choices) {
  return Object.hasOwn(choices, params.get(field)) ? params.get(field) : Object.keys(choices)[0];
}

export function chips(names, hrefOf) {
  const chip = (name) => el("li", el("a.chip", { href: hrefOf(name) }, name));
  return el("ul.chips", names.map(chip));
}

export function section(title, ...content) {
  return el("section", el("h2", title), content);
}

export function heading(eyebrow, title, ...rest) {
  return el("header.heading", el("p.eyebrow", eyebrow), el("h1", title), rest);
}
