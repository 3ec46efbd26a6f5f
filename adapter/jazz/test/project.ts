import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { fileURLToPath } from "node:url";
import { type Client, connect } from "charter-jazz";
import type { QueryBuilder } from "jazz-tools";

assert.ok(
  Object.values(networkInterfaces()).every((addresses) => addresses?.every((a) => a.internal)),
  "these tests run with loopback alone; use `npm test`",
);

const bridgeCommand = fileURLToPath(new URL("../dist/main.js", import.meta.url));

/** A program that a test started. It is killed when the test ends. */
export class Program {
  readonly child: ChildProcess;
  readonly ended: Promise<{ code: number | null; stderr: string }>;
  /** The address that it prints, or "" if it ends first. */
  readonly url: Promise<string>;

  constructor(t: TestContext, cwd: string, command: string, args: string[], env: Record<string, string> = {}) {
    const child = spawn(command, args, { cwd, env: { ...process.env, ...env } });
    let stderr = "";
    child.stderr.on("data", (data: Buffer) => (stderr += data.toString()));
    this.child = child;
    this.ended = once(child, "close").then(() => ({ code: child.exitCode, stderr }));
    this.url = new Promise((resolve) => {
      createInterface(child.stdout).on("line", (line) => line.startsWith("Listening on ") && resolve(line.split(" ")[2] ?? ""));
      void this.ended.then(() => resolve(""));
    });
    t.after(() => this.kill());
  }

  async kill(): Promise<void> {
    this.child.kill("SIGKILL");
    await this.ended;
  }

  async listening(): Promise<string> {
    return (await this.url) || assert.fail((await this.ended).stderr);
  }
}

/** A project behind a real `charter serve`, with the consumers planner and coder. */
export class Project {
  readonly dir = mkdtempSync(join(tmpdir(), "project-"));
  readonly t: TestContext;
  readonly bridgeToken: string;
  readonly adminToken: string;
  charterUrl = "http://127.0.0.1:0";
  jazzUrl = "http://127.0.0.1:0";

  constructor(t: TestContext) {
    this.t = t;
    this.charter("init");
    this.charter("subscribe", "planner", "specs/");
    this.charter("subscribe", "coder", "notes/");
    this.bridgeToken = this.token("--role", "reader");
    this.adminToken = this.token("--role", "admin");
  }

  charter(...args: string[]): string {
    return execFileSync("charter", args, { cwd: this.dir, encoding: "utf8", stdio: "pipe" }).trim();
  }

  token(...flags: string[]): string {
    return this.charter("token", "create", ...flags);
  }

  revoke(secret: string): void {
    this.charter("token", "revoke", secret.split("_")[1] ?? "");
  }

  /** Starts the server, on its earlier port if it had one. So does `bridge`. */
  async serve(): Promise<Program> {
    const server = new Program(this.t, this.dir, "charter", ["serve", "--addr", new URL(this.charterUrl).host]);
    this.charterUrl = await server.listening();
    return server;
  }

  async bridge(): Promise<Program> {
    const bridge = this.command(this.bridgeToken, "--port", new URL(this.jazzUrl).port);
    this.jazzUrl = await bridge.listening();
    bridge.child.stderr?.pipe(process.stderr);
    return bridge;
  }

  command(token: string, ...args: string[]): Program {
    return new Program(this.t, this.dir, process.execPath, [bridgeCommand, "--charter", this.charterUrl, ...args], {
      CHARTER_TOKEN: token,
    });
  }

  async connect(token: string): Promise<Client> {
    const client = await connect({ charterUrl: this.charterUrl, jazzUrl: this.jazzUrl, token });
    this.t.after(() => client.close());
    return client;
  }

  /** Calls the API as the administrator. */
  async call<T>(method: string, route: string, body?: object): Promise<T> {
    const headers = { Authorization: `Bearer ${this.adminToken}`, "Content-Type": "application/json" };
    const reply = await fetch(this.charterUrl + route, { method, headers, body: JSON.stringify(body) });
    const text = await reply.text();
    assert.ok(reply.ok, text);
    return JSON.parse(text || "null") as T;
  }

  put(id: string, text: string): Promise<unknown> {
    return this.call("PUT", `/documents/${encodeURIComponent(id)}`, { text, force: true });
  }

  async seq(): Promise<number> {
    return (await this.call<{ seq: number }>("GET", "/project")).seq;
  }
}

/** Starts a project's server and its bridge. */
export async function started(t: TestContext): Promise<{ p: Project; server: Program; bridge: Program }> {
  const p = new Project(t);
  return { p, server: await p.serve(), bridge: await p.bridge() };
}

/** Subscribes once, and gives a function that waits until the latest value passes a check. */
export function live<T>(subscribe: (onUpdate: (value: T) => void) => unknown): (check: (value: T) => unknown) => Promise<T> {
  let latest: [T] | undefined;
  let changed = () => {};
  subscribe((value) => {
    latest = [value];
    changed();
  });
  return (check) =>
    new Promise((resolve, reject) => {
      const patience = setTimeout(() => reject(new Error(`never ${String(check)}, in ${JSON.stringify(latest)?.slice(0, 2000)}`)), 60_000);
      changed = () => {
        if (!latest || !check(latest[0])) return;
        clearTimeout(patience);
        resolve(latest[0]);
      };
      changed();
    });
}

export function rows<T extends { id: string }>(client: Client, query: QueryBuilder<T>) {
  return live<T[]>((onUpdate) => client.db.subscribe(query, onUpdate));
}
