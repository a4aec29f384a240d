// A line chart, as SVG. Its figures stand in a table beside it, for those who cannot see it.

import { el, svg } from "../dom.js";

const [WIDTH, HEIGHT] = [480, 280];
const MARGIN = { left: 42, right: 30, top: 12, bottom: 30 };
const MOST_LABELS = 8;
const LABEL_ROOM = 44; // letters along the axis

/** `series` maps a model's name to a value, or null, for each of `labels`. */
export function lineChart(title, labels, series) {
  const ticks = ticksFor(Object.values(series).flat().filter(Number.isFinite));
  const x = scale(-0.2, labels.length - 0.8, MARGIN.left, WIDTH - MARGIN.right);
  const y = scale(ticks[0], ticks.at(-1), HEIGHT - MARGIN.bottom, MARGIN.top);
  const fitting = Math.min(MOST_LABELS, LABEL_ROOM / Math.max(...labels.map((l) => l.length)));
  const every = Math.ceil(labels.length / fitting);

  const rule = (tick) => [
    svg("line.rule", { x1: MARGIN.left, x2: WIDTH - MARGIN.right, y1: y(tick), y2: y(tick) }),
    svg("text.tick", { x: MARGIN.left - 8, y: y(tick) }, String(tick)),
  ];
  const label = (text, place) =>
    place % every === 0 && svg("text.label", { x: x(place), y: HEIGHT - 8 }, text);
  const line = ([name, values]) => {
    const known = [...values.entries()].filter(([, value]) => Number.isFinite(value));
    const dot = ([place, value]) =>
      svg(
        "circle",
        { cx: x(place), cy: y(value), r: 3.5 },
        svg("title", `${name}, ${labels[place]}: ${value.toFixed(3)}`),
      );
    const points = known.map(([place, value]) => `${x(place)},${y(value)}`).join(" ");
    return svg(`g.series.model-${name}`, svg("polyline", { points }), known.map(dot));
  };

  const frame = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title };
  return el(
    "figure.chart",
    svg("svg", frame, ticks.map(rule), labels.map(label), Object.entries(series).map(line)),
    el("figcaption", Object.keys(series).map((name) => el(`span.key.model-${name}`, name))),
  );
}

function scale(low, high, from, to) {
  return (value) => from + ((value - low) / (high - low)) * (to - from);
}

/** Round numbers that span the values. */
function ticksFor(values) {
  const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const rough = (high - low || 0.1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  const length = Math.max(2, Math.ceil(high / step) - first + 1);
  return Array.from({ length }, (_, place) => Number(((first + place) * step).toPrecision(6)));
}
