import { schema } from "./schema.ts";

const { anyOf, definePermissions, eq, isIn, session } = schema;
const { role, consumerId } = session.claims;

const anyToken = isIn(role, ["admin", "reader", "consumer"]);
const ownerOrObserver = anyOf(isIn(role, ["admin", "reader"]), { consumerId });

// What is not granted is denied, so no client can write.
export const permissions = definePermissions({
  documents: { read: anyToken },
  events: { read: anyToken },
  // A token that can act as a run must read through that run, or the read is on no manifest.
  texts: { read: eq(role, "reader") },
  runs: { read: ownerOrObserver },
  manifests: { read: ownerOrObserver },
});
