#!/usr/bin/env node
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { runBridge } from "./bridge.ts";

const usage = `Usage: CHARTER_TOKEN=SECRET charter-jazz [options]

Serves Jazz on loopback, and mirrors a Charter project into it. The token is a reader's.

  --charter URL   where \`charter serve\` listens (http://127.0.0.1:7420)
  --port PORT     the port for clients; 0 takes any that is free (7422)
  --data FOLDER   where the mirror is kept (charter-jazz-data)`;

function report(error: unknown): void {
  console.error(`charter-jazz: ${error instanceof Error ? error.message : String(error)}`);
}

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      charter: { type: "string", default: "http://127.0.0.1:7420" },
      port: { type: "string", default: "7422" },
      data: { type: "string", default: "charter-jazz-data" },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) return console.log(usage);
  const token = process.env.CHARTER_TOKEN;
  if (!token) throw new Error("CHARTER_TOKEN is not set; set it to what `charter token create --role reader` prints");
  if (!/^\d+$/.test(values.port) || Number(values.port) > 65535) {
    throw new Error(`${JSON.stringify(values.port)} is not a port; give a number from 0 to 65535`);
  }

  // Jazz checks the tables against the schema that it finds here, or else against any in the working folder.
  process.env.JAZZ_APP_DIR = fileURLToPath(new URL("tables", import.meta.url));
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => stop.abort());
  await runBridge({
    charterUrl: values.charter,
    token,
    data: values.data,
    port: Number(values.port),
    signal: stop.signal,
    onListening: (url) => console.log(`Listening on ${url}`),
    onRetry: report,
  });
}

await main().catch((error: unknown) => {
  report(error);
  process.exitCode = 1;
});
