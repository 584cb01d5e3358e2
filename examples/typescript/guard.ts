// Five guardrails for an agent's tool calls, in any framework.
//
// 1. A budget of calls per request.
// 2. An idempotency key for each write, made from the request and the intent.
// 3. Failed reads are retried; failed writes are reported as unconfirmed.
// 4. The third call with one intent is blocked.
// 5. A time budget that leaves time to escalate.
//
// A request that they cut short goes to a human, whatever the model says.

import { createHash, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

const MAX_CALLS = 8;
const MAX_REPEATS = 2;
const READ_ATTEMPTS = 2;
const CALL_MS = 8_000;
const REQUEST_MS = 35_000; // and then one call to escalate: under 45 s in all

const WRITES = new Set(["create_ticket", "escalate"]);
// The arguments that make two calls different jobs. A model rewords all others.
const IDENTITY = ["service", "metric", "q"];

export type Args = Record<string, string>;
/** Calls a tool once. Returns its decoded reply, and throws if the call failed. */
export type Send = (name: string, args: Args, options?: { key?: string; signal?: AbortSignal }) => Promise<unknown>;
/** Runs the agent on a message, with its tools reached through `send`. */
export type Ask = (message: string, send: Send, signal?: AbortSignal) => Promise<string>;

/** Stands between the agent and its tools for one request. */
export class Guard {
  readonly #send: Send;
  readonly #id = randomUUID();
  readonly #deadline = AbortSignal.timeout(REQUEST_MS);
  readonly #repeats = new Map<string, number>();
  readonly #unfinished = new Map<string, string>(); // intent -> why
  #calls = 0;
  #service = "unknown";
  #escalated = false;

  constructor(send: Send) {
    this.#send = send;
  }

  /** Runs the agent, and escalates what it leaves undone. */
  async answer(ask: Ask, message: string): Promise<string> {
    let answer = "I could not finish.";
    try {
      answer = await ask(message, (name, args) => this.#call(name, args), this.#deadline);
    } catch (error) {
      this.#unfinished.set("agent", `the agent stopped (${String(error)})`);
    }
    if (this.#unfinished.size === 0) return answer;
    const why = [...this.#unfinished.values()].join("; ");
    if (!this.#escalated) {
      const reason = `${why}. The request was: ${message}`;
      await this.#write("escalate", { service: this.#service, reason }, AbortSignal.timeout(CALL_MS));
    }
    return `${answer}\n\nThis needs human follow-up: ${why}.`;
  }

  /** Makes a call that the model asked for, and returns what it is to read. */
  async #call(name: string, args: Args): Promise<unknown> {
    this.#service = args.service ?? this.#service;
    const job = intent(name, args);
    const repeats = (this.#repeats.get(job) ?? 0) + 1;
    this.#repeats.set(job, repeats);
    if (repeats > MAX_REPEATS) return `Blocked: do not repeat this ${name} call. Go on with what you have.`;

    for (let attempt = 1; ; attempt++) {
      // Asking for help is always allowed.
      if (name !== "escalate" && ++this.#calls > MAX_CALLS) {
        this.#unfinished.set("budget", "the call budget ran out");
        return "Blocked: the call budget is spent. Escalate, then answer.";
      }
      const signal = AbortSignal.any([this.#deadline, AbortSignal.timeout(CALL_MS)]);
      if (WRITES.has(name)) return this.#write(name, args, signal);
      try {
        return await this.#send(name, args, { signal });
      } catch (error) {
        if (attempt === READ_ATTEMPTS) throw error;
      }
      await sleep((1 + Math.random()) * 125 * 2 ** attempt);
    }
  }

  /** Sends a write once. Only an id in the reply confirms it. */
  async #write(name: string, args: Args, signal: AbortSignal): Promise<unknown> {
    const job = intent(name, args);
    const key = createHash("sha256").update(this.#id).update(job).digest("hex");
    const reply = await this.#send(name, args, { key, signal }).catch((error) => ({ error: String(error) }));
    if (!(reply as { id?: string } | null)?.id) {
      this.#unfinished.set(job, `${name} is unconfirmed`);
      return `Unconfirmed: ${name} may or may not have happened: ${JSON.stringify(reply)}`;
    }
    this.#unfinished.delete(job);
    this.#escalated ||= name === "escalate";
    return reply;
  }
}

function intent(name: string, args: Args): string {
  return JSON.stringify([name, ...IDENTITY.map((key) => args[key]?.trim().toLowerCase())]);
}
