// Mermaid and Graphviz themselves read exported whiteboards, and must find the titles unchanged.
// Usage: node heptabase_diagrams.mjs, in a folder with mermaid, jsdom and @viz-js/viz installed.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { instance } from "@viz-js/viz";
import { JSDOM } from "jsdom";

const { window } = new JSDOM("");
Object.assign(globalThis, { window, document: window.document });
const { default: mermaid } = await import("mermaid");
const graphviz = await instance();

const TITLES = [
  'say "hi"', "end", "graph", "a]b[c(d)e{f}", "a|b", "back\\slash\\", "\\N \\G", "`tick`",
  "<b>x</b> <script>y</script>", "&amp; &#35; #quot; #1;", "%% no comment", "%%{init: {}}%%",
  "direction TB", "style n0 fill:#f00;", "classDef a b:#c;", "a --> b; c -> d", "$$x$$", "*a* **b**",
  "fa:fa-car", "two\nlines\u2028here", "中文，標題 🌱", '"]; n0 --> n1 %%', "accTitle: x", "n1@{ a: b }",
  "ﬂ°°35¶ß", "/* c */ // d", "x=\"y\"",
];
const oneLine = (title) => title.replace(/\s+/g, " ");
const home = mkdtempSync(join(tmpdir(), "larder-diagrams-"));

function larder(backup, ...words) {
  const env = { HOME: home, LARDER_HEPTABASE_PATH: backup };
  return execFileSync(process.env.LARDER, ["heptabase", ...words], { env, cwd: home, encoding: "utf8" });
}

function decode(label) {
  const element = window.document.createElement("textarea");
  // Mermaid keeps `#35;` in this form until it draws.
  element.innerHTML = label.replaceAll("ﬂ°°", "&#").replaceAll("ﬂ°", "&").replaceAll("¶ß", ";");
  return element.value;
}

async function parseMermaid(text) {
  await mermaid.parse(text);
  const { db } = await mermaid.mermaidAPI.getDiagramFromText(text);
  return {
    nodes: [...db.getVertices().values()].map((vertex) => decode(vertex.text)),
    sections: db.getSubGraphs().map((section) => decode(section.title)),
    edges: db.getEdges().map((edge) => decode(edge.text)),
  };
}

function parseGraphviz(text) {
  const svg = JSDOM.fragment(graphviz.renderString(text, { format: "svg" }));
  const drawn = (kind) =>
    [...svg.querySelectorAll(`g.${kind}`)].map((g) => g.querySelector("text")?.textContent ?? "");
  return { nodes: drawn("node"), sections: drawn("cluster"), edges: drawn("edge") };
}

async function bothDiagrams(backup, whiteboard) {
  const exported = (format) => larder(backup, "export", whiteboard, "--format", format);
  return [await parseMermaid(exported("mermaid")), parseGraphviz(exported("graphviz"))];
}

async function checkAwkwardTitles() {
  const each = (record) => TITLES.map((title, n) => ({ whiteboardId: "w", ...record(title, n) }));
  const styles = ["none", "default"];
  const backup = join(home, "All-Data.json");
  const data = {
    whiteBoardList: [{ id: "w", name: TITLES.join(" ") }],
    cardList: [...each((title, n) => ({ id: `c${n}`, title })), { id: "untitled", title: "" }],
    cardInstances: [
      ...each((_, n) => ({ id: `i${n}`, cardId: `c${n}`, x: 1, y: n * 100 + 1 })),
      { id: "i", cardId: "untitled", whiteboardId: "w", x: -9 },
    ],
    sections: each((title, n) => ({ id: `s${n}`, title, y: n * 100, width: 50, height: 50 })),
    connections: each((text, n) => ({
      id: `e${n}`,
      beginId: `i${n}`,
      endId: `${n % 3 ? "i" : "s"}${(n + 1) % TITLES.length}`,
      beginStyle: styles[n % 2],
      endStyle: styles[(n >> 1) % 2],
      description: JSON.stringify({ type: "doc", content: [{ type: "text", text }] }),
    })),
  };
  writeFileSync(backup, JSON.stringify(data));
  const expected = TITLES.map(oneLine).sort();
  for (const { nodes, sections, edges } of await bothDiagrams(backup, "w")) {
    assert.deepEqual([...expected, "Untitled"].filter((title) => !nodes.includes(title)), []);
    assert.deepEqual(sections.sort(), expected);
    assert.deepEqual(edges.sort(), expected);
  }
}

async function checkSamples() {
  const samples = join(process.env.SHARED, "data/heptabase");
  const connections = [];
  for (const backup of readdirSync(samples).sort().map((name) => join(samples, name))) {
    const totals = [0, 0];
    for (const { id } of JSON.parse(larder(backup, "list", "--whiteboards", "--json")).whiteboards) {
      (await bothDiagrams(backup, id)).forEach(({ edges }, n) => (totals[n] += edges.length));
    }
    connections.push(totals);
  }
  assert.deepEqual(connections, [[3, 3], [69, 69], [3, 3]]);
}

try {
  await checkAwkwardTitles();
  await checkSamples();
  console.log("Mermaid and Graphviz read every export");
} finally {
  rmSync(home, { recursive: true });
}
