// The graph of relations. Every node is a link, so it works by keyboard too.

import { button, emptyState, h, svg } from "./dom.js";
import { arrange } from "./forces.js";
import { count } from "./format.js";
import { filterChip } from "./results.js";
import { current, linkToMemory } from "./route.js";

const COLOURS = 6;
const LABEL_LENGTH = 23;

/** @param {string} text */
function letters(text) {
  return [...new Intl.Segmenter().segment(text)].map(({ segment }) => segment);
}

/** @param {string} title */
function shorten(title) {
  const all = letters(title);
  return all.length > LABEL_LENGTH
    ? `${all
        .slice(0, LABEL_LENGTH - 1)
        .join("")
        .trimEnd()}…`
    : title;
}

/** A title in one or two short lines. @param {string} title */
function labelLines(title) {
  const all = letters(title);
  if (all.length <= LABEL_LENGTH) return [title];
  const space = all.lastIndexOf(" ", LABEL_LENGTH);
  const end = space > 0 ? space : LABEL_LENGTH;
  return [all.slice(0, end).join(""), shorten(all.slice(end).join("").trim())];
}

/** @param {string} scope */
function family(scope) {
  return scope.split("/")[0] ?? "";
}

/** Drag to move, wheel or buttons to zoom. @param {SVGSVGElement} canvas @param {import("./forces.js").Point[]} points */
function camera(canvas, points) {
  const box = canvas.viewBox.baseVal;
  function fit() {
    const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const [width, height] = [Math.max(900, right - left + 220), Math.max(560, bottom - top + 120)];
    Object.assign(box, { x: (left + right - width) / 2, y: (top + bottom - height) / 2 + 18, width, height });
  }
  /** @param {number} factor @param {import("./forces.js").Point} around */
  function zoom(factor, around = { x: box.x + box.width / 2, y: box.y + box.height / 2 }) {
    if (box.width * factor < 200 || box.width * factor > 20_000) return;
    Object.assign(box, {
      x: around.x - (around.x - box.x) * factor,
      y: around.y - (around.y - box.y) * factor,
      width: box.width * factor,
      height: box.height * factor,
    });
  }
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      zoom(
        1.002 ** event.deltaY,
        new DOMPoint(event.clientX, event.clientY).matrixTransform(canvas.getScreenCTM()?.inverse()),
      );
    },
    { passive: false },
  );
  canvas.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1) return;
    const scale = canvas.getScreenCTM()?.a ?? 1;
    box.x -= event.movementX / scale;
    box.y -= event.movementY / scale;
  });
  fit();
  return [
    button("Zoom in", () => zoom(0.8), { icon: "plus", iconOnly: true, shortcut: "+" }),
    button("Zoom out", () => zoom(1.25), { icon: "minus", iconOnly: true, shortcut: "-" }),
    button("Fit", fit),
  ];
}

/** @param {import("./types.js").Graph} graph @param {string} centre */
function drawing({ nodes, edges }, centre) {
  const families = [...new Set(nodes.map(({ scope }) => family(scope)))].sort();
  const colour = (/** @type {string} */ name) => `colour-${Math.min(families.indexOf(name), COLOURS)}`;
  const placed = new Map(nodes.map((node) => [node.id, { ...node, x: 0, y: 0, degree: 0 }]));
  const links = edges.flatMap(({ from, to, rel }) => {
    const [a, b] = [placed.get(from), placed.get(to)];
    return a && b ? [{ a, b, rel }] : [];
  });
  for (const end of links.flatMap(({ a, b }) => [a, b])) end.degree++;
  const points = [...placed.values()];
  arrange(
    points,
    links.map(({ a, b }) => [a, b]),
  );
  const radius = (/** @type {{degree: number}} */ { degree }) => Math.min(16, 5 + 2.5 * Math.sqrt(degree));

  const lines = links.map(({ a, b, rel }) => {
    const reach = 1 - (radius(b) + 4) / Math.max(1, Math.hypot(b.x - a.x, b.y - a.y));
    const line = svg("line", {
      x1: a.x,
      y1: a.y,
      x2: a.x + (b.x - a.x) * reach,
      y2: a.y + (b.y - a.y) * reach,
      "marker-end": "url(#arrow)",
    });
    return {
      a,
      b,
      element: svg(
        "g",
        { class: "edge" },
        line,
        rel !== "related" && svg("text", { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 + 3 }, rel),
      ),
    };
  });
  const dots = points.map((point) => {
    const light = (/** @type {boolean} */ on) => () =>
      lines.forEach(({ a, b, element }) => element.classList.toggle("lit", on && (a === point || b === point)));
    return svg(
      "a",
      {
        class: `node ${colour(family(point.scope))}`,
        href: linkToMemory(point.id),
        "aria-label": point.title,
        "aria-current": point.id === centre && "true",
        onpointerenter: light(true),
        onpointerleave: light(false),
        onfocusin: light(true),
        onfocusout: light(false),
      },
      svg("title", {}, `${point.title}\n${point.scope}`),
      svg("circle", { cx: point.x, cy: point.y, r: radius(point) }),
      ...labelLines(point.title).map((line, index) =>
        svg("text", { x: point.x, y: point.y + radius(point) + 15 * (index + 1) }, line),
      ),
    );
  });
  const arrow = svg(
    "marker",
    {
      id: "arrow",
      viewBox: "0 0 8 8",
      refX: 7,
      refY: 4,
      markerWidth: 8,
      markerHeight: 8,
      markerUnits: "userSpaceOnUse",
      orient: "auto",
    },
    svg("path", { d: "M0 0l8 4-8 4z" }),
  );
  const canvas = svg(
    "svg",
    { class: "canvas", viewBox: "0 0 1 1", role: "group", "aria-label": "Relations between memories" },
    svg("defs", {}, arrow),
    ...lines.map(({ element }) => element),
    ...dots,
  );
  const legend = families
    .slice(0, COLOURS + 1)
    .map((name, index) => h("li", { class: colour(name) }, index < COLOURS ? name : "others"));
  return [
    canvas,
    h("footer", {}, h("ul", { class: "legend" }, ...legend), h("div", { class: "actions" }, ...camera(canvas, points))),
  ];
}

/** @param {import("./types.js").Graph} graph */
export function graphPage(graph) {
  const { scope, id } = current();
  const centre = graph.nodes.find((node) => node.id === id);
  const size = `${count(graph.nodes.length, "memory", "memories")}, ${count(graph.edges.length, "relation")}.`;
  const hint = h("p", {}, "Agents join memories with ", h("code", {}, "memory_relate"), ", and you can too:");
  return h(
    "div",
    { class: "graph" },
    h(
      "header",
      {},
      h("h2", {}, "Graph"),
      id
        ? filterChip(`Around ${shorten(centre?.title ?? "one memory")}`, { id: "" })
        : scope !== "" && filterChip(scope, { scope: "" }),
      graph.edges.length > 0 &&
        h("p", {}, size, graph.has_more && " There are more: choose a namespace, or start from a memory."),
    ),
    ...(graph.edges.length > 0
      ? drawing(graph, id)
      : [emptyState("graph", "No relations here", hint, h("pre", {}, "larder relate ID OTHER_ID"))]),
  );
}
