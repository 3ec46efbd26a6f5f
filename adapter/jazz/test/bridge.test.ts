import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { app, type Client, type Event } from "charter-jazz";
import { type Program, Project, rows, started } from "./project.ts";

async function hasTheWholeLog(p: Project, client: Client, events = rows(client, app.events.orderBy("seq"))): Promise<void> {
  const { items } = await p.call<{ items: Event[] }>("GET", "/events?limit=1000");
  const mirrored = await events((all) => all.at(-1)?.seq === items.length);
  assert.deepEqual(
    mirrored.map((row) => row.event),
    items,
  );
}

async function fails(bridge: Program, cause: RegExp): Promise<void> {
  const { code, stderr } = await bridge.ended;
  assert.match(stderr, cause);
  assert.equal(code, 1);
}

test("the bridge is killed, and resumes with no gap", async (t) => {
  const { p, bridge } = await started(t);
  const reader = await p.connect(p.token("--role", "reader"));
  const planner = await p.connect(p.token("--consumer", "planner"));
  const events = rows(reader, app.events.orderBy("seq"));
  const open = await planner.start();

  const writing = (async () => {
    for (let i = 0; i < 100; i++) await p.put(`notes/${i % 10}.md`, `${i}\n`);
  })();
  await events((all) => all.length > 0);
  await bridge.kill();
  await writing;
  await p.put("notes/0.md", "while it was away\n");
  await open.pull("notes/0.md");
  const brief = await planner.start();
  await brief.pull("notes/1.md");
  await brief.submit({ done: true });
  assert.ok((await events(() => true)).length < (await p.seq()));

  await p.bridge();
  await hasTheWholeLog(p, reader, events);
  const texts = await reader.db.all(app.texts.orderBy("documentId"));
  assert.deepEqual(
    texts.map((row) => row.text),
    ["while it was away\n", ...Array.from({ length: 9 }, (_, i) => `${91 + i}\n`)],
  );
  await rows(reader, app.manifests)((all) => all.length === 4);
  assert.equal((await reader.db.one(app.runs.where({ requestId: brief.id })))?.phase, "completed");
});

test("a subscription skips the versions that it missed, and the events do not", async (t) => {
  const { p } = await started(t);
  await p.put("specs/api.md", "1\n");
  const reader = await p.connect(p.token("--role", "reader"));
  const witness = await p.connect(p.token("--role", "reader"));
  const versions = new Set<number | undefined>();
  const documents = rows(reader, app.documents);
  await documents(([d]) => d);
  reader.db.subscribe(app.documents, ([d]) => versions.add(d?.version));
  await reader.db.all(app.documents);

  await reader.db.disconnect();
  for (let version = 2; version <= 6; version++) {
    await p.put("specs/api.md", `${version}\n`);
    await rows(witness, app.documents)(([d]) => d?.version === version);
  }
  await reader.db.reconnect();
  await documents(([d]) => d?.version === 6);
  const missed = await rows(reader, app.events.where({ seq: { gt: 1 } }).orderBy("seq"))((all) => all.length === 5);
  assert.deepEqual(
    missed.map((row) => (row.event as Event).newVersion),
    [2, 3, 4, 5, 6],
  );
  assert.deepEqual([...versions], [1, 6]);
});

test("a deletion arrives, and so does the document's return", async (t) => {
  const { p } = await started(t);
  const id = "specs/50% ünï?.md";
  const reader = await p.connect(p.token("--role", "reader"));
  const documents = rows(await p.connect(p.token("--consumer", "planner")), app.documents);
  const texts = rows(reader, app.texts);
  await p.put(id, "one\n");
  await texts(([row]) => row?.text === "one\n");

  await p.call("DELETE", `/documents/${encodeURIComponent(id)}?base=1`);
  await documents(([d]) => d?.documentId === id && d.deleted && d.version === 2);
  await texts(([row]) => row?.text === null);

  await p.put(id, "three\n");
  await documents(([d]) => d?.deleted === false && d.version === 3);
  await texts(([row]) => row?.text === "three\n");
});

test("the mirror takes odd and large documents, and events about none", async (t) => {
  const { p } = await started(t);
  const reader = await p.connect(p.token("--role", "reader"));
  const texts = {
    "empty.md": "",
    "large.txt": "sixteen bytes é".repeat(1 << 20),
    "new.md": "---\nkind: decision\nsupersedes: [old.md]\n---\n",
    "old.md": "🙂\n",
  };
  for (const [id, text] of Object.entries(texts).reverse()) await p.put(id, text);
  await p.call("POST", "/events", { type: "ci.failed", documentId: "never/written.md" });
  await hasTheWholeLog(p, reader);
  for (const [documentId, text] of Object.entries(texts)) {
    assert.ok((await reader.db.one(app.texts.where({ documentId })))?.text === text, documentId);
  }
  const documents = await reader.db.all(app.documents.orderBy("documentId"));
  assert.deepEqual(
    documents.map((d) => [d.kind, ...d.supersededBy]),
    [[""], [""], ["decision"], ["", "new.md"]],
  );
});

test("the mirror takes a large manifest and a large verdict", async (t) => {
  const { p } = await started(t);
  const planner = await p.connect(p.token("--consumer", "planner"));
  const writes = Array.from({ length: 300 }, (_, i) => ({ target: `specs/${"long".repeat(55)}-${i}.md`, text: "one\n" }));
  await (await planner.start()).submit({ writes, done: true });
  const run = await planner.start({ budget: 1 << 20 });
  const [row] = await rows(planner, app.runs.where({ requestId: run.id }))((all) => all.length);
  assert.ok(JSON.stringify(row?.freshness).length > 1 << 16);
  assert.deepEqual((await planner.db.one(app.manifests.where({ requestId: run.id })))?.manifest, run.manifest);
  await hasTheWholeLog(p, planner);
});

test("a run that ended and was pruned while the bridge was away does not stay open", async (t) => {
  const { p, bridge } = await started(t);
  const planner = await p.connect(p.token("--consumer", "planner"));
  const runs = rows(planner, app.runs);
  const run = await planner.start();
  await runs((all) => all.length === 1);
  await bridge.kill();
  await run.cancel();
  p.charter("prune", "--older-than", "0", "--yes");
  await p.bridge();
  await runs((all) => all.length === 0);
  await hasTheWholeLog(p, planner);
});

test("the bridge outlasts the server", async (t) => {
  const { p, server } = await started(t);
  const planner = await p.connect(p.token("--consumer", "planner"));
  await p.put("specs/api.md", "one\n");
  await server.kill();
  // The bridge cannot check the token now, which must not sign the client out.
  await planner.db.disconnect();
  await planner.db.reconnect().catch(() => {});
  await sleep(1500);
  await p.serve();
  await p.put("specs/api.md", "two\n");
  await planner.start();
  await hasTheWholeLog(p, planner);
  await rows(planner, app.manifests)((all) => all.length === 1);
});

test("the bridge refuses to mix two projects", async (t) => {
  const { p, bridge } = await started(t);
  await p.put("specs/api.md", "one\n");
  await hasTheWholeLog(p, await p.connect(p.adminToken));
  bridge.child.kill("SIGTERM");
  assert.deepEqual(await bridge.ended, { code: 0, stderr: "" });
  const data = join(p.dir, "charter-jazz-data");
  assert.equal(statSync(data).mode & 0o077, 0);

  const other = new Project(t);
  await other.serve();
  await other.put("specs/api.md", "one\n");
  await fails(other.command(other.bridgeToken, "--port", "0", "--data", data), /another project/);
});

test("the command says why it stops", async (t) => {
  const { p, bridge, server } = await started(t);
  await fails(p.command(""), /CHARTER_TOKEN is not set/);
  await fails(p.command(p.adminToken), /--role reader/);
  await fails(p.command(p.bridgeToken, "--port", "many"), /is not a port/);
  await fails(p.command(p.bridgeToken, "--port", "0"), /already open/);
  await fails(p.command(p.bridgeToken, "--port", new URL(p.jazzUrl).port, "--data", "second"), /already in use/);
  p.revoke(p.bridgeToken);
  await fails(bridge, /revoked/);
  await server.kill();
  await fails(p.command(p.bridgeToken), /no reply came/);
});
