// Paints the dots straight into pixels. At 50,000 that is much quicker than a path for each.

const FAME = 1.1; // how much larger than the least listened track's dot the most listened one's is

export class Painter {
  #stamps = new Map();
  #image;

  constructor(dots) {
    this.dots = dots;
    const count = dots.ids.length;
    this.sizes = Float32Array.from(dots.ids, (_, rank) => 1 + FAME * (1 - rank / count) ** 12);
    this.radius = Math.min(4, Math.max(0.8, 150 / Math.sqrt(count)));
  }

  /** Layers of dots are painted in turn, each `[members, growth]`, over `paper`'s [r, g, b]. */
  paint(context, camera, paper, colours, layers) {
    const { width, height } = context.canvas;
    if (this.#image?.width !== width || this.#image.height !== height) {
      this.#image = new ImageData(width, height);
    }
    const pixels = this.#image.data;
    new Uint32Array(pixels.buffer).fill(new Uint32Array(Uint8Array.of(...paper, 255).buffer)[0]);

    const ratio = width / camera.width;
    const { scale, left, top } = camera.projection;
    const room = Math.min(camera.width, camera.height) / 800;
    const radius = ratio * Math.min(5, this.radius * (camera.zoom * room) ** 0.45);
    for (const [members, growth] of layers) {
      for (const dot of members) {
        const x = Math.round(ratio * (left + scale * this.dots.x[dot]));
        const y = Math.round(ratio * (top + scale * this.dots.y[dot]));
        if (x < 0 || y < 0 || x >= width || y >= height) continue;
        const stamp = this.#stamp(radius * this.sizes[dot] + ratio * growth);
        blend(this.#image, stamp, x, y, colours, dot);
      }
    }
    context.putImageData(this.#image, 0, 0);
  }

  /** How much of each pixel around its centre a disc covers, from 0 to 256. */
  #stamp(radius) {
    const key = Math.round(4 * radius);
    let stamp = this.#stamps.get(key);
    if (!stamp) {
      const reach = Math.ceil(key / 4 - 0.5);
      const side = 2 * reach + 1;
      const cover = Uint16Array.from({ length: side * side }, (_, cell) => {
        const distance = Math.hypot((cell % side) - reach, Math.floor(cell / side) - reach);
        return 256 * Math.min(1, Math.max(0, key / 4 + 0.5 - distance));
      });
      this.#stamps.set(key, (stamp = { reach, side, cover }));
    }
    return stamp;
  }
}

function blend({ data, width, height }, { reach, side, cover }, x, y, colours, dot) {
  const red = colours[4 * dot];
  const green = colours[4 * dot + 1];
  const blue = colours[4 * dot + 2];
  const opacity = colours[4 * dot + 3];
  const first = Math.max(0, x - reach);
  const last = Math.min(width - 1, x + reach);
  for (let row = Math.max(0, y - reach); row <= Math.min(height - 1, y + reach); row++) {
    let cell = (row - y + reach) * side + first - x + reach;
    for (let at = 4 * (row * width + first); at <= 4 * (row * width + last); at += 4) {
      const share = cover[cell++] * opacity;
      if (!share) continue;
      data[at] += ((red - data[at]) * share) >> 16;
      data[at + 1] += ((green - data[at + 1]) * share) >> 16;
      data[at + 2] += ((blue - data[at + 2]) * share) >> 16;
    }
  }
}
