// A station: its recipe, the dial and the queue. Every thumb is a change to the URL.

import { change, changed, current, href } from "../address.js";
import { overview, post } from "../api.js";
import { el } from "../dom.js";
import { artistList } from "../parts/artists.js";
import { heading, iconButton, section, tagChips } from "../parts/controls.js";
import { exportButtons } from "../parts/export.js";
import { finder } from "../parts/finder.js";
import { icon } from "../parts/icons.js";
import { playNext } from "../parts/player.js";
import { empty, inPlace } from "../parts/states.js";
import { trackList } from "../parts/tracks.js";
import { titleOf } from "../words.js";

const EXPLORE = 0.25;
const TAGS = 24;
const PAGE = 20;
const LONGEST = 1000;
const SIGNS = { like: "+", dislike: "−" };
const KIND = /^(artist|tag|track):/;
const WEIGHT = /(?=\^[\d.]+$)/;
let lastQueue = new Set();

export async function radio(params) {
  const station = {
    like: params.getAll("like"),
    dislike: params.getAll("dislike"),
    explore: Number(params.get("explore") ?? EXPLORE),
    shuffle: Number(params.get("shuffle")),
    n: Number(params.get("n") ?? PAGE),
  };
  if (!station.like.length) return { title: "Radio", content: await beginning() };
  const [labels, list] = await Promise.all([
    labelsOf([...station.like, ...station.dislike]),
    queue(station).catch(inPlace(mending(station))),
  ]);
  const { name } = labels.get(station.like[0]);
  const content = [
    heading("Radio", name, recipe(station, labels)),
    el("div.with-aside", list, steering(station)),
  ];
  return { title: `${name} radio`, content };
}

async function beginning() {
  const { artists, tags } = await overview();
  const links = artists.map((name) => [name, href("radio", { like: `artist:${name}` })]);
  return [
    heading(
      "Radio",
      "Begin with something you like",
      el("p.lead", "Then add and subtract: a station is arithmetic on tracks, artists and tags."),
      adder("like", "A track, an artist or a tag"),
    ),
    el(
      "div.halves",
      links.length > 0 && section("Artists", artistList(links)),
      tags.length > 0 && section("Tags", tagChips(tags, TAGS)),
    ),
  ];
}

/** A refusal quotes the name at fault. Its candidates take that term's place in the recipe. */
function mending(station) {
  return (name, { message }) => {
    const quoted = new Set(message.match(/(['"])(.*)\1/)?.slice(2));
    const mend = (term) => {
      const [named, weight = ""] = term.split(WEIGHT);
      return quoted.has(named.replace(KIND, "")) ? name + weight : term;
    };
    return changed({ like: station.like.map(mend), dislike: station.dislike.map(mend) });
  };
}

/** For each term, a name and a remark. A term is a track's id, or a name that may have a kind. */
async function labelsOf(terms) {
  const tracks = await post("tracks", { ids: terms });
  const label = (term, track) => {
    if (track) return { name: titleOf(track), remark: track.artist };
    const name = term.replace(KIND, "");
    return { name, remark: term.startsWith("tag:") && "tag" };
  };
  return new Map(terms.map((term, place) => [term, label(term, tracks[place])]));
}

function recipe(station, labels) {
  const chip = (side) => (term) => {
    const { name, remark } = labels.get(term);
    return el(
      `li.chip.${side}`,
      el("span", `${SIGNS[side]} ${name}`, remark && el("small", ` ${remark}`)),
      iconButton("close", `Remove ${name}`, () => put(term, null), { "data-key": "remove" }),
    );
  };
  const terms = Object.keys(SIGNS).map((side) => station[side].map(chip(side)));
  return el("ul.chips.recipe", { "aria-label": "Recipe" }, terms);
}

/** Moves a term to one side of the recipe, or to neither. The URL may be ahead of the view. */
function put(term, side) {
  const others = (name) => current().params.getAll(name).filter((other) => other !== term);
  const sides = { like: others("like"), dislike: others("dislike") };
  sides[side]?.push(term);
  change(sides);
}

function adder(side, label) {
  const onText = (term) => put(term, side);
  return finder({ label, terms: true, key: side, onText, onPick: ({ ask }) => onText(ask) });
}

function steering(station) {
  const dial = el("input", {
    type: "range",
    min: 0,
    max: 1,
    step: 0.05,
    value: station.explore,
    "aria-label": "Exploration",
    "data-key": "explore",
    onchange: () => change({ explore: dial.value }),
  });
  const onclick = () => change({ shuffle: station.shuffle + 1 });
  const shuffle = { type: "button", "data-key": "shuffle", disabled: !station.explore, onclick };
  return el(
    "div.card.steering",
    section("Steer", adder("like", "More like…"), adder("dislike", "Less like…")),
    section(
      "Explore",
      dial,
      el(
        "div.ends",
        el("small", "Familiar"),
        el("button.button", shuffle, icon("shuffle"), "Shuffle"),
        el("small", "Unknown"),
      ),
    ),
  );
}

async function queue(station) {
  const tracks = await post("radio", station);
  if (!tracks.length) return empty("Nothing is left to play", "Remove something from the recipe.");
  const thumb = (track, place, name, side) =>
    iconButton(name, `Thumb ${name}: ${titleOf(track)}`, () => put(track.track_id, side), {
      "data-key": `${name} ${place}`,
    });
  const list = trackList(tracks, {
    under: station.like.length > 1 ? undefined : () => null,
    beside: (track, place) => [
      thumb(track, place, "up", "like"),
      thumb(track, place, "down", "dislike"),
    ],
  });
  markArrivals(list, tracks);
  playNext(tracks);
  const n = station.n + PAGE;
  const more = el("a.button.more", { href: changed({ n }), "data-key": "more" }, "More tracks");
  const title = el("div.toolbar.apart", el("h2", "Up next"), exportButtons("radio", station));
  return el("section", title, list, tracks.length === station.n && n <= LONGEST && more);
}

/** Shows what the last change brought in, unless it brought everything. */
function markArrivals(list, tracks) {
  const stayed = tracks.map((track) => lastQueue.has(track.track_id));
  if (stayed.includes(true)) {
    stayed.forEach((old, place) => list.children[place].classList.toggle("arrived", !old));
  }
  lastQueue = new Set(tracks.map((track) => track.track_id));
}
