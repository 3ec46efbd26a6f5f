// An agent reads, someone else edits, the agent is refused, catches up and is accepted.
//
//   node dist/story.js CHARTER legacy|auto [URL]
//
// CHARTER is the command, and CHARTER_STORE names the project. With a URL the
// client uses HTTP and the token in CHARTER_TOKEN; without, it starts `charter mcp`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

interface Verdict {
  text: string;
  freshness: { status: string; changedRelevantDocuments: { documentId: string }[] };
}

interface Result {
  text: string;
  failed: boolean;
  verdict?: Verdict;
}

interface Arguments {
  target?: string;
  scope?: string;
  writes?: { target: string; text: string; base?: number }[];
  apply?: boolean;
  done?: boolean;
}

const [charter, negotiation, url] = process.argv.slice(2);
const { CHARTER_STORE = "", CHARTER_TOKEN = "" } = process.env;
const apiURI = "charter://documents/api.md";

const client = new Client({ name: "story", version: "1" }, { versionNegotiation: { mode: negotiation === "auto" ? "auto" : "legacy" } });
const transport = url
  ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${CHARTER_TOKEN}` } } })
  : new StdioClientTransport({ command: charter, args: ["mcp"], env: { CHARTER_STORE } });

async function call(name: string, args: Arguments = {}): Promise<Result> {
  const result = await client.callTool({ name, arguments: { ...args } });
  const [content] = result.content;
  assert(content.type === "text");
  return { text: content.text, failed: result.isError ?? false, verdict: result.structuredContent as Verdict | undefined };
}

async function ok(name: string, args: Arguments = {}): Promise<string> {
  const result = await call(name, args);
  assert(!result.failed, result.text);
  return result.text;
}

async function refused(status: string, args: Arguments): Promise<Verdict> {
  const { text, failed, verdict } = await call("submit", args);
  assert(failed && verdict, text);
  assert.equal(verdict.freshness.status, status);
  assert.equal(verdict.text, text);
  return verdict;
}

async function readResource(uri: string): Promise<string> {
  const [contents] = (await client.readResource({ uri })).contents;
  return "text" in contents ? contents.text : atob(contents.blob);
}

function someoneElseWrites(id: string, text: string): void {
  execFileSync(charter, ["put", id, "--force", "-m", "A change of plan"], { input: text });
}

const noticed = new Promise<string>((resolve) => {
  client.setNotificationHandler("notifications/resources/updated", (notice) => resolve(notice.params.uri));
});
await client.connect(transport);
assert((await client.listTools()).tools.some((tool) => tool.name === "submit"));
assert((await client.listResources()).resources.some((resource) => resource.uri === apiURI));
if (client.getProtocolEra() === "modern") {
  await client.listen({ resourceSubscriptions: [apiURI] });
} else {
  await client.subscribeResource({ uri: apiURI });
}

assert.match(await ok("get_context"), /Never log a secret/);
const keys = await readResource(apiURI);
const tokens = keys.replace("keys", "tokens");
someoneElseWrites("api.md", tokens);
assert.equal(await noticed, apiURI);

const refusal = await refused("refresh-required", { writes: [{ target: "plan.md", text: "Issue keys.\n" }] });
assert.equal(refusal.freshness.changedRelevantDocuments[0].documentId, "api.md");
assert.match(refusal.text, /Call refresh \{\}[^]*A change of plan/);
assert.match(await ok("refresh"), /Use tokens/);
await ok("submit", { writes: [{ target: "plan.md", text: "Issue tokens.\n" }] });

await refused("rebase-required", { writes: [{ target: "api.md", text: keys.replace("codes", "names"), base: 1 }] });
assert.match(await ok("rebase"), /merge is clean/);
await ok("rebase", { apply: true });
await ok("submit", { done: true });

// The next run holds a claim when the client leaves.
someoneElseWrites("empty.md", "");
assert.equal(await readResource("charter://documents/empty.md"), "");
await ok("claim", { scope: "plan.md" });
console.log(client.getNegotiatedProtocolVersion());
if (transport instanceof StreamableHTTPClientTransport) {
  await transport.terminateSession();
}
await client.close();
