import type { Db } from "jazz-tools";
import { createJazzClient } from "jazz-tools/backend";
import { Api, httpUrl } from "./api.ts";
import type { Delivery, Request } from "./records.ts";
import { Run } from "./run.ts";
import { app, permissions } from "./tables.ts";

export { CharterError, RefusalError } from "./api.ts";
export type { Change, Delivery, Event, Excerpt, Finding, Freshness, Manifest, Phase, Proposal, Request, Status } from "./records.ts";
export type { Run, RunStatus } from "./run.ts";
export { app };

export interface ClientOptions {
  /** Where `charter serve` listens. */
  charterUrl: string;
  /** The address that the bridge printed. */
  jazzUrl: string;
  /** The secret of a Charter token, which serves for both. */
  token: string;
}

export interface Client {
  /** The mirror, for live queries on the tables of `app`. It takes no writes. */
  readonly db: Db;
  /** Starts a run. Its first packet counts as seen. */
  start(request?: Request): Promise<Run>;
  /** Leaves Jazz. The runs stay open. */
  close(): Promise<void>;
}

/** Connects to a project and to its mirror. */
export async function connect({ charterUrl, jazzUrl, token }: ClientOptions): Promise<Client> {
  const api = new Api(charterUrl, token);
  const serverUrl = httpUrl(jazzUrl);
  await api.get("/token"); // Charter's word on a bad token is clearer than Jazz's.
  const session = await createJazzClient({ app, permissions, serverUrl, credential: token, driver: { type: "memory" } }).catch(
    (cause: unknown) => {
      throw new Error(`Jazz at ${serverUrl} did not let the client in; check that this project's bridge listens there`, { cause });
    },
  );
  const { db } = session;
  return {
    db,
    start: async (request) => Run.of(api, db, await api.post<Delivery>("/runs", request)),
    close: () => session.close({ timeoutMs: 0 }),
  };
}
