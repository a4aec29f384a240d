import { svg } from "../dom.js";

const THUMB = "M7 11v9H4v-9zM7 11l4-7c2 0 3 1.4 2.6 3.2L13 10h5.5c1.2 0 2 1 1.8 2.2l-1.2 6C18.9 19.3 18 20 17 20H7";
const PATHS = {
  up: THUMB,
  down: THUMB, // turned over by its class
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5 20 20",
  play: "M8 5.5v13L18.5 12z",
  next: "M6 6v12l9-6zM18 6v12",
  close: "M7 7l10 10M17 7 7 17",
  plus: "M12 6v12M6 12h12",
  minus: "M6 12h12",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  radio: "M12 11a1 1 0 1 0 .01 0M8.5 8.5a5 5 0 0 0 0 7M15.5 8.5a5 5 0 0 1 0 7M5.6 5.6a9 9 0 0 0 0 12.8M18.4 5.6a9 9 0 0 1 0 12.8",
  map: "M12 21s7-6 7-11a7 7 0 0 0-14 0c0 5 7 11 7 11M12 8a2 2 0 1 0 .01 0",
  shuffle: "M20 12a8 8 0 1 1-2.6-5.9M18 3v4h-4",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
};

export function icon(name) {
  const attributes = { viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg(`svg.icon.icon-${name}`, attributes, svg("path", { d: PATHS[name] }));
}
