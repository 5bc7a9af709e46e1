// A scratch project with `larder ui` running in it, and a browser page that looks at it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { idOf, sampleExport, VAULT } from "./sample.js";

export function launch() {
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}

export class Project {
  root = mkdtempSync(join(tmpdir(), "larder-viewer-"));
  folder = join(this.root, "ledger");
  env = { PATH: process.env.PATH, HOME: join(this.root, "home") };

  constructor() {
    mkdirSync(join(this.folder, ".git"), { recursive: true });
    mkdirSync(this.env.HOME);
  }

  /** Writes a file under the scratch folder. */
  file(path, text) {
    const whole = join(this.root, path);
    mkdirSync(dirname(whole), { recursive: true });
    writeFileSync(whole, text);
    return whole;
  }

  /** Runs a command as an agent or a person would beside the viewer, and returns its JSON. */
  larder(...args) {
    return JSON.parse(
      execFileSync(process.env.LARDER, ["--json", ...args], { cwd: this.folder, env: this.env, input: "" }),
    );
  }

  import(memories) {
    this.larder("import", this.file("import.json", JSON.stringify({ memories })));
  }

  withSample() {
    this.import(sampleExport().memories);
    for (const [path, text] of Object.entries(VAULT)) this.file(`vault/${path}`, text);
    this.env.LARDER_OBSIDIAN_VAULT = join(this.root, "vault");
    this.file("ledger/config/sessions.yml", "idle_hours: 12\n");
    this.larder("write", "--id", idOf("sessions"), "--files", "config/sessions.yml");
    this.file("ledger/config/sessions.yml", "idle_hours: 8\n");
    return this;
  }

  /** Starts the viewer and returns its address. */
  async serve(...flags) {
    const options = { cwd: this.folder, env: this.env, stdio: ["ignore", "pipe", "ignore"] };
    this.server = spawn(process.env.LARDER, ["ui", "--port", "0", "--no-open", ...flags], options);
    for await (const line of createInterface(this.server.stdout)) return line;
    throw new Error("larder ui printed no address");
  }

  remove() {
    this.server?.kill();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}

/**
 * Opens the viewer on `project` for one test. The test fails on a script error, a breach of the
 * content security policy or a request to any other address.
 */
export async function visit(t, browser, project, { hash = "", flags = [], ...options } = {}) {
  const url = await project.serve(...flags);
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(15_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()));
  t.after(async () => {
    await context.close();
    project.remove();
    assert.deepEqual(faults, []);
  });
  await page.goto(url + hash);
  return page;
}

/** Waits until the detail pane has settled on the memory or note with this title. */
export function showing(page, title) {
  return page.locator("#detail:not([aria-busy]) article > h2", { hasText: title }).waitFor();
}

export function press(scope, name) {
  return scope.getByRole("button", { name, exact: true }).click();
}

export function toast(page, text) {
  return page.locator("#toast", { hasText: text }).waitFor();
}
