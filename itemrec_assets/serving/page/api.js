// Talks to the server that sent the page. Paths are relative, so a proxy may add a prefix.

const TOKEN = "itemrec token";
const MEMORY_MS = 60_000;
const UNREACHABLE = "The server does not answer. Check that `itemrec serve` is still running.";

/** What went wrong, in the server's own words. */
class Problem extends Error {
  constructor(status, { detail, candidates = [] }) {
    super(detail);
    this.status = status;
    this.candidates = candidates;
  }

  /** The question was at fault, so asking it again would not help. */
  get isRefusal() {
    return this.status >= 400 && this.status < 500 && this.status !== 401;
  }
}

/** It lasts as long as the tab, and is never put in a URL. */
export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (value) => sessionStorage.setItem(TOKEN, value),
};

export async function get(path, fields = {}) {
  return (await request(withQuery(path, fields))).json();
}

export async function post(path, fields) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method: "POST", headers, body: JSON.stringify(fields) })).json();
}

export async function getBlob(path, fields) {
  return (await request(withQuery(path, fields))).blob();
}

/** A list repeats its name, and what is empty is left out. */
export function withQuery(path, fields) {
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    [value].flat().map((each) => [name, each ?? ""]),
  );
  const query = new URLSearchParams(pairs.filter(([, value]) => value !== ""));
  return query.size ? `${path}?${query}` : path;
}

/** Keeps an answer for a while, but not for ever: a new version may come into service. */
export function remembered(ask) {
  let answer;
  let expires = 0;
  return () => {
    if (Date.now() >= expires) {
      expires = Date.now() + MEMORY_MS;
      answer = ask();
      answer.catch(() => (expires = 0));
    }
    return answer;
  };
}

export const overview = remembered(() => get("explore/overview"));

async function request(url, options = {}) {
  const headers = { ...options.headers };
  if (token.get()) headers.Authorization = `Bearer ${token.get()}`;
  const reply = await fetch(url, { ...options, headers }).catch(() => {
    throw new Problem(0, { detail: UNREACHABLE });
  });
  if (reply.ok) return reply;
  const detail = `The server answered ${reply.status}. Its log may say why.`;
  throw new Problem(reply.status, await reply.json().catch(() => ({ detail })));
}
