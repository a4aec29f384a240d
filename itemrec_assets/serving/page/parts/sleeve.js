// A catalogue has no pictures, so a sleeve is drawn: colours by the artist, a motif by the album.

import { el } from "../dom.js";

const MOTIFS = ["record", "sunrise", "stripes", "quarter", "diagonal", "eclipse", "ripples"];

export function sleeve(artist, album) {
  const own = hash(`${artist}/${album}`);
  return el(`span.sleeve.${MOTIFS[own % MOTIFS.length]}`, {
    "aria-hidden": "true",
    "--hue": hueOf(artist ?? album ?? ""),
    "--turn": 30 + ((own >>> 8) % 50),
  });
}

export function portrait(name) {
  const [initial = "?"] = name.replace(/^the /i, "");
  return el("span.sleeve.portrait", { "aria-hidden": "true", "--hue": hueOf(name) }, initial);
}

function hueOf(name) {
  return hash(name) % 360;
}

/** FNV-1a. */
function hash(text) {
  let value = 0x811c9dc5;
  for (const letter of text) value = Math.imul(value ^ letter.codePointAt(0), 0x01000193);
  return value >>> 0;
}
