// Nobody loses their place: in the list and the graph, by keyboard, and in a narrow window.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, press, Project, rowCount, showing, titles, toast, visit } from "./harness.js";
import { idOf } from "./sample.js";

const browser = await launch();
after(() => browser.close());

const PHONE = { width: 400, height: 700 };

/** A project whose list reads "entry 0", "entry 1" and so on. */
function numbered(count, more = "") {
  const project = new Project();
  const at = (index) => new Date(Date.now() - (index + 1) * 60_000).toISOString();
  project.import(
    Array.from({ length: count }, (_, index) => ({
      content: `entry ${index}${more}`,
      tags: ["all"],
      updated_at: at(index),
    })),
  );
  return project;
}

const row = (page, title) => page.locator(".row").filter({ has: page.getByText(title, { exact: true }) });
const topOf = async (locator) => Math.round((await locator.boundingBox()).y);

async function scrollTo(page, title) {
  while ((await row(page, title).count()) === 0) {
    const count = await page.locator(".row").count();
    await page.locator("#results").evaluate((pane) => (pane.scrollTop = pane.scrollHeight));
    await page.locator(".row").nth(count).waitFor();
  }
}

test("the rows, the scroll and the selection outlast a reload and Back", async (t) => {
  const page = await visit(t, browser, numbered(130));
  await scrollTo(page, "entry 125");
  await row(page, "entry 125").click();
  await showing(page, "entry 125");
  const top = await topOf(row(page, "entry 125"));
  const leaveAndReturn = async () => {
    await page.locator("#detail a.tag").click();
    await showing(page, "entry 0");
    await page.goBack();
  };
  for (const interrupt of [() => page.reload(), leaveAndReturn]) {
    await interrupt();
    await showing(page, "entry 125");
    assert.equal(await row(page, "entry 125").getAttribute("aria-current"), "true");
    assert.ok(Math.abs((await topOf(row(page, "entry 125"))) - top) <= 1);
  }
  await page.keyboard.press("j");
  await showing(page, "entry 126");

  await page.getByRole("searchbox").pressSequentially("zzqq");
  await page.getByText("No matches").waitFor();
  await page.goBack();
  await showing(page, "entry 126");
  assert.equal(await page.getByRole("searchbox").inputValue(), "");
});

test("delete and pin keep the place", async (t) => {
  const page = await visit(t, browser, numbered(50));
  await row(page, "entry 30").click();
  await showing(page, "entry 30");
  for (const [key, said, next] of [
    ["d", "trash", "entry 31"],
    ["p", "Pinned", "entry 32"],
  ]) {
    await page.keyboard.press(key);
    await toast(page, said);
    await showing(page, "");
    await page.keyboard.press("j");
    await showing(page, next);
  }
});

test("agents' writes and deletes neither repeat nor hide a row, nor move the selection", async (t) => {
  const project = numbered(100);
  const page = await visit(t, browser, project);
  await showing(page, "entry 0");
  for (const { id } of project.larder("list", "--sort", "recent", "--limit", "3", "--offset", "5").results)
    project.larder("delete", id);
  project.larder("write", "fresh");
  await scrollTo(page, "entry 99");
  await rowCount(page, 98);
  assert.equal(new Set(await titles(page)).size, 98);
  await row(page, "entry 60").scrollIntoViewIfNeeded();
  const top = await topOf(row(page, "entry 60"));
  project.larder("write", "fresher");
  await rowCount(page, 99);
  assert.ok(Math.abs((await topOf(row(page, "entry 60"))) - top) <= 1);
  await showing(page, "entry 0");
});

test("the trash is searched, last deleted first, and ids and namespaces are found", async (t) => {
  const project = new Project();
  const write = (...args) => project.larder("write", ...args).id;
  const [plan, other] = [write("Zanzibar secret plan"), write("Another one")];
  const live = write("--scope", "infra/network", "--tags", "perf", "Zanzibar lives");
  write("--tags", "perf", "Elsewhere");
  for (const id of [other, plan]) project.larder("delete", id);
  const page = await visit(t, browser, project, { hash: "#view=trash" });
  const search = async (words, ...found) => {
    await page.getByRole("searchbox").fill(words);
    await page.waitForFunction(
      (wanted) => [...document.querySelectorAll(".row strong")].map((one) => one.textContent).join() === wanted,
      found.join(),
    );
  };
  await search("zanz", "Zanzibar secret plan");
  await search("", "Zanzibar secret plan", "Another one");
  await page.locator('#sidebar a[title="infra"]').click();
  await page.getByText("No deleted memories here").waitFor();
  assert.equal(await page.locator("#sidebar .tag").textContent(), "perf1");
  for (const words of [live.slice(0, 8), "network"]) {
    await page.getByRole("link", { name: /Larder/ }).click();
    await rowCount(page, 2);
    await search(words, "Zanzibar lives");
  }
});

test("a narrow window is walked by keyboard, and has the filters in a menu", async (t) => {
  const page = await visit(t, browser, numbered(30, "\n\nline".repeat(80)), { viewport: PHONE });
  const { keyboard } = page;
  await page.locator(".row[aria-current]").waitFor();
  for (const key of ["Escape", ...Array(11).fill("j"), "ArrowDown"]) await keyboard.press(key);
  const top = await topOf(row(page, "entry 12"));
  await keyboard.press("Enter");
  await showing(page, "entry 12");
  await keyboard.press("PageDown");
  await page.waitForFunction(() => document.getElementById("detail").scrollTop > 100);
  await keyboard.press("Escape");
  await row(page, "entry 12").and(page.locator(":focus")).waitFor();
  assert.ok(Math.abs((await topOf(row(page, "entry 12"))) - top) <= 1);
  await keyboard.press("f");
  await page.locator("#sidebar .tag").click();
  await page.getByRole("link", { name: "Remove the filter #all" }).waitFor();
});

test("the graph keeps its view, can be read on a phone, and is not opened by a drag", async (t) => {
  const project = new Project().withSample();
  project.larder("relate", idOf("idempotency"), idOf("retries"), "--rel", "explains");
  const page = await visit(t, browser, project, { hash: `#view=graph&id=${idOf("retries")}`, viewport: PHONE });
  const [canvas, centre] = [page.locator(".canvas[viewBox]"), page.locator(".node[aria-current] circle")];
  await canvas.waitFor();
  assert.ok((await canvas.evaluate((svg) => svg.getScreenCTM().a)) * 13 >= 11);
  const labels = await page
    .locator(".edge text")
    .evaluateAll((all) => all.map((text) => [text.getAttribute("x"), text.getAttribute("y")].join()));
  assert.equal(new Set(labels).size, labels.length);

  await press(page, "Zoom in");
  const { x, y } = await centre.boundingBox();
  await page.mouse.move(x + 8, y + 8);
  await page.mouse.down();
  await page.mouse.move(x + 48, y + 38, { steps: 4 });
  await page.mouse.up();
  assert.match(page.url(), /view=graph/);
  const dragged = await centre.boundingBox();
  assert.equal(Math.round(dragged.x - x), 40);
  await centre.click();
  await press(page, "Back");
  await canvas.waitFor();
  assert.deepEqual(await centre.boundingBox(), dragged);
});
