// The map's canvas, drawn at most once a frame and only when something has changed.

import { el } from "../dom.js";
import { boundsOf, Camera } from "./camera.js";
import { coloursOf, standsOut } from "./colours.js";
import { drawLabels, labelsOf } from "./labels.js";
import { Painter } from "./painter.js";

const HELP =
  "Map of the catalogue. Arrow keys move it, plus and minus zoom, " +
  "and Enter picks the track nearest to the middle.";
const RING = 10;
const FEW = 500; // dots found, which are then drawn larger
const SHARPEST = 2; // device pixels for each of the page's

export class Scene {
  /** The dots to draw a ring around. */
  ringed = [];
  #waiting = false;
  #whenSized = null;

  constructor(dots) {
    this.dots = dots;
    this.everyDot = [...dots.ids.keys()].reverse(); // the most listened go on top
    this.camera = new Camera(boundsOf(dots, this.everyDot));
    this.painter = new Painter(dots);
    this.labels = labelsOf(dots);
    this.canvas = el("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": HELP,
      "data-key": "map",
    });
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
  }

  colour(by, found) {
    this.colours = coloursOf(this.dots, by, found);
    const layer = (front) => this.everyDot.filter((dot) => standsOut(this.dots[by][dot]) === front);
    this.layers = [
      [layer(false), 0],
      [layer(true), 0],
      [found, found.length > FEW ? 0 : 2],
    ];
    this.redraw();
  }

  /** Brings these dots into view, once the canvas has a size. */
  frame(members, closest) {
    this.#whenSized = () => this.camera.frame(boundsOf(this.dots, members), closest);
    this.redraw();
  }

  /** The dot nearest to a pixel, if one is within so many pixels. */
  dotAt(x, y, within) {
    const { scale, left, top } = this.camera.projection;
    let [nearest, least] = [undefined, within ** 2];
    for (const dot of this.everyDot) {
      const squared =
        (left + scale * this.dots.x[dot] - x) ** 2 + (top + scale * this.dots.y[dot] - y) ** 2;
      if (squared <= least) [nearest, least] = [dot, squared];
    }
    return nearest;
  }

  redraw() {
    if (this.#waiting) return;
    this.#waiting = true;
    requestAnimationFrame(() => {
      this.#waiting = false;
      if (this.canvas.clientWidth && this.canvas.clientHeight) this.#draw();
    });
  }

  #draw() {
    const { canvas, camera } = this;
    const ratio = Math.min(SHARPEST, devicePixelRatio);
    [camera.width, camera.height] = [canvas.clientWidth, canvas.clientHeight];
    const [width, height] = [camera.width, camera.height].map((side) => Math.round(side * ratio));
    if (canvas.width !== width) canvas.width = width;
    if (canvas.height !== height) canvas.height = height;
    this.#whenSized?.();
    this.#whenSized = null;

    const context = canvas.getContext("2d", { alpha: false });
    const style = getComputedStyle(canvas);
    const paper = style.backgroundColor.match(/\d+/g).slice(0, 3).map(Number);
    this.painter.paint(context, camera, paper, this.colours, this.layers);
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    drawLabels(context, camera, this.labels, style);

    const { scale, left, top } = camera.projection;
    Object.assign(context, { strokeStyle: style.color, lineWidth: 2 });
    for (const dot of this.ringed) {
      const [x, y] = [left + scale * this.dots.x[dot], top + scale * this.dots.y[dot]];
      context.beginPath();
      context.arc(x, y, RING, 0, 2 * Math.PI);
      context.stroke();
    }
  }
}
