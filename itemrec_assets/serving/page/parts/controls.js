// Small controls that several views share.

import { changed, href } from "../address.js";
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
    // The URL may have been noted since the link was made.
    const onclick = ({ currentTarget }) => (currentTarget.href = changed({ [field]: value }));
    return el("a", { href: changed({ [field]: value }), onclick, ...state }, text);
  };
  return el(`nav.${style}`, { "aria-label": label }, Object.entries(choices).map(link));
}

/** The URL's value for a field if it is one of the choices, and the first of them otherwise. */
export function choice(params, field, choices) {
  return Object.hasOwn(choices, params.get(field)) ? params.get(field) : Object.keys(choices)[0];
}

export function chips(names, hrefOf, wordsFor = String) {
  const chip = (name) => el("li", el("a.chip", { href: hrefOf(name) }, wordsFor(name)));
  return el("ul.chips", names.map(chip));
}

/** The first few tags, each of which starts a radio. */
export function tagChips(tags, count) {
  return chips(tags.slice(0, count), (tag) => href("radio", { like: `tag:${tag}` }));
}

export function section(title, ...content) {
  return el("section", el("h2", title), content);
}

export function heading(eyebrow, title, ...rest) {
  return el("header.heading", el("p.eyebrow", eyebrow), el("h1", title), rest);
}
