import { createParser } from "eventsource-parser";
import type { Event, Freshness } from "./records.ts";

/** The most events that the mirror takes in one transaction. */
const batchEvents = 256;

/** An error that Charter answered with. Its code is one of the HTTP API's. */
export class CharterError extends Error {
  override name = "CharterError";
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** A verdict that is no acceptance. Nothing was written. */
export class RefusalError extends CharterError {
  override name = "RefusalError";
  readonly freshness: Freshness;

  constructor(message: string, freshness: Freshness) {
    super("refused", message);
    this.freshness = freshness;
  }
}

export function hasCode(error: unknown, code: string): error is CharterError {
  return error instanceof CharterError && error.code === code;
}

/** Makes a path, and percent-encodes the values in it. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Charter's HTTP API, as one token sees it. */
export class Api {
  readonly #url: string;
  readonly #token: string;
  readonly #signal?: AbortSignal;

  constructor(url: string, token: string, signal?: AbortSignal) {
    // Otherwise fetch would refuse the header, with the secret in its error.
    if (!/^[!-~]+$/.test(token)) {
      throw new CharterError("unauthenticated", "the token is empty or malformed; give the secret that `charter token create` printed");
    }
    this.#url = httpUrl(url);
    this.#token = token;
    this.#signal = signal;
  }

  async get<T>(route: string): Promise<T> {
    return (await (await this.#send("GET", route)).json()) as T;
  }

  async post<T = void>(route: string, body: object = {}): Promise<T> {
    const reply = await this.#send("POST", route, JSON.stringify(body));
    return (reply.status === 204 ? undefined : await reply.json()) as T;
  }

  /** Gives the items of a list that follow a key, through all its pages. */
  async list<T>(route: string, after: string | number): Promise<T[]> {
    const page = await this.get<{ items: T[]; next?: string }>(route + path`?after=${after}`);
    return page.next ? page.items.concat(await this.list(route, page.next)) : page.items;
  }

  /** Gives the events after a seq, as many at a time as have arrived, until the stream ends. */
  async *follow(after: number): AsyncGenerator<Event[]> {
    const events: Event[] = [];
    const parser = createParser({ onEvent: ({ data }) => events.push(JSON.parse(data) as Event) });
    const { body } = await this.#send("GET", path`/events/stream?after=${after}`);
    try {
      for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
        parser.feed(text);
        while (events.length > 0) yield events.splice(0, batchEvents);
      }
    } catch (cause) {
      throw new Error(`the event stream of ${this.#url} broke off`, { cause });
    }
  }

  async #send(method: string, route: string, body?: string): Promise<Response> {
    const headers = { Authorization: `Bearer ${this.#token}`, "Content-Type": "application/json" };
    const reply = await fetch(this.#url + route, { method, headers, body, signal: this.#signal }).catch((cause: unknown) => {
      throw new Error(`no reply came from ${this.#url}; check that \`charter serve\` listens there`, { cause });
    });
    if (reply.ok) return reply;
    if (reply.headers.get("Content-Type") !== "application/problem+json") {
      await reply.body?.cancel();
      throw new Error(`${this.#url} answered ${reply.status}, and not as Charter does; check that \`charter serve\` listens there`);
    }
    const { code, detail, freshness } = (await reply.json()) as { code: string; detail: string; freshness?: Freshness };
    throw freshness ? new RefusalError(detail, freshness) : new CharterError(code, detail);
  }
}

/** Checks an address, so that a missing one can never leave Jazz to choose its own. */
export function httpUrl(url: string): string {
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? "")) {
    throw new TypeError(`${JSON.stringify(url)} is not an address; give one such as http://127.0.0.1:7420`);
  }
  return url.replace(/\/+$/, "");
}
