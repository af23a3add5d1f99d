// @ts-check
// The lessons' `hello` and `add` on the TypeScript SDK: server.mjs [http PORT].

import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import * as z from "zod";

const overHttp = process.argv[2] === "http";
const hello = {
  description: "Say hello to someone, or to the world.",
  inputSchema: z.object({ text: z.string().optional() }),
};
const add = {
  description: "Add two numbers.",
  inputSchema: z.object({ a: z.number(), b: z.number() }),
};

/** @returns {McpServer} */
function create() {
  const server = new McpServer({ name: "typescript", version: "1.0.0" });
  server.registerTool("hello", hello, ({ text }) => ({
    content: [{ type: "text", text: `Hello, ${text ?? "World"}!` }],
  }));
  // Not over HTTP, where a stateless request builds its own server and would pay for it.
  if (!overHttp) {
    server.registerTool("add", add, ({ a, b }) => ({
      content: [{ type: "text", text: `${a + b}` }],
    }));
  }
  return server;
}

// Each transport imports only what it needs, so that neither pays for the other's start.
if (overHttp) {
  const { createServer } = await import("node:http");
  const node = await import("@modelcontextprotocol/node");
  const guards = [node.localhostHostValidation(), node.localhostOriginValidation()];
  const stateless = node.toNodeHandler(createMcpHandler(create));
  /** @type {Map<unknown, import("@modelcontextprotocol/node").NodeStreamableHTTPServerTransport>} */
  const sessions = new Map();

  createServer(async (request, response) => {
    if (!guards.every((guard) => guard(request, response))) return;
    if (request.headers["mcp-method"]) return stateless(request, response);
    // Older clients get sessions, which is faster than the default of a new server for each call.
    let session = sessions.get(request.headers["mcp-session-id"]);
    if (!session) {
      const id = crypto.randomUUID();
      const options = { sessionIdGenerator: () => id, enableJsonResponse: true };
      session = new node.NodeStreamableHTTPServerTransport(options);
      sessions.set(id, session);
      await create().connect(session);
    }
    await session.handleRequest(request, response);
  }).listen(Number(process.argv[3]), "127.0.0.1");
} else {
  const { serveStdio } = await import("@modelcontextprotocol/server/stdio");
  serveStdio(create);
}
