// Three runs of the Vercel AI SDK against a scripted model on loopback. `setup.mjs` holds the lines from the docs.
import "./setup.mjs";
import { createServer } from "node:http";
import { createOpenAI } from "@ai-sdk/openai";
import * as ai from "ai";
import { z } from "zod";

const usage = { prompt_tokens: 1000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 400 } };
const call = { index: 0, id: "c1", type: "function", function: { name: "find_order", arguments: '{"n": 7}' } };

const server = createServer(async (request, response) => {
  let text = "";
  for await (const chunk of request) text += chunk;
  const { messages, stream } = JSON.parse(text);
  const knows = messages.some((turn) => turn.role === "tool");
  if (knows && text.includes("crash")) {
    response.writeHead(400, { "content-type": "application/json" });
    return response.end('{"error": {"message": "the model broke"}}');
  }
  const said = { role: "assistant", ...(knows ? { content: "In Oslo." } : { tool_calls: [call] }) };
  const choice = { index: 0, finish_reason: knows ? "stop" : "tool_calls", [stream ? "delta" : "message"]: said };
  const body = JSON.stringify({ id: `r${messages.length}`, created: 1, model: "gpt-4o-mini", choices: [choice], usage });
  response.writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" });
  response.end(stream ? `data: ${body}\n\ndata: [DONE]\n\n` : body);
});
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));

const provider = createOpenAI({ baseURL: `http://127.0.0.1:${server.address().port}/v1`, apiKey: "none" });
const context = { sessionId: "s1", userId: "u1", plan: "pro", tags: ["beta"] };
const includeRuntimeContext = { sessionId: true, userId: true, plan: true, tags: true };
const options = (prompt) => ({
  model: provider.chat("gpt-4o-mini"),
  system: "You track orders.",
  prompt,
  stopWhen: ai.stepCountIs(5),
  tools: { find_order: ai.tool({ inputSchema: z.object({ n: z.number() }), execute: async () => "Oslo" }) },
  ...(ai.registerTelemetry
    ? { runtimeContext: context, telemetry: { functionId: "support", includeRuntimeContext } }
    : { experimental_telemetry: { isEnabled: true, functionId: "support", metadata: context } }),
});

await ai.generateText(options("generated"));
await ai.streamText(options("streamed")).consumeStream();
await ai.generateText(options("crash")).catch((error) => console.log(error.message));
server.close();
server.closeAllConnections();
