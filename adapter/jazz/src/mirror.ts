import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Db, TransactionScope } from "jazz-tools";
import { type Api, hasCode, path } from "./api.ts";
import type { Board, Event, Excerpt, Freshness, Manifest, OpenRun, RunState, Version } from "./records.ts";
import { app } from "./tables.ts";

/** The mirror holds a log that the server does not have. */
export class WrongProjectError extends Error {}

/**
 * Copies a project into Jazz. Each row's id follows from its key in Charter, so any step can be repeated. An event is
 * written only after all that it changed, so the last one in the mirror says where to resume.
 */
export class Mirror {
  readonly #api: Api;
  readonly #db: Db;
  #lastRunWrite: Promise<unknown> = Promise.resolve();

  constructor(api: Api, db: Db) {
    this.#api = api;
    this.#db = db;
  }

  /** Gives the last mirrored seq, once it has checked that the server has the same event there. */
  async position(): Promise<number> {
    const last = await this.#db.one(app.events.orderBy("seq", "desc"));
    if (!last) return 0;
    const { items } = await this.#api.get<{ items: Event[] }>(path`/events?after=${last.seq - 1}&limit=1`);
    if (items[0]?.createdAt !== (last.event as Event).createdAt) {
      throw new WrongProjectError(
        `the mirror's event ${last.seq} is from another project, or was lost in a restore; give the bridge an empty data folder`,
      );
    }
    return last.seq;
  }

  /** Mirrors the events, the documents and the runs that have ended, until the stream ends. */
  async followLog(): Promise<void> {
    for await (const events of this.#api.follow(await this.position())) {
      for (const id of distinct(events.map((e) => e.documentId))) await this.#copyDocument(id);
      for (const id of distinct(events.map((e) => e.requestId))) await this.#copyRunIfEnded(id);
      await this.#write((tx) => {
        for (const event of events) {
          tx.upsert(app.events, rowId("event", event.seq), { seq: event.seq, type: event.type, documentId: event.documentId, event });
        }
      });
    }
  }

  /** Mirrors the open runs, whose deliveries and verdicts make no event, until a request fails. */
  async followBoard(): Promise<void> {
    for (let stamp = ""; ;) {
      const board = await this.#api.get<Board>(path`/board?unless=${stamp}`);
      if (board.stamp === stamp) continue;
      await this.position(); // Another project may have taken the address.
      for (const open of board.runs) await this.#copyRun(open.run, open);
      stamp = board.stamp;
    }
  }

  async #copyDocument(documentId: string): Promise<void> {
    // An event can also name a path that never was a document.
    const history = await unlessGone(this.#api.get<{ items: Version[] }>(path`/history/${documentId}?limit=1`));
    if (!history?.items[0]) return;
    const { version, deleted = false, kind = "" } = history.items[0];
    const excerpt = deleted ? undefined : await unlessGone(this.#api.get<Excerpt>(path`/documents/${documentId}?version=${version}`));
    await this.#write((tx) => {
      tx.upsert(app.documents, rowId("document", documentId), {
        documentId,
        version,
        deleted,
        kind,
        supersededBy: excerpt?.supersededBy ?? [],
      });
      tx.upsert(app.texts, rowId("text", documentId), { documentId, version, text: excerpt?.text ?? null });
    });
  }

  async #copyRunIfEnded(requestId: string): Promise<void> {
    const run = await unlessGone(this.#api.get<RunState>(path`/runs/${requestId}`));
    if (run && run.phase !== "open") return this.#copyRun(run);
    // It was pruned while the bridge was away, and must not stay open for ever.
    const row = !run && (await this.#db.one(app.runs.where({ requestId, phase: "open" })));
    if (row) await this.#write((tx) => tx.delete(app.runs, row.id));
  }

  /** The log and the board take turns here, so that a late board cannot reopen a run. */
  #copyRun(run: RunState, open?: OpenRun): Promise<void> {
    const done = this.#lastRunWrite.then(() => this.#writeRun(run, open));
    this.#lastRunWrite = done.catch(() => {});
    return done;
  }

  async #writeRun({ requestId, consumerId, phase }: RunState, open?: OpenRun): Promise<void> {
    const id = rowId("run", requestId);
    const old = await this.#db.one(app.runs.where({ id }));
    if (old && old.phase !== "open") return;
    const known = old?.steps ?? 0;
    const manifests = open && open.steps <= known ? [] : await this.#api.list<Manifest>(path`/runs/${requestId}/manifests`, known);
    const steps = manifests.at(-1)?.step ?? known;
    const row = { requestId, consumerId, phase, steps, freshness: withoutText(open?.freshness), refusal: withoutText(open?.refusal) };
    if (isDeepStrictEqual({ ...old }, { id, ...row })) return;
    await this.#write((tx) => {
      for (const manifest of manifests) {
        tx.upsert(app.manifests, rowId("manifest", manifest.id), { requestId, consumerId, step: manifest.step, manifest });
      }
      tx.upsert(app.runs, id, row);
    });
  }

  async #write(fill: (tx: TransactionScope<"mergeable">) => void): Promise<void> {
    await (await this.#db.transaction(fill)).wait({ tier: "global" });
  }
}

/** A diff is text, which a run must get by a packet. The fields are named so that no later one leaks. */
function withoutText(verdict?: Freshness): Freshness | null {
  if (!verdict) return null;
  const { status, currentDocumentVersions, findings, remedy = "", next = "" } = verdict;
  const changedRelevantDocuments = verdict.changedRelevantDocuments.map(
    ({ documentId, type, oldVersion, newVersion, assumption, spans = [] }) => {
      return { documentId, type, oldVersion, newVersion, assumption, spans };
    },
  );
  return { status, currentDocumentVersions, changedRelevantDocuments, findings, remedy, next };
}

function unlessGone<T>(reply: Promise<T>): Promise<T | undefined> {
  return reply.catch((error: unknown) => {
    if (hasCode(error, "not-found")) return undefined;
    throw error;
  });
}

function distinct(ids: (string | undefined)[]): Set<string> {
  return new Set(ids.flatMap((id) => (id ? [id] : [])));
}

/** Jazz takes only UUIDs. This is one of version 8, which leaves the bits to its maker. */
function rowId(kind: string, key: string | number): string {
  const hex = createHash("sha256").update(`${kind} ${key}`).digest("hex");
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}
