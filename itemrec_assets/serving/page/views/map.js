// The map of the catalogue.

import { change, changed } from "../address.js";
import { get, overview, remembered } from "../api.js";
import { el } from "../dom.js";
import { PALETTE } from "../map/colours.js";
import { Explorer } from "../map/explorer.js";
import { choice, iconButton, switcher } from "../parts/controls.js";
import { finder } from "../parts/finder.js";
import { empty } from "../parts/states.js";
import { counted } from "../words.js";

const CLOSE = 5; // the most that finding something zooms in

const explorerOf = remembered(async () => new Explorer(await get("explore/map")));
let lastFind = null;

export async function map(params) {
  const explorer = await explorerOf().catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (!explorer) {
    const advice = "Run `itemrec run` to draw one.";
    return { title: "Map", content: empty("This version has no map", advice) };
  }
  const { scene } = explorer;
  const { ids, tags } = scene.dots;
  const colourings = tags.length ? { tag: "By tag", artist: "By artist" } : { artist: "By artist" };
  const by = choice(params, "colour", colourings);
  const name = params.get("find");
  const found = name && (await find(name));
  const members = found?.dots ?? [];

  scene.colour(by, members);
  if (name !== lastFind || !scene.canvas.isConnected) {
    explorer.pick(members.length === 1 ? members[0] : undefined);
    if (!explorer.restore(params.get("at"))) scene.frame(members.length ? members : scene.everyDot, CLOSE);
  }
  lastFind = name;

  const whole = ids.length === (await overview()).tracks;
  const shown = counted(ids.length, whole ? "track" : "most listened track");
  const look = (find) => change({ find, at: null });
  const label = "Find a track, artist or tag";
  const panel = el(
    "div.map-panel",
    el("h1", "Map"),
    el("p.note", `${shown}, each near its neighbours.`),
    finder({ label, terms: true, key: "find", onText: look, onPick: ({ ask }) => look(ask) }),
    found && el("p.found", el("span", { role: "status" }, found.words), iconButton("close", "Clear", () => look(null))),
    switcher("Colour", "colour", colourings, by),
    by === "tag" && legend(tags),
  );
  const plane = el("div.plane", scene.canvas, explorer.card, explorer.buttons());
  return { title: "Map", content: el("div.map", panel, plane) };
}

async function find(name) {
  try {
    const { name: label, dots } = await get("explore/map/find", { name });
    const count = dots.length ? counted(dots.length, "track") : "too few listeners to be here";
    return { dots, words: `${label}: ${count}` };
  } catch (error) {
    if (![404, 409, 422].includes(error.status)) throw error;
    return { dots: [], words: `“${name}” is not one thing here. Choose from the suggestions.` };
  }
}

function legend(tags) {
  const key = (tag, place) => {
    const link = { href: changed({ find: `tag:${tag}`, at: null }), "data-key": `legend ${tag}` };
    return el("li", el("a.key", { ...link, "--colour": `rgb(${PALETTE[place]})` }, tag));
  };
  return el("ul.legend", { "aria-label": "Tags" }, tags.map(key), el("li.key", "none of these"));
}
