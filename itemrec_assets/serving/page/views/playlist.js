// Playlists from the graph's short forms.

import { go, href } from "../address.js";
import { get, remembered } from "../api.js";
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

const formsOf = remembered(() => get("explore/forms"));

export async function playlist(params) {
  const forms = await formsOf();
  const form = forms.find(({ name }) => name === params.get("form")) ?? forms[0];
  const value = params.get("value")?.trim();
  const title = value ? `${phraseOf(form)} ${spoken(value)}` : "Ask the knowledge graph";
  const body = value ? await answer(form, value).catch(inPlace(linkTo(form))) : examples(forms);
  return { title, content: [heading("Playlists", title, question(forms, form, value)), body] };
}

function phraseOf({ name }) {
  return capitalised(PHRASES[name] ?? name.replaceAll("_", " "));
}

/** A range of years in words. A name stays as it is. */
function spoken(value) {
  return value
    .replace(/^(\d{4})\.\.(\d{4})$/, "$1–$2")
    .replace(/^(\d{4})\.\.$/, "$1 or later")
    .replace(/^\.\.(\d{4})$/, "$1 or earlier");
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
    const { values } = form;
    const title = el("h3", phraseOf(form), "…");
    return values.length > 0 && el("li.card", title, chips(values, linkTo(form), spoken));
  };
  if (forms.some(({ values }) => values.length)) return el("ul.cards", forms.map(card));
  const advice = "Add files of facts to `knowledge.paths` in itemrec.toml, and run `itemrec run`.";
  return empty("The graph knows only the catalogue", advice);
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
