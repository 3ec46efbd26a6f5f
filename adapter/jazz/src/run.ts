import type { Db } from "jazz-tools";
import { type Api, path } from "./api.ts";
import type { Delivery, Excerpt, Freshness, Manifest, Phase, Proposal } from "./records.ts";
import { app } from "./tables.ts";

/** Where a run stands, as the mirror has it. Its verdicts have no diffs. */
export type RunStatus = {
  phase: Phase;
  /** How many manifests it has. */
  steps: number;
  /** The verdict that a check would give. A run that has ended has none. */
  freshness: Freshness | null;
  /** The verdict on its last proposal, if that was refused. */
  refusal: Freshness | null;
};

/** One run. It hears of changes from Jazz, and does all else through Charter. Whatever it returns counts as seen. */
export class Run {
  readonly id: string;
  /** Its first packet, and that packet's manifest. */
  readonly packet: string;
  readonly manifest: Manifest;
  readonly #api: Api;
  readonly #db: Db;
  readonly #unacknowledged = new Set<string>();

  private constructor(api: Api, db: Db, first: Delivery) {
    this.id = first.requestId;
    this.packet = first.packet;
    this.manifest = first.manifest;
    this.#api = api;
    this.#db = db;
  }

  /** @internal */
  static async of(api: Api, db: Db, first: Delivery): Promise<Run> {
    const run = new Run(api, db, first);
    await run.#receive(first);
    return run;
  }

  /** Tells where the run stands, now and at each change, until the returned function is called. */
  watch(onUpdate: (status: RunStatus) => void, onError?: (error: Error) => void): () => void {
    return this.#db.subscribe(app.runs.where({ requestId: this.id }), { onUpdate: ([row]) => row && onUpdate(row as RunStatus), onError });
  }

  /** Reads a document, or a span as in `api.md#Auth`. The run then relies on it. */
  async pull(target: string): Promise<Excerpt & { manifest: Manifest }> {
    return this.#receive(await this.#post<Excerpt & { manifest: Manifest }>("pull", { target }));
  }

  /** Gives a packet of what has changed, or nothing. What did not fit comes with the next call. */
  async refresh(options?: { full?: boolean; budget?: number }): Promise<Delivery | undefined> {
    const reply = await this.#post<Delivery | { manifest?: undefined }>("refresh", options);
    return reply.manifest && this.#receive(reply);
  }

  /** Gives the last refused proposal, merged onto the current text. */
  async rebase(): Promise<Delivery> {
    return this.#receive(await this.#post<Delivery>("rebase"));
  }

  /** Checks a proposal and applies it, or throws a RefusalError. */
  submit(proposal: Proposal): Promise<Freshness> {
    return this.#post("submit", proposal);
  }

  /** Extends the lease of the run's claims. Watching does not. */
  renew(): Promise<void> {
    return this.#post("renew");
  }

  /** Ends the run and its claims. */
  cancel(): Promise<void> {
    return this.#api.post(path`/runs/${this.id}/cancel`);
  }

  async #post<T>(step: string, body?: object): Promise<T> {
    await this.#acknowledge();
    return this.#api.post(path`/runs/${this.id}/${step}`, body);
  }

  /** An acknowledgement that fails may still have landed, so the runner gets the packet, and the next call tries again. */
  async #receive<T extends { manifest: Manifest }>(reply: T): Promise<T> {
    this.#unacknowledged.add(reply.manifest.packetId);
    await this.#acknowledge().catch(() => {});
    return reply;
  }

  async #acknowledge(): Promise<void> {
    for (const packetId of this.#unacknowledged) {
      await this.#api.post(path`/runs/${this.id}/acknowledge`, { packetId });
      this.#unacknowledged.delete(packetId);
    }
  }
}
