// Plays the tracks that have audio files, and plays on from one view to the next.

import { href } from "../address.js";
import { getBlob, overview, post, token, withQuery } from "../api.js";
import { el, fill } from "../dom.js";
import { titleOf } from "../words.js";
import { iconButton } from "./controls.js";
import { sleeve } from "./sleeve.js";

const UNPLAYABLE = "This browser could not play the file. Skip to the next.";

const bar = document.querySelector("#player");
const caption = el("div.playing");
const audio = el("audio", { controls: true, onended: next, onerror: () => describe(UNPLAYABLE) });
const skip = iconButton("next", "Next track", next);
fill(bar, caption, audio, skip, iconButton("close", "Stop playing", stop));

let playing = null;
let queue = [];

/** Puts a button on the cover of each track that has a file. It plays the list from there on. */
export async function addPlayButtons(tracks, covers) {
  const found = await playable(tracks);
  found.forEach((track, place) => {
    const start = () => play(found.slice(place));
    covers[tracks.indexOf(track)].append(iconButton("play", `Play ${titleOf(track)}`, start));
  });
}

/** Makes these tracks follow the one that is playing. */
export async function playNext(tracks) {
  if (!playing) return;
  const found = await playable(tracks);
  const place = found.findIndex((track) => track.track_id === playing?.track_id);
  setQueue(found.slice(place + 1));
}

/** None if the server cannot say: the list is still worth showing. */
async function playable(tracks) {
  if (!(await overview()).playback) return [];
  const ids = tracks.map((track) => track.track_id);
  const found = await post("explore/playable", { ids }).catch(() => []);
  return tracks.filter((track) => found.includes(track.track_id));
}

async function play([track, ...rest]) {
  playing = track;
  setQueue(rest);
  describe(track.artist);
  bar.hidden = false;
  try {
    const source = await sourceOf(track);
    if (playing !== track) return URL.revokeObjectURL(source);
    URL.revokeObjectURL(audio.src);
    audio.src = source;
    await audio.play();
  } catch (error) {
    if (playing === track && error.status !== undefined) describe(error.message);
  }
}

/** An <audio> element streams by ranges, but cannot send a token. */
async function sourceOf({ track_id: id }) {
  if (!token.get()) return withQuery("explore/audio", { id });
  return URL.createObjectURL(await getBlob("explore/audio", { id }));
}

function setQueue(tracks) {
  queue = tracks;
  skip.disabled = !queue.length;
}

function describe(remark) {
  if (!playing) return;
  const title = el("a.title", { href: href("track", { id: playing.track_id }) }, titleOf(playing));
  const names = el("div.names", title, el("small", { role: "status" }, remark));
  fill(caption, sleeve(playing.artist, playing.album ?? titleOf(playing)), names);
}

function next() {
  if (queue.length) play(queue);
}

function stop() {
  audio.pause();
  playing = null;
  bar.hidden = true;
}
