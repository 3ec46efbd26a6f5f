import type { CreateJazzOptions } from "jazz-tools/backend";
import { Api, hasCode } from "./api.ts";
import type { Token } from "./records.ts";

/** Jazz has a client prove its token again within this time, so the gate can then forget one that has left. */
const sessionSeconds = 600;

/** Lets into Jazz whoever has a live Charter token, and for only so long. */
export class Gate {
  readonly #charterUrl: string;
  readonly #signal: AbortSignal;
  /** By the token's id. The secrets are kept only here, in memory. */
  readonly #admitted = new Map<string, { secret: string; expiresAt: number }>();

  constructor(charterUrl: string, signal: AbortSignal) {
    this.#charterUrl = charterUrl;
    this.#signal = signal;
  }

  readonly authenticate: CreateJazzOptions["authenticate"] = async (request) => {
    const secret = /^Bearer (.+)/i.exec(request.headers.get("Authorization") ?? "")?.[1] ?? "";
    const token = await this.#tokenOf(secret);
    if (!token) return null;
    const expiresAt = Math.floor(Date.now() / 1000) + sessionSeconds;
    this.#admitted.set(token.id, { secret, expiresAt });
    return { userId: token.id, claims: { role: token.role, consumerId: token.consumerId ?? "" }, expiresAt };
  };

  /** Asks Charter about each admitted token again, and shuts out those that were revoked. */
  async recheck(shutOut: (tokenId: string) => Promise<unknown>): Promise<void> {
    for (const [id, { secret, expiresAt }] of this.#admitted) {
      if (expiresAt < Date.now() / 1000) {
        this.#admitted.delete(id);
      } else if (!(await this.#tokenOf(secret))) {
        await shutOut(id);
        this.#admitted.delete(id);
      }
    }
  }

  /** It throws if Charter cannot say, so that an outage signs nobody out and lets nobody in. */
  async #tokenOf(secret: string): Promise<Token | undefined> {
    try {
      return await new Api(this.#charterUrl, secret, this.#signal).get<Token>("/token");
    } catch (error) {
      if (hasCode(error, "unauthenticated")) return undefined;
      throw error;
    }
  }
}
