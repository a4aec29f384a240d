import { href } from "../address.js";
import { overview } from "../api.js";
import { el } from "../dom.js";
import { artistList } from "../parts/artists.js";
import { heading, linkButton, section, tagChips } from "../parts/controls.js";
import { trackList } from "../parts/tracks.js";
import { counted } from "../words.js";

const TAGS = 16;

export async function home() {
  const { tracks, listened, popular, artists, tags } = await overview();
  const lead =
    "Open a track to see its neighbours and what they share. Steer a radio with your thumbs. " +
    "Or wander the whole catalogue on a map.";
  const links = artists.map((name) => [name, href("about", { name: `artist:${name}` })]);
  const content = [
    heading(
      counted(tracks, "track"),
      ["More like this, ", el("em", "and why.")],
      el("p.lead", lead),
      el(
        "div.actions",
        linkButton("radio", "Start a radio", href("radio"), { primary: true }),
        linkButton("map", "Open the map", href("map")),
      ),
    ),
    el(
      "div.halves",
      section(listened ? "Most listened" : "Tracks", trackList(popular, { compact: true })),
      el(
        "div",
        links.length > 0 && section("Artists", artistList(links)),
        tags.length > 0 && section("A radio for a tag", tagChips(tags, TAGS)),
      ),
    ),
  ];
  return { title: "", content };
}
