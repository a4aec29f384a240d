// Lists of tracks.

import { href } from "../address.js";
import { el } from "../dom.js";
import { dotted, minutes, titleOf } from "../words.js";
import { addPlayButtons } from "./player.js";
import { sleeve } from "./sleeve.js";

/** `under` and `beside` take a track and its place, and give what else its row shows. */
export function trackList(tracks, { under = reasonOf, beside = lengthOf, compact = false } = {}) {
  const covers = tracks.map(cover);
  const row = (track, place) =>
    el(
      "li.track",
      covers[place],
      el(
        "div.names",
        el("a.title", { href: href("track", { id: track.track_id }) }, titleOf(track)),
        el("small", artistLink(track), !compact && albumOf(track)),
      ),
      !compact && [el("div.why", under(track, place)), el("div.beside", beside(track, place))],
    );
  addPlayButtons(tracks, covers);
  return el(compact ? "ol.tracks.compact" : "ol.tracks", tracks.map(row));
}

export function cover(track) {
  return el("div.cover", sleeve(track.artist, track.album ?? titleOf(track)));
}

export function artistLink({ artist, track_id }) {
  return artist && el("a", { href: href("about", { by: track_id }) }, artist);
}

export function reason({ kind, text }) {
  return el(`span.reason.${kind}`, text);
}

function albumOf({ artist, album, year }) {
  const text = dotted(album, year);
  return text && el("span.album", artist && " · ", text);
}

function reasonOf(track) {
  return track.reason && reason({ kind: "fact", text: track.reason });
}

function lengthOf(track) {
  return track.duration_ms ? minutes(track.duration_ms) : null;
}
