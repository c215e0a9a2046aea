// Reads the application's state several times a second, and shows it.

import "./around.js";
import "./products.js";
import { drawChart, drawMessage } from "./chart.js";
import { showFloods, showFloodsUnknown } from "./floods.js";
import { clearProblems } from "./forms.js";
import { read, sleep } from "./server.js";
import { BLANK, byId, percent, setText, show, whole } from "./text.js";

const POLL_MILLIS = 250;
const RATE_MILLIS = 1_000;

function showState(state, reason, kind = "") {
  show("state", state);
  show("reason", reason);
  if (byId("state").dataset.kind !== kind) {
    byId("state").dataset.kind = kind;
  }
}

function showGuard(guard) {
  if (guard.mode !== "ENFORCE") {
    showState("Open", `Every lookup passes. Reason: ${guard.reason}`);
  } else if (!guard.rejecting) {
    showState("In doubt", `The filter alone rejects nothing. Reason: ${guard.reason}`);
  } else if (guard.careful) {
    showState("Careful", "A row was written around the guard, so the database now confirms each rejection.", "careful");
  } else {
    showState("Rejecting", "A lookup of an absent SKU ends at the guard, before the cache and the query.", "good");
  }
  show("mode", guard.mode.toLowerCase());
  show("keys", whole(guard.keys));
  show("bytes", `${whole(guard.bytes / 1000)} kB`);
  show("error-rate", percent(guard.errorRate));
  show("rejected-label", guard.mode === "SHADOW" ? "The filter would reject" : "Rejected by the filter");
  show("rejected", whole(guard.rejected - guard.confirmed));
  show("confirmed", whole(guard.confirmed));
  show("caught", whole(guard.wrongRejections));
  byId("trust").querySelector("button").disabled = !guard.careful;
}

/** Each rate is the mean of the second before it, which evens out the waves of a flood. */
function showRates(timeline) {
  const points = timeline.slice(1).map((totals) => {
    const earlier = timeline.findLast(({ millis }) => totals.millis - millis >= RATE_MILLIS) ?? timeline[0];
    const rate = (total) => ((totals[total] - earlier[total]) * 1000) / (totals.millis - earlier.millis);
    return { ...totals, lookups: rate("lookups"), queries: rate("queries") };
  });
  if (points.length > 0) {
    show("lookup-rate", whole(points.at(-1).lookups));
    show("query-rate", whole(points.at(-1).queries));
    drawChart(byId("chart"), points);
  }
}

/** Old figures would look like live ones, so they all go. */
function showUnknown(reason) {
  showState("Unknown", reason);
  document.querySelectorAll("dd, .legend b").forEach((figure) => setText(figure, BLANK));
  drawMessage(byId("chart"), "No answer from the application");
  showFloodsUnknown();
}

let answered = true;
for (;;) {
  try {
    const reading = await read();
    if (!answered) {
      clearProblems();
    }
    answered = true;
    showGuard(reading.guard);
    showFloods(reading.floods);
    showRates(reading.timeline);
  } catch (error) {
    answered = false;
    showUnknown(error.message);
  }
  await sleep(POLL_MILLIS);
}
