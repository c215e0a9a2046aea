// Reads the application's state several times a second, and shows it.

import "./around.js";
import "./products.js";
import { drawChart, drawMessage } from "./chart.js";
import { showFloods, showFloodsUnknown } from "./floods.js";
import { clearResults } from "./forms.js";
import { keepReading } from "./server.js";
import { SHARINGS } from "./sharings.js";
import { BLANK, byId, percent, setText, show, whole } from "./text.js";

const RATE_MILLIS = 1_000;

let answered = true;
let careful;

function showState(state, reason, kind = "") {
  show("state", state);
  show("reason", reason);
  if (byId("state").dataset.kind !== kind) {
    byId("state").dataset.kind = kind;
  }
}

function showGuard(guard) {
  const sharing = SHARINGS[guard.sharing];
  if (guard.mode !== "ENFORCE") {
    showState("Open", `Every lookup passes. Reason: ${guard.reason}`);
  } else if (!guard.rejecting) {
    showState("Degraded", `The guard does not work as configured. Reason: ${guard.reason}`);
  } else if (guard.careful) {
    showState("Careful", "A row was written around the guard, so the database now confirms each rejection.", "careful");
  } else {
    showState("Rejecting", sharing.rejecting, "good");
  }
  show("statements", sharing.statements + (guard.careful ? ", and now confirmations too" : ""));
  byId("transaction-check").hidden = sharing.promises && !guard.careful;
  show("outsiders", sharing.outsiders);
  show("sharing", guard.sharing);
  show("mode", guard.mode.toLowerCase());
  show("keys", whole(guard.keys));
  show("bytes", `${whole(guard.bytes / 1000)} kB`);
  show("error-rate", percent(guard.errorRate));
  show("rejected-label", guard.mode === "SHADOW" ? "The filter would reject" : "Rejected by the filter");
  show("rejected", whole(guard.rejected - guard.confirmed));
  show("confirmed", whole(guard.confirmed));
  show("caught", whole(guard.wrongRejections));
  byId("trust").hidden = !sharing.promises && !guard.careful;
  byId("trust").querySelector("button").disabled = !guard.careful;
}

/** Each rate is the mean of the second before it, which evens out the waves of a flood. */
function showRates(timeline) {
  const points = timeline.slice(1).map((totals) => {
    const earlier = timeline.findLast(({ millis }) => totals.millis - millis >= RATE_MILLIS) ?? timeline[0];
    const rate = (total) => ((totals[total] - earlier[total]) * 1000) / (totals.millis - earlier.millis);
    const statements = rate("guardStatements");
    return { ...totals, lookups: rate("lookups"), queries: Math.max(0, rate("queries") - statements), statements };
  });
  if (points.length > 0) {
    show("lookup-rate", whole(points.at(-1).lookups));
    show("query-rate", whole(points.at(-1).queries));
    show("statement-rate", whole(points.at(-1).statements));
    drawChart(byId("chart"), points);
  }
}

/** Old figures would look like live ones, so they all go. */
function showUnknown(reason) {
  answered = false;
  showState("Unknown", reason);
  document.querySelectorAll("dd, .legend b").forEach((figure) => setText(figure, BLANK));
  drawMessage(byId("chart"), "No answer from the application");
  showFloodsUnknown();
}

function showReading({ guard, floods, timeline }) {
  if (!answered) {
    clearResults("form:has(.outage)");
  }
  // A guard that has turned careful, or back, outdates what the forms say of its answers.
  if (careful === !guard.careful) {
    clearResults("form:not(#add)");
  }
  answered = true;
  careful = guard.careful;
  showGuard(guard);
  showFloods(floods);
  showRates(timeline);
}

keepReading(showReading, showUnknown);
