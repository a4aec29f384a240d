// Which part of the map is in view.

const MARGIN = 0.88;
const CLOSEST = 200;

export class Camera {
  /** `home` is the bounds of all the dots, as `boundsOf` gives them. */
  constructor(home) {
    this.home = home;
    this.width = this.height = 1;
    this.frame(home);
  }

  /** Pixels for each unit of the map. At zoom 1, the whole of it fits. */
  get scale() {
    return this.zoom * this.#fitting(this.home);
  }

  frame(bounds, closest = CLOSEST) {
    this.x = (bounds.left + bounds.right) / 2;
    this.y = (bounds.top + bounds.bottom) / 2;
    this.zoom = Math.min(closest, this.#fitting(bounds) / this.#fitting(this.home));
  }

  /** Moves the map by so many pixels, but never out of sight. */
  pan(right, down) {
    const { home, scale } = this;
    this.x = clamp(this.x - right / scale, home.left, home.right);
    this.y = clamp(this.y - down / scale, home.top, home.bottom);
  }

  /** The point under the pixel (x, y) stays there. */
  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    const zoom = clamp(this.zoom * factor, 0.7, CLOSEST);
    const shift = 1 - zoom / this.zoom;
    this.zoom = zoom;
    this.pan((x - this.width / 2) * shift, (y - this.height / 2) * shift);
  }

  /** A point's pixel is (left + scale * x, top + scale * y). */
  get projection() {
    const { scale } = this;
    return { scale, left: this.width / 2 - scale * this.x, top: this.height / 2 - scale * this.y };
  }

  #fitting({ left, right, top, bottom }) {
    return MARGIN * Math.min(this.width / (right - left || 1), this.height / (bottom - top || 1));
  }
}

export function boundsOf({ x, y }, members) {
  const bounds = { left: Infinity, right: -Infinity, top: Infinity, bottom: -Infinity };
  for (const dot of members) {
    bounds.left = Math.min(bounds.left, x[dot]);
    bounds.right = Math.max(bounds.right, x[dot]);
    bounds.top = Math.min(bounds.top, y[dot]);
    bounds.bottom = Math.max(bounds.bottom, y[dot]);
  }
  return bounds;
}

function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}
