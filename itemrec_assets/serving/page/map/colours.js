// Each dot's colour, as the red, green, blue and opacity that the painter reads.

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
  [24, 112, 104],
];
const GREY = [140, 134, 126];
const [STRONG, FAINT, DIMMED] = [220, 80, 50];
const BEST_KNOWN = 400;

/** Thousands of artists in full colour would be noise. */
export function standsOut(group) {
  return group >= 0 && group < BEST_KNOWN;
}

/** By "tag" or by "artist". If some dots are `found`, the others fade. */
export function coloursOf(dots, by, found) {
  const colours = new Uint8Array(4 * dots.ids.length);
  dots[by].forEach((group, dot) => {
    colours.set(group < 0 ? GREY : PALETTE[group % PALETTE.length], 4 * dot);
    colours[4 * dot + 3] = found.length ? DIMMED : standsOut(group) ? STRONG : FAINT;
  });
  for (const dot of found) colours.set([...PALETTE[0], 255], 4 * dot);
  return colours;
}
