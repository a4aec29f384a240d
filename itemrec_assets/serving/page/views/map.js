// The map of the catalogue.

import { change, changed } from "../address.js";
import { get, overview } from "../api.js";
import { el } from "../dom.js";
import { PALETTE } from "../map/colours.js";
import { Explorer } from "../map/explorer.js";
import { choice, iconButton, switcher } from "../parts/controls.js";
import { finder } from "../parts/finder.js";
import { counted } from "../words.js";

let kept = {};

export async function map(params) {
  const { version, tracks } = await overview();
  const explorer = await explorerOf(`${version} ${tracks}`);
  const { dots, canvas } = explorer.scene;
  const colourings = { ...(dots.tags.length > 0 && { tag: "By tag" }), artist: "By artist" };
  const by = choice(params, "colour", colourings);
  const found = params.get("find") ? await find(params.get("find"), dots.ids) : null;
  explorer.scene.colour(by, found?.dots ?? []);
  explorer.visit(params.get("at"), found?.dots ?? []);

  const count = dots.ids.length;
  const shown = counted(count, count === tracks ? "track" : "most listened track");
  const label = "Find a track, artist or tag";
  const clear = iconButton("close", "Clear", () => look(null));
  const panel = el(
    "div.map-panel",
    el("h1", "Map"),
    el("p.note", `${shown}, each near its neighbours.`),
    finder({ label, terms: true, key: "find", onText: look, onPick: ({ ask }) => look(ask) }),
    found && el("p.found", el("span", { role: "status" }, found.words), clear),
    dots.tags.length > 0 && switcher("Colour", "colour", colourings, by),
    legend(by, by === "tag" ? dots.tags : dots.artists),
  );
  const plane = el("div.plane", canvas, explorer.card, explorer.buttons());
  return { title: "Map", content: el("div.map", panel, plane) };
}

/** The dots are fetched again only after a new version or a withdrawal. */
async function explorerOf(state) {
  if (kept.state !== state) kept = { state, explorer: new Explorer(await get("explore/map")) };
  return kept.explorer;
}

function look(name) {
  change({ find: name, at: null });
}

async function find(name, drawn) {
  try {
    const { name: label, ids } = await get("explore/map/find", { name });
    const wanted = new Set(ids);
    const dots = [...drawn.keys()].filter((dot) => wanted.has(drawn[dot]));
    const count = dots.length ? counted(dots.length, "track") : "too few listeners to be here";
    return { dots, words: `${label}: ${count}` };
  } catch (error) {
    if (!error.isRefusal) throw error;
    return { dots: [], words: `“${name}” is not one thing here. Choose from the suggestions.` };
  }
}

function legend(by, names) {
  const key = (name, place) => {
    const link = { href: changed({ find: `${by}:${name}`, at: null }), "data-key": `key ${name}` };
    return el("li", el("a.key", { ...link, "--colour": `rgb(${PALETTE[place]})` }, name));
  };
  const keys = names.slice(0, PALETTE.length).map(key);
  return [
    el("ul.legend", keys, by === "tag" && el("li.key", "none of these")),
    names.length > keys.length && el("p.note", "The colours repeat for the other artists."),
  ];
}
