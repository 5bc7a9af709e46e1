// Gives OpenCode conversations Larder's blocks: at the start, for a prompt, and after a tool.
// Written by `larder install`, and taken out by `larder uninstall`.
import { execFile } from "node:child_process";

const [PROGRAM = "", ...ARGS] = ["larder"];
const ALL_HOOKS = true;
const TIMEOUT_MS = 10_000;

/**
 * Runs `larder hook`. Resolves to "" on any failure: memory must never stop a conversation.
 * @param {string} event
 * @param {{ cwd: string } & Record<string, unknown>} payload
 * @returns {Promise<string>}
 */
function recall(event, payload) {
  return new Promise((resolve) => {
    const args = [...ARGS, "hook", event, "--client", "opencode"];
    const options = { cwd: payload.cwd, timeout: TIMEOUT_MS };
    const child = execFile(PROGRAM, args, options, (error, stdout) => resolve(error ? "" : stdout.trim()));
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  }).catch(() => "");
}

/** @typedef {string | undefined} Session */

/** @param {string} cwd */
function blocksFor(cwd) {
  // OpenCode asks before every request. One opening block keeps its prompt cache warm.
  /** @type {Map<Session, Promise<string>>} */
  const openings = new Map();
  /** @type {Set<Session>} */
  const compacted = new Set();

  /** @param {Session} session_id */
  function opening(session_id) {
    const source = compacted.delete(session_id) ? "compact" : "startup";
    const known = source === "startup" ? openings.get(session_id) : undefined;
    const block = known ?? recall("session-start", { session_id, cwd, source });
    openings.set(session_id, block);
    return block;
  }

  return {
    opening,
    compacted,

    /**
     * @param {Session} session_id
     * @param {string} prompt
     */
    async forPrompt(session_id, prompt) {
      if (!ALL_HOOKS) return "";
      // What the opening block shows is not shown again, so that comes first.
      await opening(session_id);
      return recall("prompt", { session_id, cwd, prompt });
    },

    /**
     * @param {Session} session_id
     * @param {{ tool_name: string, tool_input: unknown, error: string | undefined }} call
     */
    async forTool(session_id, call) {
      return ALL_HOOKS ? recall("tool", { session_id, cwd, ...call }) : "";
    },
  };
}

/**
 * @typedef {{ id: string, type: string, text?: string, synthetic?: boolean }} Part
 * @typedef {{ exit?: number | null }} Metadata
 * @typedef {{ type: string, text?: string }} Content
 * @typedef {object} Event What OpenCode 2 passes to the hooks that are used here.
 * @property {string} sessionID
 * @property {Content[]} system
 * @property {{ text: string }} prompt
 * @property {string} tool
 * @property {unknown} input
 * @property {{ content?: string | Content[], metadata?: Metadata }} [result]
 * @property {{ message: string }} [error]
 * @typedef {{ hook: (name: string, run: (event: Event) => Promise<void>) => unknown }} Domain
 */

export default {
  id: "larder",

  /**
   * OpenCode 1.
   * @param {{ directory: string }} context
   */
  async server({ directory }) {
    const blocks = blocksFor(directory);
    return {
      /** @param {{ event: { type: string, properties: { sessionID?: string } } }} input */
      async event({ event }) {
        if (event.type === "session.compacted") blocks.compacted.add(event.properties.sessionID);
      },

      /**
       * @param {{ sessionID?: string }} input
       * @param {{ system: string[] }} output
       */
      async "experimental.chat.system.transform"(input, output) {
        const block = await blocks.opening(input.sessionID);
        if (block) output.system.push(block);
      },

      /**
       * @param {{ sessionID: string }} input
       * @param {{ parts: Part[] }} output
       */
      async "chat.message"(input, { parts }) {
        const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
        const last = typed.at(-1);
        if (!last) return;
        const prompt = typed.map((part) => part.text).join("\n");
        const text = await blocks.forPrompt(input.sessionID, prompt);
        // A synthetic part reaches the model, and is not shown as the user's words.
        if (text) parts.push({ ...last, id: `${last.id}m`, text, synthetic: true });
      },

      /**
       * @param {{ sessionID: string, tool: string, args: unknown }} input
       * @param {{ output?: string, metadata?: Metadata } | undefined} output
       */
      async "tool.execute.after"(input, output) {
        const error = output?.metadata?.exit ? output.output : undefined;
        const call = { tool_name: input.tool, tool_input: input.args, error };
        const block = await blocks.forTool(input.sessionID, call);
        if (block && typeof output?.output === "string") output.output += `\n\n${block}`;
      },
    };
  },

  /**
   * OpenCode 2.
   * @param {{ location: { directory: string }, session: Domain, tool: Domain }} context
   */
  async setup({ location, session, tool }) {
    const blocks = blocksFor(location.directory);
    // Larder shows a memory once, so each block stays in the system prompt until a compaction.
    /** @type {Map<Session, string[]>} */
    const shown = new Map();
    /** @type {(session: Session, block: string) => unknown} */
    const show = (session, block) => block && shown.set(session, [...(shown.get(session) ?? []), block]);

    await session.hook("context", async ({ sessionID, system }) => {
      const texts = [await blocks.opening(sessionID), ...(shown.get(sessionID) ?? [])];
      system.push(...texts.filter(Boolean).map((text) => ({ type: "text", text })));
    });
    await session.hook("compaction", async ({ sessionID }) => {
      blocks.compacted.add(sessionID);
      shown.delete(sessionID);
    });
    await session.hook("prompt", async ({ sessionID, prompt }) => {
      show(sessionID, await blocks.forPrompt(sessionID, prompt.text));
    });
    await tool.hook("execute.after", async ({ sessionID, tool, input, result, error }) => {
      const content = result?.content ?? "";
      const output = Array.isArray(content) ? content.map((part) => part.text).join("\n") : content;
      const failure = error?.message ?? (result?.metadata?.exit ? output : undefined);
      const call = { tool_name: tool, tool_input: input, error: failure };
      show(sessionID, await blocks.forTool(sessionID, call));
    });
  },
};
