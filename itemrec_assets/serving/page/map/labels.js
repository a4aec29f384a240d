// Artists' names on the map: the best known first, wherever there is room.

const MOST = 70;
const FROM_AFAR = 400; // artists who may be named on the whole map
const HEIGHT = 15;
const GAP = 20;
const LONGEST = 26;

/** A label for each artist, on the one of their dots that is nearest to the middle of them. */
export function labelsOf({ x, y, artist, artists }) {
  const groups = artists.map(() => []);
  artist.forEach((number, dot) => groups[number]?.push(dot));
  return artists.map((name, number) => {
    const members = groups[number];
    const [midX, midY] = [x, y].map((axis) => median(members.map((dot) => axis[dot])));
    const distance = (dot) => Math.hypot(x[dot] - midX, y[dot] - midY);
    const dot = members.reduce((best, each) => (distance(each) < distance(best) ? each : best));
    const text = name.length > LONGEST ? `${name.slice(0, LONGEST - 1)}…` : name;
    return { text, x: x[dot], y: y[dot] };
  });
}

export function drawLabels(context, camera, labels, style) {
  const { scale, left, top } = camera.projection;
  Object.assign(context, {
    font: `600 11.5px ${style.fontFamily}`,
    fillStyle: style.color,
    strokeStyle: style.backgroundColor,
    lineWidth: 3.5,
    lineJoin: "round",
    textAlign: "center",
  });
  const placed = [];
  for (const label of labels.slice(0, FROM_AFAR * camera.zoom ** 2)) {
    const x = left + scale * label.x;
    const y = top + scale * label.y - 7;
    if (x < 0 || y < HEIGHT || x > camera.width || y > camera.height) continue;
    const half = (label.width ??= context.measureText(label.text).width) / 2;
    const clashes = (other) =>
      Math.abs(other.y - y) < HEIGHT + GAP && Math.abs(other.x - x) < other.half + half + GAP;
    if (x < half || x + half > camera.width || placed.some(clashes)) continue;
    context.strokeText(label.text, x, y);
    context.fillText(label.text, x, y);
    if (placed.push({ x, y, half }) === MOST) return;
  }
}

function median(values) {
  return values.sort((a, b) => a - b)[values.length >> 1];
}
