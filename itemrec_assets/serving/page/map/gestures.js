// Drags, pinches, the wheel and keys, turned into moves of the camera.

const TAP = 5; // pixels that a pointer may stray and still be tapping
const STEP = 60;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOMS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };

/** `on.moved()` follows each move. `on.hover` and `on.tap` get a pixel's x and y. */
export function listen(canvas, camera, on) {
  const pointers = new Map();
  let strayed = 0;

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    strayed = pointers.size > 1 ? Infinity : 0;
  });

  canvas.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return on.hover(event.offsetX, event.offsetY);
    const before = grip(pointers);
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    const after = grip(pointers);
    camera.pan(after.x - before.x, after.y - before.y);
    if (before.span) camera.zoomBy(after.span / before.span, after.x, after.y);
    strayed += Math.hypot(after.x - before.x, after.y - before.y);
    on.moved();
  });

  canvas.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && strayed < TAP) on.tap(event.offsetX, event.offsetY);
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => on.hover(-Infinity, -Infinity));

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const rate = event.ctrlKey ? 0.01 : 0.002; // a touchpad's pinch comes with ctrlKey
    camera.zoomBy(Math.exp(-event.deltaY * rate), event.offsetX, event.offsetY);
    on.moved();
  });

  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter") return on.tap(camera.width / 2, camera.height / 2, Infinity);
    if (event.key in ARROWS) camera.pan(...ARROWS[event.key].map((way) => way * STEP));
    else if (event.key in ZOOMS) camera.zoomBy(ZOOMS[event.key]);
    else return;
    event.preventDefault();
    on.moved();
  });
}

/** The middle of one or two pointers, and the distance between them. */
function grip(pointers) {
  const [[x, y], [otherX, otherY] = [x, y]] = pointers.values();
  return { x: (x + otherX) / 2, y: (y + otherY) / 2, span: Math.hypot(x - otherX, y - otherY) };
}
