// What the served version's manifest says of it.

import { get } from "../api.js";
import { el } from "../dom.js";
import { lineChart } from "../parts/chart.js";
import { heading, section } from "../parts/controls.js";
import { empty } from "../parts/states.js";
import { counted, day, figure, MODELS, number } from "../words.js";

const CHARTED = ["impl", "item", "itemc", "served", "itemx"];
const LAST_BIN = "15000"; // it takes all the rest
const FIGURES = {
  mpr: { name: "MPR", best: Math.min },
  mpr_weighted: { name: "Weighted MPR", best: Math.min },
  recall_warm: { name: "Recall, warm", best: Math.max },
  recall_all: { name: "Recall, all", best: Math.max },
};
const SYNTHETIC = "Synthetic data: these figures say nothing of real listeners.";

export async function quality() {
  const [manifest, dagster] = await Promise.all([get("model"), get("explore/dagster")]);
  const { comparison, synthetic } = manifest;
  const marked = (title) => [title, synthetic && el("span.badge", "Synthetic data")];
  const unmeasured = "It takes a log that spans two periods. Add one, and run `itemrec run`.";
  const content = [
    heading("Model quality", `Version ${manifest.version}`, summary(manifest, dagster)),
    synthetic && el("p.caveat", SYNTHETIC),
    comparison?.enough_data === false &&
      el("p.caveat", "The split has too little test data to trust these figures."),
    comparison
      ? [
          section(marked("Every model"), headline(comparison)),
          section(marked("By the seed's popularity"), byBin(comparison)),
          section(marked("Across splits"), trend(manifest.trend)),
        ]
      : empty("This version was not measured", unmeasured),
  ];
  return { title: "Quality", content };
}

function summary({ created, tracks, data, gate = [], overlap }, dagster) {
  const numbers = Object.entries({
    Published: day(created),
    Tracks: number(tracks),
    Events: data?.events && number(data.events),
    "Latest event": data?.last_event && day(data.last_event),
    "Top 20 kept": Number.isFinite(overlap) && `${Math.round(100 * overlap)}%`,
  }).filter(([, value]) => value);
  return [
    el("dl.numbers", numbers.map(([name, value]) => el("div", el("dt", name), el("dd", value)))),
    el(
      "p.note",
      "Runs, checks and lineage are in ",
      dagster
        ? el("a", { href: dagster, target: "_blank", rel: "noreferrer" }, "the Dagster UI")
        : "the Dagster UI",
      ", once ",
      el("code", "itemrec ui"),
      " has started it.",
    ),
    gate.length > 0 &&
      el(
        "details",
        el("summary", "What the gate found before it went into service"),
        el("ul.note", gate.map((finding) => el("li", finding))),
      ),
  ];
}

function headline({ split, pairs, models }) {
  const all = Object.values(models);
  const cell = (figures, [key, { best }]) => {
    const [low, high] = figures.intervals[key] ?? [];
    const margin = low !== undefined && el("small", ` ±${figure((high - low) / 2)}`);
    return [ranked(figures[key], all.map((other) => other[key]), best), margin];
  };
  const names = Object.keys(MODELS).filter((name) => name in models);
  const rows = names.map((name) => [
    [el("strong", name), el("small.described", MODELS[name])],
    ...Object.entries(FIGURES).map((each) => cell(models[name], each)),
  ]);
  const note =
    `Trained on events before ${day(split)}, and tested on ${counted(pairs.all, "pair")} heard ` +
    "after it. MPR is the share of tracks ranked above the right one: lower is better, and " +
    "chance is 0.5. Recall is the share of right ones in the top 20. Margins are 95% intervals.";
  const headers = ["Model", ...Object.values(FIGURES).map(({ name }) => name)];
  return [el("p.note", note), table("Every model", headers, rows)];
}

function byBin({ bins, models }) {
  const edges = Object.keys(bins);
  if (!edges.length) return el("p.note", "No test pair had two warm tracks. Add a longer log.");
  const names = CHARTED.filter((name) => name in models);
  const mprs = (edge) => names.map((name) => models[name].mpr_by_bin[edge]);
  const labels = edges.map((edge) => (edge === LAST_BIN ? "more" : `≤ ${edge}`));
  const rows = edges.map((edge, place) => [
    labels[place],
    number(bins[edge]),
    ...mprs(edge).map((mpr) => ranked(mpr, mprs(edge), Math.min)),
  ]);
  const series = names.map((name) => [name, edges.map((edge) => models[name].mpr_by_bin[edge])]);
  return [
    el("p.note", "MPR by the number of listeners that the seed had in training. Lower is better."),
    el(
      "div.halves",
      lineChart("MPR by the seed's listeners", labels, Object.fromEntries(series)),
      table("MPR by the seed's listeners", ["Listeners", "Seeds", ...names], rows),
    ),
  ];
}

function trend(points) {
  const splits = [...new Set(points.map(({ split }) => split))].sort();
  if (splits.length < 2) {
    const advice = "Compare the rest with `itemrec run --all`. The next version will show them.";
    return empty("A trend takes two splits", advice);
  }
  const names = CHARTED.filter((name) => points.some(({ model }) => model === name));
  const part = (key, title) => {
    const at = (name, split) => points.find((p) => p.model === name && p.split === split)?.[key];
    const series = names.map((name) => [name, splits.map((split) => at(name, split))]);
    const rows = splits.map((split) => [day(split), ...names.map((n) => figure(at(n, split)))]);
    return el(
      "div",
      el("h3", title),
      lineChart(title, splits.map(day), Object.fromEntries(series)),
      el("details", el("summary", "As a table"), table(title, ["Split", ...names], rows)),
    );
  };
  return el(
    "div.halves",
    part("mpr", "MPR: lower is better"),
    part("recall_all", "Recall, all: higher is better"),
  );
}

/** A figure, marked if none of its rivals is better. */
function ranked(value, rivals, best) {
  const text = figure(value);
  return value === best(...rivals.filter(Number.isFinite)) ? el("mark", text) : text;
}

function table(label, headers, rows) {
  const row = ([first, ...cells]) =>
    el("tr", el("th", { scope: "row" }, first), cells.map((cell) => el("td", cell)));
  const head = el("tr", headers.map((header) => el("th", { scope: "col" }, header)));
  const scrolling = { tabindex: 0, role: "region", "aria-label": label };
  return el("div.table", scrolling, el("table", el("thead", head), el("tbody", rows.map(row))));
}
