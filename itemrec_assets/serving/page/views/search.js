import { hrefOf } from "../address.js";
import { get } from "../api.js";
import { el } from "../dom.js";
import { artistList } from "../parts/artists.js";
import { heading, section } from "../parts/controls.js";
import { sleeve } from "../parts/sleeve.js";
import { empty } from "../parts/states.js";
import { trackList } from "../parts/tracks.js";

const TRACKS = 30;
const OTHERS = 6;

export async function search(params) {
  const text = params.get("text")?.trim();
  if (!text) {
    return { title: "Search", content: empty("Search", "Type a name, a tag or a fact above.") };
  }
  const [tracks, names] = await Promise.all([
    get("search", { text, n: TRACKS }),
    get("suggest", { text, n: TRACKS }),
  ]);
  const [artists, albums] = ["artist", "album"].map((kind) =>
    names.filter((name) => name.kind === kind).slice(0, OTHERS),
  );
  const results = el(
    "div.with-aside",
    section("Tracks", trackList(tracks)),
    el(
      "div.names-found",
      artists.length > 0 && section("Artists", artistList(artists.map((a) => [a.name, hrefOf(a)]))),
      albums.length > 0 && section("Albums", el("ul.albums", albums.map(album))),
    ),
  );
  const nothing = empty("Nothing matches", "Try fewer words, or a tag or an artist alone.");
  const content = [heading("Search", text), tracks.length + names.length ? results : nothing];
  return { title: text, content };
}

function album(found) {
  const names = el("span.names", el("strong", found.name), el("small", found.artist));
  return el("li", el("a", { href: hrefOf(found) }, sleeve(found.artist, found.name), names));
}
