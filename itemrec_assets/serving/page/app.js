// Shows the view that the URL names.
//
// A view is `async (params) => ({title, content})`, and is drawn anew whenever the URL changes.

import { current, go, hrefOf } from "./address.js";
import { overview } from "./api.js";
import { el, fill } from "./dom.js";
import { finder } from "./parts/finder.js";
import { empty, failure, loading } from "./parts/states.js";
import { about } from "./views/about.js";
import { home } from "./views/home.js";
import { map } from "./views/map.js";
import { playlist } from "./views/playlist.js";
import { quality } from "./views/quality.js";
import { radio } from "./views/radio.js";
import { search } from "./views/search.js";
import { track } from "./views/track.js";
import { unlock } from "./views/unlock.js";
import { counted, dotted } from "./words.js";

const VIEWS = new Map(
  Object.entries({ "": home, search, track, radio, about, playlist, map, quality }),
);
const SUBJECTS = ["id", "name", "by", "text"]; // a change to any other field keeps the scroll
const PATIENCE_MS = 250;

const main = document.querySelector("main");
let latest = 0;
let shownSubject;

async function show() {
  const turn = ++latest;
  const { view, params } = current();
  const subject = [view, ...SUBJECTS.map((field) => params.get(field))].join("\n");
  const arriving = subject !== shownSubject;
  main.ariaBusy = "true";
  const patience = setTimeout(() => {
    if (arriving && turn === latest) fill(main, loading());
  }, PATIENCE_MS);
  const { title, content } = await drawn(view, params);
  clearTimeout(patience);
  if (turn !== latest) return;

  const focused = document.activeElement.dataset?.key;
  document.title = dotted(title, "itemrec");
  document.body.dataset.view = view;
  fill(main, content).ariaBusy = "false";
  markNavigation(view);
  if (arriving) scrollTo(0, 0);
  if (shownSubject !== undefined) refocus(arriving ? undefined : focused);
  shownSubject = subject;
}

async function drawn(view, params) {
  try {
    showVersion(await overview());
    return await (VIEWS.get(view) ?? unknown)(params);
  } catch (error) {
    if (error.status === 401) return unlock(show);
    const linkTo = (ask) => hrefOf({ kind: view, ask });
    return { title: "Not shown", content: failure(error, show, linkTo) };
  }
}

function unknown() {
  const content = empty("There is no such view", "Search above, or choose a view from the menu.");
  return { title: "No such view", content };
}

/** A control with a `data-key` keeps the keyboard's focus when its view is drawn again. */
function refocus(key) {
  const same = key && main.querySelector(`[data-key="${CSS.escape(key)}"]`);
  (same || main).focus({ preventScroll: true });
}

function markNavigation(view) {
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash === `#/${view}` ? "page" : null;
  }
}

function showVersion({ version, tracks, synthetic }) {
  fill(
    document.querySelector("footer"),
    el("a", { href: "#/quality" }, dotted(`Version ${version}`, counted(tracks, "track"))),
  );
  document.querySelector("#synthetic").hidden = !synthetic;
}

function addSearch() {
  const box = finder({
    label: "Search tracks, artists and albums",
    onPick: (suggestion) => (location.hash = hrefOf(suggestion)),
    onText: (text) => go("search", { text }),
  });
  fill(document.querySelector("#search"), box, el("kbd", { "aria-hidden": "true" }, "/"));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    box.querySelector("input").focus();
  });
}

addSearch();
addEventListener("hashchange", show);
show();
