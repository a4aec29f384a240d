// A track: its neighbours with their reasons, and the same question put to other models.

import { href } from "../address.js";
import { get, overview } from "../api.js";
import { el } from "../dom.js";
import { choice, heading, linkButton, switcher, tagChips } from "../parts/controls.js";
import { addPlayButtons } from "../parts/player.js";
import { empty } from "../parts/states.js";
import { artistLink, cover, reason, trackList } from "../parts/tracks.js";
import { counted, day, dotted, figure, minutes, MODELS, titleOf } from "../words.js";

const SIMILARITIES = { served: "Served", dot: "Dot", cosine: "Cosine", limited: "Limited" };
const LEANINGS = {
  served: "The two-stage ranker: what listeners play next.",
  dot: "The vectors' dot product. It leans towards hits.",
  cosine: "The angle between the vectors. It leans towards the obscure.",
  limited: "The limited inner product. It leans towards tracks as popular as this one.",
};
const BY_SOUND = "This project has no listening log, so neighbours go by sound alone.";
const TAGS = 6;
const SIDE_BY_SIDE = 15;

export async function track(params) {
  const facts = await get("explore/track", { name: params.get("id") });
  const { listened } = await overview();
  const tabs = {
    neighbours: "Neighbours",
    ...(listened && { models: "Models side by side" }),
    ...(listened && facts.sound && { audio: "With audio" }),
  };
  const tab = choice(params, "tab", tabs);
  const body = await { neighbours, models, audio }[tab](facts.track.track_id, params);
  const content = [hero(facts), switcher("Comparisons", "tab", tabs, tab, "tabs"), body];
  return { title: titleOf(facts.track), content };
}

function hero({ track, listeners, tags, mapped }) {
  const { track_id: id, album, year, duration_ms } = track;
  const picture = cover(track);
  addPlayButtons([track], [picture]);
  const details = dotted(
    album,
    year,
    duration_ms && minutes(duration_ms),
    listeners && counted(listeners, "listener"),
  );
  return el(
    "div.hero",
    picture,
    heading("Track", titleOf(track), el("p.byline", artistLink(track), el("span", details))),
    el(
      "div.actions",
      linkButton("radio", "Start a radio", href("radio", { like: id }), { primary: true }),
      mapped && linkButton("map", "On the map", href("map", { find: id })),
      tagChips(tags, TAGS),
    ),
  );
}

async function neighbours(seed, params) {
  const similarity = choice(params, "similarity", SIMILARITIES);
  const found = await get("explore/neighbours", { seed, similarity });
  if (!found.length) return empty("No neighbours", "Add more tracks, and run `itemrec run`.");
  const list = trackList(
    found.map(({ track }) => track),
    { under: (_, place) => found[place].reasons.map(reason), beside: scoreOf },
  );
  if (!(await overview()).listened) return [el("div.toolbar", el("p.note", BY_SOUND)), list];
  const control = switcher("Similarity", "similarity", SIMILARITIES, similarity);
  return [el("div.toolbar", control, el("p.note", LEANINGS[similarity])), list];
}

function scoreOf({ score }) {
  return el("span", { title: "Score" }, figure(score));
}

async function models(seed) {
  const [{ split, stored, lists }, served] = await Promise.all([
    get("explore/rivals", { seed, n: SIDE_BY_SIDE }),
    get("similar", { seed, n: SIDE_BY_SIDE }),
  ]);
  if (!stored.length) {
    const advice = "They come from an evaluated split. Add a longer log, and run `itemrec run`.";
    return empty("This version has no other models", advice);
  }
  if (!Object.keys(lists).length) {
    const advice = "It had too few listeners before the split's cutoff. Try a better known track.";
    return empty("The other models do not know this track", advice);
  }
  const note =
    `The others come from the split of ${day(split)}: they learned only from events before it, ` +
    "and rank warm tracks by cosine. A dot marks a track that the served list has too.";
  const columns = Object.entries({ served, ...lists });
  return sideBySide(note, served, columns.map(([name, tracks]) => [name, MODELS[name], tracks]));
}

async function audio(seed) {
  const [alone, both, sound] = await Promise.all(
    ["cosine", "served", "audio"].map((similarity) =>
      get("similar", { seed, similarity, n: SIDE_BY_SIDE }),
    ),
  );
  const { lessons } = await get("model");
  const note = [
    "The ranker has other signals too, so not every difference is due to the sound. ",
    lessons.parameters.features?.includes("descriptors") &&
      "In this version, audio features also helped to train the listening vectors. ",
    "A dot marks a track that the served list has too.",
  ];
  return sideBySide(note, both, [
    ["Listening alone", "The cosine of the listening vectors", alone],
    ["Listening plus audio", "The served list, whose ranker also weighs the sound", both],
    ["Audio alone", "The learned audio embedding", sound],
  ]);
}

function sideBySide(note, served, columns) {
  const ids = new Set(served.map((track) => track.track_id));
  const column = ([name, description, tracks]) => {
    const list = trackList(tracks, { compact: true });
    tracks.forEach((track, place) => {
      if (tracks === served || !ids.has(track.track_id)) return;
      list.children[place].append(el("span.shared", { role: "img", "aria-label": "also served" }));
    });
    return el("section", el("h3", name), el("p.note", description), list);
  };
  return [el("div.toolbar", el("p.note", note)), el("div.columns", columns.map(column))];
}
