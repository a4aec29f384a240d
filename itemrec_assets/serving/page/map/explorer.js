// The scene, with what a hand does to it: moving about, and pointing at a track.

import { href, note } from "../address.js";
import { post } from "../api.js";
import { el, fill } from "../dom.js";
import { iconButton, linkButton } from "../parts/controls.js";
import { trackList } from "../parts/tracks.js";
import { listen } from "./gestures.js";
import { Scene } from "./scene.js";

const REACH = 14; // pixels
const CLOSE = 5; // the most that finding something zooms in
const SETTLED_MS = 300;
const HOVER_MS = 40;

export class Explorer {
  #picked;
  #hovered;
  #hoverTimer;
  #noteTimer;

  constructor(dots) {
    this.scene = new Scene(dots);
    this.card = el("div.card.picked", { hidden: true, "aria-live": "polite" });
    listen(this.scene.canvas, this.scene.camera, {
      moved: () => this.#moved(),
      hover: (x, y) => this.#hover(this.scene.dotAt(x, y, REACH)),
      tap: (x, y, within = REACH) => this.#pick(this.scene.dotAt(x, y, within)),
    });
  }

  buttons() {
    const { camera } = this.scene;
    const button = (name, label, move) =>
      iconButton(name, label, () => {
        move();
        this.#moved();
      });
    return el(
      "div.card.zoom",
      button("plus", "Zoom in", () => camera.zoomBy(2)),
      button("minus", "Zoom out", () => camera.zoomBy(1 / 2)),
      button("fit", "Show the whole map", () => camera.frame(camera.home)),
    );
  }

  /** Goes where the URL's `at` says, else to the dots that were found, else to the whole map. */
  visit(at, found) {
    const [x, y, zoom] = (at ?? "").split(",").map(Number);
    if ([x, y, zoom].every(Number.isFinite) && zoom > 0) {
      Object.assign(this.scene.camera, { x, y, zoom }).zoomBy(1);
    } else {
      this.scene.frame(found.length ? found : this.scene.everyDot, CLOSE);
    }
    this.#hovered = undefined;
    this.#pick(found.length === 1 ? found[0] : undefined);
  }

  #pick(dot) {
    this.#picked = dot;
    this.#show();
  }

  #hover(dot) {
    if (dot === this.#hovered) return;
    this.#hovered = dot;
    this.scene.canvas.classList.toggle("pointing", dot !== undefined);
    clearTimeout(this.#hoverTimer);
    this.#hoverTimer = setTimeout(() => this.#show(), HOVER_MS);
  }

  async #show() {
    const { scene, card } = this;
    const wanted = () => this.#hovered ?? this.#picked;
    const dot = wanted();
    scene.ringed = [this.#hovered, this.#picked].filter((each) => each !== undefined);
    scene.redraw();
    card.hidden ||= dot === undefined;
    if (dot === undefined) return;
    const content = await this.#describe(dot).catch((error) => el("p.note", error.message));
    if (dot === wanted()) fill(card, content).hidden = false;
  }

  async #describe(dot) {
    const id = this.scene.dots.ids[dot];
    const [track] = await post("tracks", { ids: [id] });
    if (!track) return el("p.note", "This track has gone. Reload the page for today's map.");
    return [
      trackList([track], { compact: true }),
      dot === this.#picked && linkButton("radio", "Radio", href("radio", { like: id })),
    ];
  }

  #moved() {
    const { camera, canvas } = this.scene;
    this.scene.redraw();
    clearTimeout(this.#noteTimer);
    this.#noteTimer = setTimeout(() => {
      const at = [Math.round(camera.x), Math.round(camera.y), camera.zoom.toFixed(2)].join();
      if (canvas.isConnected && location.hash.startsWith("#/map")) note({ at });
    }, SETTLED_MS);
  }
}
