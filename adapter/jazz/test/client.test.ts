import assert from "node:assert/strict";
import { test } from "node:test";
import { app, connect, type Manifest, RefusalError, type RunStatus } from "charter-jazz";
import { live, rows, started } from "./project.ts";

test("a client sees a change live, is refused, catches up and is accepted", async (t) => {
  const { p } = await started(t);
  await p.put("specs/api.md", "Clients send a key.\n");
  const planner = await p.connect(p.token("--consumer", "planner"));
  const documents = rows(planner, app.documents.where({ documentId: "specs/api.md" }));
  const run = await planner.start({ write: ["plan.md"] });
  assert.match(run.packet, /send a key/);
  const status = live<RunStatus>((onUpdate) => run.watch(onUpdate));
  await status((s) => s.freshness?.status === "fresh");

  await p.put("specs/api.md", "Clients send a token.\n");
  await documents(([d]) => d?.version === 2);
  const { freshness } = await status((s) => s.freshness?.status === "refresh-required");
  assert.equal(freshness?.changedRelevantDocuments[0]?.documentId, "specs/api.md");

  await assert.rejects(run.submit({ writes: [{ target: "plan.md", text: "Hand out keys.\n" }], done: true }), (error) => {
    return error instanceof RefusalError && error.freshness.remedy === "refresh";
  });
  await status((s) => s.refusal?.status === "refresh-required");

  assert.match((await run.refresh())?.packet ?? "", /send a token/);
  assert.equal(await run.refresh(), undefined);
  await status((s) => s.freshness?.status === "fresh" && s.steps === 2);

  const verdict = await run.submit({ writes: [{ target: "plan.md", text: "Hand out tokens.\n" }], done: true });
  assert.deepEqual([verdict.status, verdict.written], ["fresh", { "plan.md": 1 }]);
  const ended = await status((s) => s.phase === "completed");
  assert.deepEqual([ended.freshness, ended.refusal], [null, null]);
  const mirrored = await planner.db.all(app.manifests.orderBy("step"));
  const recorded = await p.call<{ items: Manifest[] }>("GET", `/runs/${run.id}/manifests`);
  assert.deepEqual(
    mirrored.map((m) => m.manifest),
    recorded.items,
  );
});

test("a pulled text is on a manifest, and is checked", async (t) => {
  const { p } = await started(t);
  await p.put("specs/api.md", "one\n");
  const coder = await p.connect(p.token("--consumer", "coder"));
  const run = await coder.start();
  assert.equal((await run.pull("specs/api.md")).text, "one\n");
  await rows(coder, app.manifests.where({ step: 2 }))(([m]) => m && (m.manifest as Manifest).documentVersions["specs/api.md"] === 1);
  await p.put("specs/api.md", "two\n");
  await assert.rejects(run.submit({ done: true }), RefusalError);
  await assert.rejects(run.pull("nothing.md"), { name: "CharterError", code: "not-found" });
  await run.cancel();
  await live<RunStatus>((onUpdate) => run.watch(onUpdate))((s) => s.phase === "cancelled");
});

test("a refused edit is rebased", async (t) => {
  const { p } = await started(t);
  await p.put("specs/api.md", "a\n\nb\n\nc\n");
  const run = await (await p.connect(p.token("--consumer", "planner"))).start({ claim: ["src/"] });
  await p.put("specs/api.md", "a\n\nb\n\nC\n");
  await assert.rejects(run.submit({ writes: [{ target: "specs/api.md", text: "A\n\nb\n\nc\n" }] }), RefusalError);
  await run.renew();
  assert.match((await run.rebase()).packet, /A\n\nb\n\nC\n/);
  const verdict = await run.submit({ writes: [{ target: "specs/api.md", text: "A\n\nb\n\nC\n", base: 2 }] });
  assert.equal(verdict.status, "fresh");
});

test("a packet reaches the runner though its acknowledgement is lost", async (t) => {
  const { p } = await started(t);
  await p.put("specs/api.md", "one\n");
  const run = await (await p.connect(p.token("--consumer", "planner"))).start();
  await p.put("specs/api.md", "two\n");
  const send = fetch;
  const lossy = t.mock.method(globalThis, "fetch", (url: string, init: RequestInit) => {
    return url.endsWith("/acknowledge") ? Promise.reject(new Error("lost")) : send(url, init);
  });
  assert.match((await run.refresh())?.packet ?? "", /two/);
  lossy.mock.restore();
  assert.equal((await run.submit({ done: true })).status, "fresh");
});

test("a client is told what is wrong with its options", async (t) => {
  const { p } = await started(t);
  const good = { charterUrl: p.charterUrl, jazzUrl: p.jazzUrl, token: p.adminToken };
  await assert.rejects(connect({ ...good, jazzUrl: "" }), /is not an address/);
  await assert.rejects(connect({ ...good, jazzUrl: p.charterUrl }), /this project's bridge/);
  await assert.rejects(connect({ ...good, charterUrl: p.jazzUrl }), /charter serve/);
  await assert.rejects(connect({ ...good, token: "one\ntwo" }), /empty or malformed/);
  await assert.rejects(connect({ ...good, token: p.adminToken + "0" }), { code: "unauthenticated" });
});
