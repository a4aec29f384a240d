// Numbers, dates and names as the page writes them.

const LOCALE = "en-GB";

export const MODELS = {
  served: "The two-stage list",
  itemx: "Our factorization machine",
  itemc: "The paper's FM, with artists",
  item: "The paper's FM",
  impl: "WALS, tuned",
  svd: "Unweighted SVD",
  ease: "A linear item-to-item model",
  counts: "Normalised co-occurrences",
  popular: "The most played",
  same_artist: "The same artist, most played first",
};

export function number(value) {
  return value.toLocaleString(LOCALE);
}

export function counted(count, noun) {
  return `${number(count)}\u00a0${noun}${count === 1 ? "" : "s"}`;
}

export function figure(value) {
  return value?.toFixed(3) ?? "–";
}

export function day(iso) {
  return new Date(iso).toLocaleDateString(LOCALE, { dateStyle: "medium", timeZone: "UTC" });
}

export function minutes(ms) {
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function titleOf(track) {
  return track.title ?? track.track_id;
}

export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}
