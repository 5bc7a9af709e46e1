// Gives each OpenCode conversation Larder's opening block.
// Written by `larder install`, and taken out by `larder uninstall`.
import { execFile } from "node:child_process";

const [PROGRAM = "", ...ARGS] = ["larder"];
const TIMEOUT_MS = 10_000;

/**
 * Resolves to "" on any failure: memory must never stop a conversation.
 * @param {string} folder
 * @returns {Promise<string>}
 */
function recall(folder) {
  return new Promise((resolve) => {
    const args = [...ARGS, "hook", "session-start"];
    const child = execFile(PROGRAM, args, { cwd: folder, timeout: TIMEOUT_MS }, (error, stdout) =>
      resolve(error ? "" : stdout.trim()),
    );
    child.stdin?.end();
  });
}

/**
 * OpenCode asks before every request. One block a conversation keeps its prompt cache warm.
 * @param {string} folder
 * @returns {(session: string | undefined) => Promise<string>}
 */
function openingBlocks(folder) {
  /** @type {Map<string | undefined, Promise<string>>} */
  const blocks = new Map();
  return (session) => {
    const block = blocks.get(session) ?? recall(folder).catch(() => "");
    blocks.set(session, block);
    return block;
  };
}

/**
 * @typedef {{ sessionID?: string, system: { type: string, text: string }[] }} ContextEvent
 * @typedef {(name: string, hook: (event: ContextEvent) => Promise<void>) => unknown} AddHook
 */

export default {
  id: "larder",

  /**
   * OpenCode 1.
   * @param {{ directory: string }} context
   */
  async server({ directory }) {
    const blockOf = openingBlocks(directory);
    return {
      /**
       * @param {{ sessionID?: string }} input
       * @param {{ system: string[] }} output
       */
      async "experimental.chat.system.transform"(input, output) {
        const block = await blockOf(input.sessionID);
        if (block) output.system.push(block);
      },
    };
  },

  /**
   * OpenCode 2.
   * @param {{ location: { directory: string }, session: { hook: AddHook } }} context
   */
  async setup({ location, session }) {
    const blockOf = openingBlocks(location.directory);
    await session.hook("context", async (event) => {
      const text = await blockOf(event.sessionID);
      if (text) event.system.push({ type: "text", text });
    });
  },
};
