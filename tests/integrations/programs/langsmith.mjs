// Sends feedback by LangSmith's SDK, on a run and on its tool's run. `setup.mjs` has the lines from the docs.
import "./setup.mjs";
import { Client } from "langsmith";
import { getCurrentRunTree, traceable } from "langsmith/traceable";

let root, child;
const findOrder = traceable(
  async () => {
    child = getCurrentRunTree();
    return "Oslo";
  },
  { name: "find_order", run_type: "tool" },
);
const support = traceable(
  async () => {
    root = getCurrentRunTree();
    return `In ${await findOrder({ n: 7 })}.`;
  },
  { name: "support" },
);
await support("Where is order 7?");

const client = new Client();
await client.createFeedback(root.id, "run", { score: 1 });
await client.createFeedback(root.id, "run_and_trace", { score: 1, traceId: root.trace_id });
await client.createFeedback(child.id, "child", { score: 1 });
await client.createFeedback(child.id, "child_and_trace", { score: 1, traceId: child.trace_id });
await client.awaitPendingTraceBatches();
