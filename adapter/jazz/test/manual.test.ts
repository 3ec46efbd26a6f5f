import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Program, Project } from "./project.ts";

test("the manual's examples work, at the default addresses, beside the page", async (t) => {
  const p = new Project(t);
  p.charterUrl = "http://127.0.0.1:7420";
  await p.serve();
  await once(new Program(t, p.dir, "charter", ["ui"]).child.stdout ?? assert.fail(), "data");
  const folder = join(import.meta.dirname, "..");
  await new Program(t, p.dir, process.execPath, [join(folder, "dist/main.js")], { CHARTER_TOKEN: p.bridgeToken }).listening();
  await p.put("specs/api.md", "one\n");

  // The spec changes while the model writes its first reply.
  const model = `
    import { execFileSync } from "node:child_process";
    async function model(context) {
      if (context.includes("walrus")) return "A plan for a walrus.";
      execFileSync("charter", ["put", "specs/api.md", "--base", "1"], { input: "walrus" });
      return "An old plan.";
    }`;
  const manual = readFileSync(join(folder, "../../docs/jazz.md"), "utf8");
  const [example = "", ...queries] = Array.from(manual.matchAll(/```ts\n(.*?)```/gs), (block) => block[1]);
  const beforeClosing = `
    import { app } from "charter-jazz";
    const { promise: caughtUp, resolve } = Promise.withResolvers();
    const handled = 1, handle = (events) => events[0]?.seq === 2 && resolve();
    ${queries.join("")}
    await caughtUp;`;
  writeFileSync(join(p.dir, "runner.mts"), example.replace("await client.close()", beforeClosing + "$&") + model);
  mkdirSync(join(p.dir, "node_modules"));
  symlinkSync(folder, join(p.dir, "node_modules/charter-jazz")); // As npm installs a folder.
  const runner = new Program(t, p.dir, process.execPath, ["runner.mts"], { CHARTER_TOKEN: p.token("--consumer", "planner") });
  assert.deepEqual(await runner.ended, { code: 0, stderr: "" });
  assert.equal(p.charter("get", "plan.md"), "A plan for a walrus.");
});
