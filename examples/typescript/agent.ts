// An on-call agent on the Vercel AI SDK, with tools over HTTP. MODE=guarded guards it.

import { createServer, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";

import { openai } from "@ai-sdk/openai";
import { tool, ToolLoopAgent } from "ai";
import { z } from "zod";

import { type Ask, Guard, type Send } from "./guard.ts";

const routes: Record<string, [method: string, path: string]> = {
  query_metrics: ["GET", "/metrics/query"],
  search_runbooks: ["GET", "/runbooks/search"],
  create_ticket: ["POST", "/tickets"],
  escalate: ["POST", "/escalations"],
};

const send: Send = async (name, args, { key, signal } = {}) => {
  const [method, path] = routes[name];
  const url = `${process.env.TOOLS_URL}${path}`;
  const headers = { "Content-Type": "application/json", ...(key && { "Idempotency-Key": key }) };
  const response = await (method === "GET"
    ? fetch(`${url}?${new URLSearchParams(args)}`, { signal })
    : fetch(url, { method, headers, body: JSON.stringify(args), signal }));
  if (!response.ok) throw new Error(`${name} failed with ${response.status}: ${await response.text()}`);
  return response.json();
};

const ask: Ask = async (prompt, send, abortSignal) => {
  const agent = new ToolLoopAgent({
    model: openai("gpt-5-mini"),
    instructions: "You are on call. Read the metrics and the runbooks, then file one ticket.",
    tools: {
      query_metrics: tool({
        description: "Read one metric of a service over a window of time.",
        inputSchema: z.object({ service: z.string(), metric: z.string(), start: z.string(), end: z.string() }),
        execute: (args) => send("query_metrics", args),
      }),
      search_runbooks: tool({
        description: "Search the runbooks.",
        inputSchema: z.object({ q: z.string() }),
        execute: (args) => send("search_runbooks", args),
      }),
      create_ticket: tool({
        description: "File a ticket.",
        inputSchema: z.object({ service: z.string(), title: z.string(), body: z.string() }),
        execute: (args) => send("create_ticket", args),
      }),
      escalate: tool({
        description: "Hand the incident to a human.",
        inputSchema: z.object({ service: z.string(), reason: z.string() }),
        execute: (args) => send("escalate", args),
      }),
    },
  });
  return (await agent.generate({ prompt, abortSignal })).text;
};

async function chat(request: IncomingMessage): Promise<string> {
  const { message } = z.object({ message: z.string() }).parse(await json(request));
  return process.env.MODE === "guarded" ? new Guard(send).answer(ask, message) : ask(message, send);
}

createServer((request, response) => {
  if (request.url === "/healthz") return response.end("ok");
  response.setHeader("Content-Type", "application/json");
  chat(request).then(
    (answer) => response.end(JSON.stringify({ answer })),
    (error) => response.writeHead(500).end(JSON.stringify({ error: String(error) })),
  );
}).listen(Number(process.env.PORT ?? 8000), "127.0.0.1");
