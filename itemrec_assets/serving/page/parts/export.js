// Saves a list, by asking for it again in another format.

import { getBlob } from "../api.js";
import { el, fill } from "../dom.js";
import { icon } from "./icons.js";

const FORMATS = { m3u: "M3U", csv: "CSV" };

export function exportButtons(route, fields) {
  const status = el("small", { role: "status" });

  async function save(format) {
    try {
      const url = URL.createObjectURL(await getBlob(route, { ...fields, format }));
      el("a", { href: url, download: `${route}.${format}` }).click();
      URL.revokeObjectURL(url);
    } catch (error) {
      fill(status, error.message);
    }
  }

  const button = ([format, name]) =>
    el(
      "button.button",
      { type: "button", "aria-label": `Export as ${name}`, onclick: () => save(format) },
      icon("download"),
      name,
    );
  return el("div.actions", status, Object.entries(FORMATS).map(button));
}
