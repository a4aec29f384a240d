// Playlists from the graph's short forms.

import { go, href } from "../address.js";
import { get, overview } from "../api.js";
import { el, fill } from "../dom.js";
import { chips, heading } from "../parts/controls.js";
import { exportButtons } from "../parts/export.js";
import { empty, inPlace } from "../parts/states.js";
import { trackList } from "../parts/tracks.js";
import { capitalised, counted } from "../words.js";

const TRACKS = 50;
const PHRASES = {
  member_died: "bands with a member who died in",
  member_born: "bands with a member born in",
  died: "solo artists who died in",
  formed: "bands formed in",
  member: "the bands of",
  shares_member_with: "artists who share a member with",
  written_by: "songs written by",
  produced_by: "music produced by",
  label: "music on the label",
  genre: "music of the genre",
  origin: "artists from",
  award: "winners of",
};
const PLACEHOLDERS = { YEARS: "2012, or 1990..1999", NAME: "A name" };
const YEARS = {
  member_died: ["2012", "1990..1999", "2010.."],
  member_born: ["..1949", "1960..1969", "1980.."],
  died: ["..1999", "2000..2009", "2010.."],
  formed: ["..1969", "1970..1979", "1990..1999", "2000.."],
};

export async function playlist(params) {
  const { forms } = await overview();
  const form = forms.find(({ name }) => name === params.get("form")) ?? forms[0];
  const value = params.get("value")?.trim();
  const title = value ? `${phraseOf(form)} ${value}` : "Ask the knowledge graph";
  const body = value ? await answer(form, value).catch(inPlace(linkTo(form))) : examples(forms);
  return { title, content: [heading("Playlists", title, question(forms, form, value)), body] };
}

function phraseOf({ name }) {
  return capitalised(PHRASES[name] ?? name.replaceAll("_", " "));
}

function linkTo(form) {
  return (value) => href("playlist", { form: form.name, value });
}

function question(forms, form, value) {
  const option = (each) => el("option", { selected: each === form }, phraseOf(each));
  const chosen = () => forms[select.selectedIndex];
  const hint = () => (input.placeholder = PLACEHOLDERS[chosen().takes]);
  const select = el("select", { "aria-label": "Query", onchange: hint });
  const input = el("input", { value, required: true, "aria-label": "Value", "data-key": "value" });
  fill(select, forms.map(option));
  hint();
  const onsubmit = (event) => {
    event.preventDefault();
    go("playlist", { form: chosen().name, value: input.value });
  };
  const submit = el("button.button.primary", { "data-key": "ask" }, "Make the playlist");
  return el("form.actions.question", { onsubmit }, select, input, submit);
}

function examples(forms) {
  const card = (form) => {
    const values = YEARS[form.name] ?? form.examples;
    const title = el("h3", phraseOf(form), "…");
    return values.length > 0 && el("li.card", title, chips(values, linkTo(form)));
  };
  return el("ul.cards", forms.map(card));
}

async function answer(form, value) {
  const fields = { [form.name]: value, n: TRACKS };
  const tracks = await get("playlist", fields);
  if (!tracks.length) {
    const advice = "Try another name or more years, or add facts to `knowledge.paths`.";
    return empty("No track in the catalogue fits", advice);
  }
  const note = el("p.note", `${counted(tracks.length, "track")}, favouring the most listened.`);
  return [el("div.toolbar.apart", note, exportButtons("playlist", fields)), trackList(tracks)];
}
