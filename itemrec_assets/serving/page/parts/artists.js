import { el } from "../dom.js";
import { portrait } from "./sleeve.js";

/** From pairs of a name and an address. */
export function artistList(artists) {
  const item = ([name, href]) => el("li", el("a", { href }, portrait(name), el("span", name)));
  return el("ul.artists", artists.map(item));
}
