import { once } from "node:events";
import { mkdir } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createJazz, sqlite } from "jazz-tools/backend";
import { Api, hasCode } from "./api.ts";
import { Gate } from "./gate.ts";
import { Mirror, WrongProjectError } from "./mirror.ts";
import type { Token } from "./records.ts";
import { app, permissions } from "./tables.ts";

export interface BridgeOptions {
  /** Where `charter serve` listens. */
  charterUrl: string;
  /** The secret of a reader's token. */
  token: string;
  /** The folder that Jazz keeps the mirror in. */
  data: string;
  /** The port on loopback, or 0 for any that is free. */
  port: number;
  /** Stops the bridge. */
  signal: AbortSignal;
  /** Gets the address for clients, once they can connect. */
  onListening: (jazzUrl: string) => void;
  /** Gets each failure that the bridge will try to get past. */
  onRetry: (error: unknown) => void;
}

const retryMs = 1000;
const recheckMs = 2000;

/**
 * Serves Jazz, and keeps a project mirrored in it until the signal stops it. It outlasts Charter's outages, and rejects
 * only if it cannot start, its token is revoked, or the server turns out to have another project.
 */
export async function runBridge(options: BridgeOptions): Promise<void> {
  const failed = new AbortController();
  const signal = AbortSignal.any([failed.signal, options.signal]);
  const api = new Api(options.charterUrl, options.token, signal);
  const { role } = await api.get<Token>("/token");
  if (role !== "reader") {
    throw new Error(`the bridge's token has the role ${role}; make it one with \`charter token create --role reader\``);
  }

  await mkdir(options.data, { recursive: true, mode: 0o700 }); // It holds every document's text.
  const gate = new Gate(options.charterUrl, signal);
  // Jazz's inspector disregards the permissions, and by default lets in local callers during development.
  const jazz = createJazz({
    app,
    permissions,
    store: sqlite({ path: options.data }),
    authenticate: gate.authenticate,
    inspect: () => null,
  });
  const server = createServer((request, response) => jazz.nodeHandler(request, response));

  async function repeat(pauseMs: number, step: () => Promise<void>): Promise<void> {
    while (!signal.aborted) {
      await step().catch((error: unknown) => {
        if (hasCode(error, "unauthenticated") || error instanceof WrongProjectError) failed.abort(error);
        if (!signal.aborted) options.onRetry(error);
      });
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  }

  try {
    const mirror = new Mirror(api, (await jazz.ready()).db);
    await mirror.position();
    await jazz.attach(server);
    await once(server.listen(options.port, "127.0.0.1"), "listening");
    options.onListening(`http://127.0.0.1:${(server.address() as AddressInfo).port}${jazz.basePath}`);
    await Promise.all([
      repeat(retryMs, () => mirror.followLog()),
      repeat(retryMs, () => mirror.followBoard()),
      repeat(recheckMs, () => gate.recheck((tokenId) => jazz.revokeUser(tokenId))),
    ]);
    failed.signal.throwIfAborted();
  } finally {
    server.close();
    await jazz.close();
    server.closeAllConnections();
  }
}
