// The URL holds all of a view's state, as in #/radio?like=artist:Prince&explore=0.5

import { withQuery } from "./api.js";

export function href(view, fields = {}) {
  return withQuery(`#/${view}`, fields);
}

export function current() {
  const [view, ...query] = location.hash.slice(2).split("?");
  return { view, params: new URLSearchParams(query.join("?")) };
}

export function go(view, fields) {
  location.hash = href(view, fields);
}

/** This view's address, with some fields changed. */
export function changed(fields) {
  const { view, params } = current();
  const kept = Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
  return href(view, { ...kept, ...fields });
}

export function change(fields) {
  location.hash = changed(fields);
}

/** Notes a change that the view has made already, with no new step in the history. */
export function note(fields) {
  history.replaceState(null, "", changed(fields));
}

/** Where a suggestion, or anything else with a kind and a name to ask for, is shown. */
export function hrefOf({ kind, ask }) {
  return kind === "track" ? href("track", { id: ask }) : href("about", { name: ask });
}
