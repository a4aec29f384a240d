// Each dot's colour, as the red, green, blue and opacity that the painter reads.

import { hueOf } from "../parts/sleeve.js";

/** Each is told apart from the others on both the light and the dark background. */
export const PALETTE = [
  [226, 87, 52],
  [52, 132, 214],
  [44, 164, 112],
  [226, 168, 32],
  [152, 98, 214],
  [226, 96, 164],
  [30, 176, 190],
  [146, 176, 44],
  [168, 108, 66],
  [96, 104, 232],
  [196, 44, 82],
  [110, 140, 150],
];
const GREY = [140, 134, 126];
const [STRONG, FAINT, DIMMED] = [220, 70, 36];

/** By "tag" or by "artist". If some dots are `found`, the others fade. */
export function coloursOf(dots, by, found) {
  const artists = dots.artists.map((name) => PALETTE[hueOf(name) % PALETTE.length]);
  const palette = by === "tag" ? PALETTE : artists;
  const colours = new Uint8Array(4 * dots.ids.length);
  dots[by].forEach((group, dot) => {
    colours.set(palette[group] ?? GREY, 4 * dot);
    colours[4 * dot + 3] = found.length ? DIMMED : group < 0 ? FAINT : STRONG;
  });
  for (const dot of found) colours.set([...PALETTE[0], 255], 4 * dot);
  return colours;
}
