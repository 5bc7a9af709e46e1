// Moving and zooming the graph, by mouse, finger or keys.

import { button } from "./dom.js";

/** @typedef {import("./forces.js").Point} Point */
/** The point in the middle of the canvas, and how many pixels one unit takes. @typedef {Point & {scale: number}} View */

/** Labels are 13 units high, and hard to read below 11 pixels. */
const READABLE_SCALE = 0.85;
const [MIN_SCALE, MAX_SCALE] = [0.05, 5];
/** A press that moves further than this is a drag, and opens nothing. */
const DRAG_PIXELS = 4;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-80, 0], ArrowRight: [80, 0], ArrowUp: [0, -80], ArrowDown: [0, 80] };

/**
 * Returns the buttons that zoom.
 * @param {SVGSVGElement} canvas
 * @param {Point[]} points
 * @param {{start: Point, view?: View, onMove: (view: View) => void}} options without `view`, it shows
 *   all if that can be read, and otherwise what is around `start`
 */
export function camera(canvas, points, { start, view, onMove }) {
  function whole() {
    const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const { width, height } = canvas.getBoundingClientRect();
    const scale = Math.min(1.15, width / (right - left + 180), height / (bottom - top + 100));
    return { x: (left + right) / 2, y: (top + bottom) / 2 + 16, scale };
  }

  function draw() {
    const { width, height } = canvas.getBoundingClientRect();
    if (!width || !height) return;
    view ??= whole().scale >= READABLE_SCALE ? whole() : { x: start.x, y: start.y, scale: READABLE_SCALE };
    const [wide, high] = [width / view.scale, height / view.scale];
    canvas.setAttribute("viewBox", [view.x - wide / 2, view.y - high / 2, wide, high].join(" "));
  }

  /** @param {View} next */
  function show(next) {
    onMove((view = next));
    draw();
  }

  /** @param {number} dx in pixels @param {number} dy */
  function pan(dx, dy) {
    if (view) show({ ...view, x: view.x + dx / view.scale, y: view.y + dy / view.scale });
  }

  /** @param {number} factor @param {Point} [around] */
  function zoom(factor, around = view) {
    if (!view || !around) return;
    const scale = Math.max(MIN_SCALE, Math.min(MAX_SCALE, view.scale * factor));
    const share = view.scale / scale;
    show({ x: around.x + (view.x - around.x) * share, y: around.y + (view.y - around.y) * share, scale });
  }

  /** Where each pointer that is down was last. @type {Map<number, Point>} */
  const pointers = new Map();
  let dragged = 0;
  canvas.addEventListener("pointerdown", ({ pointerId, clientX: x, clientY: y, isPrimary }) => {
    if (isPrimary) pointers.clear();
    pointers.set(pointerId, { x, y });
    dragged = 0;
  });
  canvas.addEventListener("pointermove", ({ pointerId, clientX: x, clientY: y, buttons }) => {
    const before = pointers.get(pointerId);
    if (!before || buttons !== 1) return;
    pointers.set(pointerId, { x, y });
    dragged += Math.hypot(x - before.x, y - before.y);
    const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
    if (other)
      zoom(Math.hypot(x - other.x, y - other.y) / Math.max(1, Math.hypot(before.x - other.x, before.y - other.y)));
    else pan(before.x - x, before.y - y);
  });
  for (const end of /** @type {const} */ (["pointerup", "pointercancel"]))
    canvas.addEventListener(end, ({ pointerId }) => pointers.delete(pointerId));
  canvas.addEventListener("dragstart", (event) => event.preventDefault());
  canvas.addEventListener(
    "click",
    (event) => void (event.detail > 0 && dragged > DRAG_PIXELS && event.preventDefault()),
  );
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      zoom(
        1.002 ** -event.deltaY,
        new DOMPoint(event.clientX, event.clientY).matrixTransform(canvas.getScreenCTM()?.inverse()),
      );
    },
    { passive: false },
  );
  canvas.addEventListener("keydown", (event) => {
    const step = ARROWS[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    pan(...step);
  });
  // A node that is reached by Tab comes into sight.
  canvas.addEventListener("keyup", ({ key, target }) => {
    if (key !== "Tab" || !(target instanceof SVGAElement)) return;
    const [node, frame] = [target.getBoundingClientRect(), canvas.getBoundingClientRect()];
    const isOutside =
      node.left < frame.left || node.right > frame.right || node.top < frame.top || node.bottom > frame.bottom;
    if (isOutside)
      pan(
        (node.left + node.right - frame.left - frame.right) / 2,
        (node.top + node.bottom - frame.top - frame.bottom) / 2,
      );
  });
  new ResizeObserver(draw).observe(canvas);
  return [
    button("Zoom in", () => zoom(1.25), { icon: "plus", iconOnly: true, shortcut: "+" }),
    button("Zoom out", () => zoom(0.8), { icon: "minus", iconOnly: true, shortcut: "-" }),
    button("Fit", () => show(whole()), { shortcut: "0" }),
  ];
}
