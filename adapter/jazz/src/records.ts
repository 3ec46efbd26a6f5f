// The records of the HTTP API, with the fields that a runner uses. /openapi.json describes them all.

export type Token = { id: string; role: "admin" | "reader" | "consumer"; consumerId?: string };

export type Status = "fresh" | "stale" | "refresh-required" | "rebase-required" | "conflict" | "rejected";

export type Phase = "open" | "completed" | "cancelled" | "failed";

export type Event = {
  seq: number;
  type: string;
  documentId: string;
  oldVersion: number;
  newVersion: number;
  createdAt: string;
  actor?: string;
  requestId?: string;
  summary?: string;
};

/** The receipt for one delivery. */
export type Manifest = {
  id: string;
  requestId: string;
  consumerId: string;
  packetId: string;
  step: number;
  documentVersions: Record<string, number>;
};

/** The difference between a document now and what a run knows of it. */
export type Change = {
  documentId: string;
  type: string;
  oldVersion: number;
  newVersion: number;
  assumption: boolean;
  spans?: string[];
  diff?: string;
};

export type Finding = { status: Status; message: string; code?: string; documentId?: string; remedy?: string };

/** A verdict with its grounds. */
export type Freshness = {
  status: Status;
  currentDocumentVersions: Record<string, number>;
  changedRelevantDocuments: Change[];
  findings: Finding[];
  written?: Record<string, number>;
  remedy?: string;
  next?: string;
};

export type RunState = { requestId: string; consumerId: string; phase: Phase };

export type OpenRun = { run: RunState; steps: number; freshness: Freshness; refusal?: Freshness };

export type Board = { stamp: string; runs: OpenRun[] };

export type Version = { version: number; deleted?: boolean; kind?: string };

export type Excerpt = { documentId: string; version: number; text: string; spans?: string[]; supersededBy?: string[] };

/** A packet for the model. */
export type Delivery = { requestId: string; packet: string; manifest: Manifest };

/** What a run is for. The scopes are as in the manual's page on concepts. */
export type Request = {
  /** Needed only with an administrator's token. */
  consumer?: string;
  workItem?: string;
  attach?: string[];
  read?: string[];
  write?: string[];
  claim?: string[];
  /** How long claims last without a call, as in "30m". */
  lease?: string;
  budget?: number;
  instructions?: string;
};

export type Proposal = {
  writes?: { target: string; text?: string; delete?: boolean; base?: number }[];
  touched?: string[];
  done?: boolean;
  summary?: string;
  /** The manifest that the proposal was made under. Later packets count as unseen. */
  manifestId?: string;
  /** Makes it safe to submit again if no reply comes. */
  key?: string;
};
