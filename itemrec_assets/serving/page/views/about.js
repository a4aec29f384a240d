// The knowledge panel of an artist, a person, an album, a label, a genre or a place.

import { href } from "../address.js";
import { get, overview } from "../api.js";
import { el } from "../dom.js";
import { artistList } from "../parts/artists.js";
import { heading, linkButton, section } from "../parts/controls.js";
import { portrait, sleeve } from "../parts/sleeve.js";
import { empty } from "../parts/states.js";
import { trackList } from "../parts/tracks.js";
import { capitalised } from "../words.js";

const DATES = { person: ["Born", "Died"], group: ["Formed", "Ended"] };
const MOST_NAMES = 12;
const MOST_ALBUMS = 18;

export async function about(params) {
  const panel = await get("about", { name: await nameIn(params) });
  const { name, top_songs: songs, albums, listeners_also_like: others } = panel;
  const { listened } = await overview();
  const content = [
    hero(panel),
    el(
      "div.with-aside",
      el(
        "div",
        songs.length
          ? section("Top songs", trackList(songs))
          : empty("None of its music is in the catalogue", "Follow one of its facts instead."),
        albums.length > 0 && section("Albums", albumShelf(name, albums)),
      ),
      el("div", facts(panel), others.length > 0 && alsoLiked(others, listened)),
    ),
  ];
  return { title: name, content };
}

/** A credit such as "A feat. B" is no artist's name, so links to artists go `by` a track. */
async function nameIn(params) {
  if (!params.has("by")) return params.get("name");
  const { track, artist } = await get("explore/track", { name: params.get("by") });
  return artist ? `artist:${artist}` : track.track_id;
}

function hero({ id, kind, name, description, top_songs: songs, related }) {
  const artist = id.startsWith("artist:") && songs.length > 0 && `artist:${name}`;
  const like = artist || songs.slice(0, 3).map((song) => song.track_id);
  const isRecord = kind === "album" || kind === "track";
  return el(
    "div.hero",
    el("div.cover", isRecord ? sleeve(songs[0]?.artist ?? related.by?.[0], name) : portrait(name)),
    heading(capitalised(kind), name),
    description && el("p.lead", description),
    el(
      "div.actions",
      songs.length > 0 &&
        linkButton("radio", "Start a radio", href("radio", { like }), { primary: true }),
      artist && linkButton("map", "On the map", href("map", { find: artist })),
    ),
  );
}

function facts(panel) {
  const { kind, name, began, ended, members, origin, labels, genres, awards } = panel;
  const [start, end] = DATES[kind] ?? ["Date", "Ended"];
  const dates = Object.entries({ [start]: began, [end]: ended }).filter(([, date]) => date);
  const linked = Object.entries({ members, origin, genres, labels, awards, ...panel.related })
    .filter(([, names]) => names.length)
    .map(([label, names]) => [capitalised(label), links(names)]);
  const rows = [...dates, ...linked].map(([label, value]) => [el("dt", label), el("dd", value)]);
  const family = href("playlist", { form: "shares_member_with", value: name });
  const namesake = (id) => el("a.onward", { href: href("about", { name: id }) }, `Another ${name}`);
  return el(
    "section.card",
    el("h2", "Facts"),
    rows.length
      ? el("dl.facts", rows)
      : el("p.note", "Only the catalogue knows this name. Add files to knowledge.paths for more."),
    members.length > 0 && el("a.onward", { href: family }, "What else its members made"),
    panel.namesakes.map(namesake),
    el("p.note", `From ${panel.sources}`),
  );
}

function links(names) {
  const shown = names
    .slice(0, MOST_NAMES)
    .map((name, place) => [place > 0 && ", ", el("a", { href: href("about", { name }) }, name)]);
  return [shown, names.length > MOST_NAMES && " and others"];
}

function albumShelf(artist, albums) {
  const item = ({ id, name, date }) => {
    const names = el("span.names", el("strong", name), el("small", date?.slice(0, 4)));
    return el("li", el("a", { href: href("about", { name: id }) }, sleeve(artist, name), names));
  };
  const rest = albums.slice(MOST_ALBUMS);
  return [
    el("ul.albums.shelf", albums.slice(0, MOST_ALBUMS).map(item)),
    rest.length > 0 &&
      el("details", el("summary", `${rest.length} more`), el("ul.albums.shelf", rest.map(item))),
  ];
}

function alsoLiked(tracks, listened) {
  const credited = tracks.filter((track) => track.artist);
  const artists = credited.map(({ artist, track_id }) => [artist, href("about", { by: track_id })]);
  return section(listened ? "Listeners also like" : "Sounds like", artistList(artists));
}
