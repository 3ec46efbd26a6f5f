import { schema as s } from "jazz-tools";

// No table uses history("latest"), which refuses a value over 64 KiB.
export const schema = s.defineSchema(
  {
    documents: s.table(
      { documentId: s.string(), version: s.int(), deleted: s.boolean(), kind: s.string(), supersededBy: s.array(s.string()) },
      {},
    ),
    // Apart from the documents, because Jazz grants whole rows.
    texts: s.table({ documentId: s.string(), version: s.int(), text: s.string().optional() }, {}).indexOnly(["documentId"]),
    // A float holds any seq exactly, where an int has 32 bits.
    events: s
      .table({ seq: s.float(), type: s.string(), documentId: s.string(), event: s.json() }, {})
      .indexOnly(["seq", "type", "documentId"]),
    runs: s
      .table(
        {
          requestId: s.string(),
          consumerId: s.string(),
          phase: s.string(),
          steps: s.int(),
          freshness: s.json().optional(),
          refusal: s.json().optional(),
        },
        {},
      )
      .indexOnly(["requestId", "consumerId", "phase"]),
    manifests: s
      .table({ requestId: s.string(), consumerId: s.string(), step: s.int(), manifest: s.json() }, {})
      .indexOnly(["requestId", "consumerId", "step"]),
  },
  { claims: s.claims<{ role: string; consumerId: string }>() },
);
