// Memories, notes and conversations read as their authors meant.

import assert from "node:assert/strict";
import { dirname } from "node:path";
import { after, test } from "node:test";
import { launch, Project, showing, titles, visit } from "./harness.js";

const browser = await launch();
after(() => browser.close());

const texts = (page, selector) => page.locator(`#detail ${selector}`).allTextContents();

test("code is never altered, a first line shows once, and the raw text is a key away", async (t) => {
  const project = new Project();
  const content = "Globs: `2**10`, src/**/*.rs\nSee pkg/__init__.py, **not** C:\\Users\\me\\.config";
  project.larder("write", content);
  const page = await visit(t, browser, project);
  await showing(page, "Globs");
  assert.deepEqual(await titles(page), ["Globs: 2**10, src/**/*.rs"]);
  assert.deepEqual(await texts(page, ".prose p"), ["See pkg/__init__.py, not C:\\Users\\me\\.config"]);
  await page.keyboard.press("v");
  assert.deepEqual(await texts(page, ".typed"), [content]);
});

test("an Obsidian note shows its properties, callouts and footnotes, and leads to the next", async (t) => {
  const project = new Project().withVault({
    "Plan.md":
      "---\ntitle: Plan\nowner: ops\n---\n# Plan\n> [!warning]\n> ==Hot==%%secret%%[^1]\n\n[[Storm|the storm]] ![[a.png]]\n\n[^1]: Very.",
    "Incidents/Storm.md": "It rained.",
  });
  const page = await visit(t, browser, project, { hash: "#id=obsidian:Plan.md" });
  await showing(page, "Plan");
  assert.deepEqual(
    (await texts(page, ".properties > *")).map((text) => text.trim()),
    ["owner", "ops"],
  );
  assert.deepEqual(await texts(page, ".markdown-alert-warning p"), ["Warning", "Hot1"]);
  assert.deepEqual(await texts(page, ":is(mark, .attachment, h1, hr)"), ["Hot", "a.png"]);
  await page.locator(".footnote-reference a").click();
  await page.locator(".footnote-definition:focus").waitFor();
  await page.getByRole("link", { name: "the storm" }).click();
  await showing(page, "Storm");
});

test("a conversation reads as one, and leads on", async (t) => {
  const project = new Project().withConversation([
    ["Why did the walrus job fail?", "It **timed out** in pkg/__init__.py."],
    ["Raise <the> limit", "Raised."],
    ["Thanks", "Welcome."],
  ]);
  const page = await visit(t, browser, project, { hash: "#query=walrus" });
  await showing(page, "Why did the walrus");
  assert.match(await page.locator(".row .meta").textContent(), /^ConversationClaude Code/);
  assert.deepEqual(await texts(page, ".prompt > p"), ["Why did the walrus job fail?", "Raise <the> limit"]);
  assert.deepEqual(await texts(page, ".answer .prose p"), ["It timed out in pkg/__init__.py.", "Raised."]);
  assert.match(await page.locator(".properties").textContent(), /claude --resume/);
  await page.getByRole("link", { name: "Read on from here" }).click();
  await page.locator(".answer", { hasText: "Welcome." }).waitFor();
});

test("an agent's file keeps its code, and leads to the next", async (t) => {
  const project = new Project();
  project.env.LARDER_SOURCES = "files";
  const body = "## Cause\n\nThe walrus in pkg/__init__.py costs $5 or $6, as Vec<u8>. See [the fix](b/fix.md).";
  project.file("ledger/docs/solutions/a.md", `---\nname: Runner\nseverity: high\n---\n${body}`);
  project.file("ledger/docs/solutions/b/fix.md", "# Mended\nAt last.");
  const page = await visit(t, browser, project, { hash: "#query=walrus" });
  await showing(page, "Runner");
  const words = "The walrus in pkg/__init__.py costs $5 or $6, as Vec<u8>. See the fix.";
  assert.equal(await page.locator(".row p").textContent(), `Cause ${words} high`);
  assert.deepEqual(await texts(page, ".text > .prose p"), [words]);
  assert.deepEqual(await texts(page, ".properties dt"), ["Path", "severity"]);
  await page.getByRole("link", { name: "the fix", exact: true }).click();
  await showing(page, "Mended");
});

test("another project's memory names its project, and cannot be changed", async (t) => {
  const project = new Project();
  project.env.LARDER_SOURCES = "projects";
  const other = dirname(dirname(project.file("shop/.git/HEAD", "")));
  project.larder("--project", other, "write", "The walrus pool has 2**10 slots");
  const page = await visit(t, browser, project, { hash: "#query=walrus" });
  await showing(page, "The walrus pool has 2**10 slots");
  assert.match(await page.locator(".row .meta").textContent(), /^Other projectshop/);
  assert.deepEqual(await texts(page, ".properties dd"), ["shop"]);
  assert.deepEqual(await page.locator("#detail button:visible").allTextContents(), ["Raw"]);
});

test("a Bear note underlines, and leads to the next", async (t) => {
  const project = new Project().withBear({ A: "# Flat\n~Must~ renew the [[Lease]]", B: "# Lease\nSigned." });
  const page = await visit(t, browser, project, { hash: "#id=bear:A" });
  await showing(page, "Flat");
  assert.deepEqual(await texts(page, "u"), ["Must"]);
  await page.getByRole("link", { name: "Lease" }).click();
  await showing(page, "Lease");
});

test("a Heptabase card shows no id and no HTML, and leads to the next", async (t) => {
  const project = new Project();
  const card = (id, title, ...content) => ({
    id,
    title,
    content: JSON.stringify({ type: "doc", content: [{ type: "paragraph", content }] }),
  });
  const marked = { type: "text", text: "Slugs", marks: [{ type: "highlight" }] };
  const cardList = [card("c1", "Garden", marked, { type: "card", attrs: { cardId: "c2" } }), card("c2", "Beer traps")];
  project.env.LARDER_HEPTABASE_PATH = project.file("backup/All-Data.json", JSON.stringify({ cardList }));
  const page = await visit(t, browser, project, { hash: "#id=heptabase:c1" });
  await showing(page, "Garden");
  assert.deepEqual([await texts(page, ".prose p"), await texts(page, "mark")], [["SlugsBeer traps"], ["Slugs"]]);
  await page.getByRole("link", { name: "Beer traps" }).click();
  await showing(page, "Beer traps");
});
