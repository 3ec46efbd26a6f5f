export { app } from "./tables/jazz.generated.ts";
export { default as permissions } from "./tables/jazz.permissions.json" with { type: "json" };
