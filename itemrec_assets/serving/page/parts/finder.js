// A box that suggests as one types: a combobox, in ARIA's terms.

import { get, overview } from "../api.js";
import { el, fill } from "../dom.js";
import { dotted } from "../words.js";
import { icon } from "./icons.js";
import { portrait, sleeve } from "./sleeve.js";

const PAUSE_MS = 60;
const SHOWN = 8;
const LONGEST = 200;
let boxes = 0;

/**
 * `onPick` gets the suggestion that was chosen. Enter with none chosen gives `onText` the text.
 * With `terms`, it suggests what a station can be made of: tags too, and no albums.
 */
export function finder({ label, onPick, onText, terms = false, key }) {
  const id = `finder-${++boxes}`;
  let suggestions = [];
  let active = -1;
  let timer;

  const list = el("ul.suggestions", { id, role: "listbox", "aria-label": label, hidden: true });
  const input = el("input", {
    type: "text",
    role: "combobox",
    placeholder: label,
    maxlength: LONGEST,
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": label,
    "aria-controls": id,
    "aria-expanded": "false",
    "aria-autocomplete": "list",
    "data-key": key,
    oninput() {
      clearTimeout(timer);
      activate(-1);
      timer = setTimeout(suggest, PAUSE_MS);
    },
    onkeydown,
    onblur: () => open([]),
  });

  async function suggest() {
    const text = input.value.trim();
    let found = [];
    let remark = text && "Nothing has that name. Try fewer words.";
    try {
      if (text) found = await (terms ? termsFor(text) : get("suggest", { text, n: SHOWN }));
    } catch (error) {
      remark = error.message;
    }
    if (text === input.value.trim() && document.activeElement === input) open(found, remark);
  }

  function open(found, remark) {
    suggestions = found;
    fill(list, found.length || !remark ? found.map(option) : el("li.remark", remark));
    list.hidden = !list.children.length;
    input.ariaExpanded = String(!list.hidden);
    activate(-1);
  }

  function option(suggestion, place) {
    const { kind, name, artist } = suggestion;
    const onmousedown = (event) => {
      event.preventDefault(); // the box would lose its focus, and close
      finish(onPick, suggestion);
    };
    return el(
      "li",
      { id: `${id}-${place}`, role: "option", onmousedown },
      artist || kind === "track" ? sleeve(artist, name) : portrait(name),
      el("span.names", el("strong", name), el("small", dotted(kind, artist))),
    );
  }

  function activate(place) {
    active = place;
    suggestions.forEach((_, each) => (list.children[each].ariaSelected = String(each === place)));
    input.setAttribute("aria-activedescendant", place < 0 ? "" : `${id}-${place}`);
    list.children[place]?.scrollIntoView({ block: "nearest" });
  }

  function onkeydown(event) {
    if (event.isComposing) return;
    const count = suggestions.length;
    if (event.key === "ArrowDown" && count) activate((active + 1) % count);
    else if (event.key === "ArrowUp" && count) activate((Math.max(active, 0) + count - 1) % count);
    else if (event.key === "Escape") open([]);
    else if (event.key === "Enter" && active >= 0) finish(onPick, suggestions[active]);
    else if (event.key === "Enter" && input.value.trim()) finish(onText, input.value.trim());
    else return;
    event.preventDefault();
  }

  function finish(use, value) {
    input.value = "";
    open([]);
    use(value);
  }

  return el("div.finder", icon("search"), input, list);
}

async function termsFor(text) {
  const [{ tags }, found] = await Promise.all([overview(), get("suggest", { text, n: 2 * SHOWN })]);
  const tagged = tags
    .filter((tag) => tag.startsWith(text.toLowerCase()))
    .map((name) => ({ kind: "tag", name, ask: `tag:${name}` }));
  return [...tagged.slice(0, 2), ...found.filter(({ kind }) => kind !== "album")].slice(0, SHOWN);
}
