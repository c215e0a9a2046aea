// Starting floods, and the table of their results.

import { clearResults, onSubmit } from "./forms.js";
import { post } from "./server.js";
import { BLANK, byId, percent, setText, show, whole } from "./text.js";

// Floods are told apart by their start, since the numbers begin again with a new database.
const seen = new Map();

onSubmit("flood", async ({ keys, seconds }, button) => {
  await post("demo/floods", { guarded: button.value === "on", keys: Number(keys), seconds: Number(seconds) });
});

export function showFloods(floods) {
  // An application that restarts on a new database knows nothing of the flood that it ran before.
  const lost = [...seen.values()]
    .map(({ flood }) => flood)
    .filter((flood) => flood.stage === "RUNNING" && !floods.some(({ startedAt }) => startedAt === flood.startedAt))
    .map((flood) => ({ ...flood, stage: "INTERRUPTED" }));
  [...lost, ...floods].forEach(showFlood);
  const running = floods.at(-1)?.stage === "RUNNING";
  byId("flood").querySelectorAll("button").forEach((button) => (button.disabled = running));
}

/** While the application does not answer, nobody knows whether a flood still runs. */
export function showFloodsUnknown() {
  for (const { flood, row } of seen.values()) {
    if (flood.stage === "RUNNING") {
      setText(row.lastElementChild, "unknown");
    }
  }
}

function showFlood(flood) {
  const earlier = seen.get(flood.startedAt);
  const row = earlier?.row ?? byId("floods").insertRow(0);
  seen.set(flood.startedAt, { flood, row });

  const guard = flood.guarded ? (flood.careful ? "careful" : "on") : "off";
  const share = flood.lookups ? percent(flood.queries / flood.lookups) : BLANK;
  const counts = [flood.lookups, flood.queries - flood.guardStatements, flood.guardStatements].map(whole);
  const cells = [guard, ...counts, share, result(flood)];
  cells.forEach((text, column) => setText(row.cells[column] ?? row.insertCell(), text));
  if (earlier?.flood.stage !== flood.stage) {
    row.dataset.stage = flood.stage;
    if (flood.stage === "RUNNING") {
      show("flood-news", `Flood with the guard ${guard}: running.`);
    } else if (earlier) {
      const figures = `${counts[0]} lookups, ${counts[1]} queries, ${counts[2]} statements of the guard`;
      show("flood-news", `Flood with the guard ${guard}: ${result(flood)}. ${figures}.`);
      clearResults("#flood");
    }
  }
}

function result({ stage, lookups, planned }) {
  const results = {
    RUNNING: "running",
    DONE: lookups < planned ? "cut short: time ran out" : "done",
    FAILED: "cut short: a lookup failed",
    INTERRUPTED: "cut short: the server stopped",
  };
  return results[stage];
}
