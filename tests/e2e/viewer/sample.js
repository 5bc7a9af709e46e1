// An invented project's memory, with something for every view.

const DAY = 86_400_000;
const daysAgo = (days) => new Date(Date.now() - days * DAY).toISOString();

const RETRIES = `Failed webhooks are retried with exponential backoff and **full jitter**, for at most 24 hours. After that they go to the dead-letter queue.

| Response | What happens |
| :-- | :-- |
| 2xx | Delivered |
| 429, 5xx, timeout | Retried, honouring \`Retry-After\` |
| Other 4xx | Dropped, and the merchant is told |

Replay from the queue with:

\`\`\`sh
bin/ledger webhooks replay --since 2h
\`\`\``;

// name, scope, kind, tags, title, content, days since the last change, uses
// prettier-ignore
const MEMORIES = [
  ["retries", "billing/webhooks", "decision", "webhooks reliability", "Webhook retries back off with jitter", RETRIES, 0.1, 4],
  ["idempotency", "billing/api", "decision", "api reliability", "Every charge needs an idempotency key", "Clients send `Idempotency-Key`. We keep keys for 48 hours and return the first response to a retry, even when it was an error.", 1, 9],
  ["signatures", "billing/webhooks", "fact", "webhooks security", "Webhook signatures cover the raw body", "Verify the HMAC before parsing JSON. The body-parser middleware re-serialises the payload, which broke verification twice.", 2, 3],
  ["cents", "billing", "decision", "money postgres", "Money is stored as integer minor units", "Never floats. JPY has no decimals and KWD has three, so always go through `Currency.exponent`.", 3, 1],
  ["flaky", "testing", "note", "ci flaky", "The checkout test is flaky near midnight UTC", "It builds the invoice date from the wall clock. Freeze time with `travel_to` instead of adding a retry.", 4, 2],
  ["locks", "billing/db", "fact", "postgres migrations", "Migrations must set a lock timeout", "An `ALTER TABLE invoices` once queued behind a report and blocked checkout for four minutes. Set `lock_timeout = '2s'` and retry.", 6, 7],
  ["queue", "infra/queues", "reference", "reliability on-call", "Draining the dead-letter queue", "1. Find the cause in the worker's log.\n2. Fix it and deploy.\n3. Replay in batches of 500, since a webhook burst trips merchants' rate limits.", 8, 3],
  ["sessions", "auth", "decision", "security api", "Sessions expire after 12 idle hours", "Refresh tokens rotate on each use. Reusing an old one revokes the whole family.", 9, 2],
  ["deploys", "infra/deploy", "preference", "ci on-call", "No deploys during the monthly invoice run", "The run starts at 02:00 UTC on the first of the month and takes about three hours.", 12, 1],
  ["replica", "billing/db", "fact", "postgres performance", "Reports read from the replica", "Lag is usually under a second but reaches a minute during the invoice run, so never read your own write there.", 15, 2],
  ["rounding", "billing", "fact", "money", "Tax is rounded per line, half to even", "Rounding the total instead differs by a cent on about one invoice in forty.", 18, 1],
  ["roles", "auth", "reference", "security", "Roles are checked in policies, not controllers", "Add a rule to the policy class and a request spec for each role.", 21, 0],
  ["canary", "infra/deploy", "decision", "ci reliability", "Releases go to a 5% canary first", "It is promoted after ten minutes if the error rate stays under 0.5%.", 25, 2],
  ["pages", "billing/api", "decision", "api performance", "Lists are paginated by cursor", "Offsets skipped rows while new invoices arrived. The cursor is the last id, in Base64.", 31, 1],
  ["factories", "testing", "preference", "ci", "Prefer factories to fixtures", "Build the least that the test needs, and do not touch the database unless it must.", 40, 1],
  ["port", "infra", "fact", "staging", null, "The staging metrics exporter listens on port 9102 behind the internal load balancer.", 44, 0],
  ["port2", "infra", "fact", "staging", null, "The staging metrics exporter listens on port 9103 behind the internal load balancer.", 5, 0],
  ["heroku", "infra/deploy", "note", "staging", "Review apps sleep after 30 minutes", "Wake one with a request before a demo.", 190, 0],
  ["upgrade", "testing", "task", "ci", "Drop the Node 18 job after the upgrade", "Only the PDF renderer still needs it.", 150, 0],
  ["wiki", "general", "note", "", "The old wiki is read-only", "Everything moved to the docs folder.", 70, 0],
];

// prettier-ignore
const RELATIONS = [
  ["retries", "depends_on", "idempotency"], ["retries", "related", "signatures"], ["queue", "explains", "retries"],
  ["idempotency", "related", "pages"], ["idempotency", "related", "cents"], ["rounding", "depends_on", "cents"],
  ["replica", "related", "locks"], ["deploys", "caused_by", "replica"], ["canary", "related", "deploys"],
  ["locks", "related", "canary"], ["sessions", "related", "roles"], ["signatures", "related", "sessions"],
  ["flaky", "related", "factories"], ["flaky", "related", "rounding"], ["queue", "related", "canary"],
];

/** The id of the sample memory with this name. */
export function idOf(name) {
  const index = MEMORIES.findIndex(([known]) => known === name) + 1;
  return `${((index * 0x9e3779b1) >>> 0).toString(16).padStart(8, "0")}-0000-4000-8000-000000000000`;
}

export function sampleExport() {
  const memories = MEMORIES.map(([name, scope, kind, tags, title, content, age, uses]) => ({
    id: idOf(name),
    scope,
    kind,
    title,
    content,
    tags: tags.split(" ").filter(Boolean),
    importance: name === "cents" ? 1 : 0.5,
    use_count: uses,
    created_at: daysAgo(uses ? age + 40 : age),
    updated_at: daysAgo(age),
    last_used_at: daysAgo(name === "retries" ? 12 : age),
    deleted: name === "wiki",
    relations: RELATIONS.filter(([from]) => from === name).map(([, rel, to]) => ({ rel, to_id: idOf(to) })),
  }));
  const { scope, kind, title } = memories[0];
  const earlier = (revision, age, content) => ({
    revision,
    scope,
    kind,
    title,
    content,
    tags: ["webhooks"],
    updated_at: daysAgo(age),
  });
  const second = RETRIES.replace("24 hours", "6 hours").replace(", honouring `Retry-After`", "");
  const first = "Failed webhooks are retried with exponential backoff, for at most 6 hours.";
  Object.assign(memories[0], { revision: 3, history: [earlier(1, 40, first), earlier(2, 16, second)] });
  return { count: memories.length, memories };
}

export const VAULT = {
  "Incidents/Webhook storm.md":
    "# Webhook storm\n\nAll retries fired at the same second after the outage, and took the largest merchant down again. Jitter would have spread them. #incident",
  "Reading/Queues.md":
    "# Notes on queues\n\nAt-least-once delivery means that every webhook consumer must be idempotent.",
};
