import assert from "node:assert/strict";
import { test } from "node:test";
import { app, type Client } from "charter-jazz";
import { createJazzClient } from "jazz-tools/backend";
import permissions from "../src/tables/jazz.permissions.json" with { type: "json" };
import { live, rows, started } from "./project.ts";

async function everything({ db }: Client) {
  return {
    documents: await db.all(app.documents),
    texts: await db.all(app.texts),
    events: await db.all(app.events),
    runs: await db.all(app.runs),
    manifests: await db.all(app.manifests),
  };
}

test("a consumer sees no other's manifests, and no text that it did not pull", async (t) => {
  const { p } = await started(t);
  await p.put("specs/api.md", "A walrus.\n");
  const planner = await p.connect(p.token("--consumer", "planner"));
  const coder = await p.connect(p.token("--consumer", "coder"));
  const reader = await p.connect(p.token("--role", "reader"));
  const admin = await p.connect(p.adminToken);
  const planning = await planner.start();
  const coding = await coder.start();
  await p.put("specs/api.md", "A narwhal.\n");
  await assert.rejects(planning.submit({ writes: [{ target: "plan.md", text: "A walrus.\n" }] }), { code: "refused" });
  await rows(reader, app.runs)((all) => all.length === 2 && all.some((r) => r.refusal));
  await rows(reader, app.texts)(([row]) => row?.text === "A narwhal.\n");

  for (const [client, runs] of [
    [planner, [planning]],
    [coder, [coding]],
    [admin, [planning, coding]],
  ] as const) {
    const seen = await everything(client);
    const ids = runs.map((run) => run.id).sort();
    assert.deepEqual(seen.runs.map((r) => r.requestId).sort(), ids);
    assert.deepEqual(seen.manifests.map((m) => m.requestId).sort(), ids);
    assert.equal(seen.documents[0]?.version, 2);
    assert.deepEqual(seen.texts, []);
    assert.doesNotMatch(JSON.stringify(seen), /walrus|narwhal/);
  }
  assert.equal((await everything(reader)).manifests.length, 2);
});

test("nobody writes through Jazz", async (t) => {
  const { p } = await started(t);
  await p.put("specs/api.md", "one\n");
  const reader = await p.connect(p.token("--role", "reader"));
  const planner = await p.connect(p.token("--consumer", "planner"));
  await planner.start();
  await rows(reader, app.runs)((all) => all.length);
  await rows(reader, app.events)((all) => all.length);
  const before = await everything(reader);

  for (const { db } of [reader, planner, await p.connect(p.adminToken)]) {
    const [document] = await db.all(app.documents);
    const [run] = await db.all(app.runs);
    assert.ok(document && run);
    for (const write of [
      () => db.insert(app.texts, { documentId: "new.md", version: 1, text: "new" }),
      () => db.insert(app.events, { seq: 99, type: "ci.failed", documentId: "", event: {} }),
      () => db.insert(app.manifests, { requestId: run.requestId, consumerId: "planner", step: 2, manifest: {} }),
      () => db.update(app.runs, run.id, { phase: "completed" }),
      () => db.delete(app.documents, document.id),
    ]) {
      await assert.rejects(async () => write().wait({ tier: "global" }), /permission|denied/i);
    }
  }
  assert.deepEqual(await everything(reader), before);
});

test("a revoked token is shut out", async (t) => {
  const { p } = await started(t);
  await p.put("specs/api.md", "one\n");
  const secret = p.token("--role", "reader");
  const revoked = await p.connect(secret);
  const other = await p.connect(p.token("--role", "reader"));
  const failure = Promise.withResolvers<Error>();
  const texts = live<{ text: string | null }[]>((onUpdate) => revoked.db.subscribe(app.texts, { onUpdate, onError: failure.resolve }));
  await texts((all) => all.length);

  p.revoke(secret);
  assert.match((await failure.promise).message, /revoked/);
  await p.put("specs/api.md", "two\n");
  await rows(other, app.texts)(([row]) => row?.version === 2);
  assert.equal((await texts(() => true))[0]?.text, "one\n");

  // Jazz's own client asks Charter nothing, so here the bridge alone decides.
  const config = { app, permissions, serverUrl: p.jazzUrl, driver: { type: "memory" } } as const;
  await (await createJazzClient({ ...config, credential: p.adminToken })).close();
  await assert.rejects(createJazzClient({ ...config, credential: secret }), /credential/);
  await assert.rejects(createJazzClient({ ...config, credential: "unknown" }), /credential/);
});
