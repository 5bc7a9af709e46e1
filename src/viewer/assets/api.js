// Requests to the server that served this page.

import { sentence } from "./format.js";

const token = new URLSearchParams(location.search).get("token") ?? "";

/** The server said no. The message is its cause. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(sentence(message));
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} init */
async function send(path, init) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(`/api/${path}`, { ...init, headers }).catch((cause) => {
    throw new Error("Larder does not answer. Run larder ui again and open the address that it prints.", { cause });
  });
  const body = await response.json();
  if (response.ok) return body;
  throw new Refusal(response.status, body.error);
}

/**
 * @template {keyof import("./types.js").Reads} P
 * @param {P} path
 * @param {Record<string, string | number | boolean>} parameters empty ones are left out
 * @returns {Promise<import("./types.js").Reads[P]>}
 */
export function get(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return send(`${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`, {});
}

/**
 * @template {keyof import("./types.js").Writes} P
 * @param {P} path
 * @param {object} body
 * @returns {Promise<import("./types.js").Writes[P]>}
 */
export function post(path, body) {
  return send(path, { method: "POST", body: JSON.stringify(body) });
}

/**
 * Runs one load at a time for a pane, and skips to the newest when several wait, so that fast typing
 * neither queues searches on the server nor shows an old answer last.
 */
export function newestOnly() {
  let newest = 0;
  let running = Promise.resolve();
  /** @param {(isCurrent: () => boolean) => Promise<void>} load */
  return (load) => {
    const turn = ++newest;
    const isCurrent = () => turn === newest;
    const next = () => (isCurrent() ? load(isCurrent) : undefined);
    running = running.then(next, next);
    return running;
  };
}
