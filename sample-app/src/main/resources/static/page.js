import { WINDOW_MILLIS, drawChart } from "./chart.js";

const POLL_MILLIS = 250;
const FLOODS_SHOWN = 4;

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const percent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 }).format;
const byId = (id) => document.getElementById(id);
const show = (id, text) => (byId(id).textContent = text);

/** Sends a GET, or a POST if there is a body. An error carries the server's explanation. */
async function call(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, body ? post : {}).catch(() => {
    throw new Error("The application does not answer. Is it running?");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) {
    throw new Error(answer.detail ?? `The application answered with status ${response.status}.`);
  }
  return answer;
}

/** Runs the action on the form's fields, and shows its result or its error under the form. */
function onSubmit(id, action) {
  const form = byId(id);
  const output = form.querySelector("output");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    output.textContent = "";
    try {
      output.textContent = await action(Object.fromEntries(new FormData(form)), event.submitter);
      output.className = "";
    } catch (error) {
      output.textContent = error.message;
      output.className = "problem";
    }
  });
}

const describe = (product) => `${product.sku}: ${product.name}, ${product.price.toFixed(2)}`;

onSubmit("find", async ({ sku }) => {
  // A slash or a dot would change the path, and no SKU has one.
  if (!/^\s*[\w-]+\s*$/.test(sku)) {
    throw new Error("A SKU has only A-Z, 0-9, - and _.");
  }
  return describe(await call(`products/${sku.trim()}`));
});

onSubmit("add", async (product) => `Added ${describe(await call("products", product))}`);

onSubmit("flood", async ({ keys, seconds }, button) => {
  await call("demo/floods", { guarded: button.value === "on", keys: Number(keys), seconds: Number(seconds) });
  return "";
});

function showState(state, reason, good = false) {
  show("state", state);
  show("reason", reason);
  byId("state").classList.toggle("good", good);
}

function showGuard(guard) {
  if (guard.rejecting) {
    showState("Rejecting", "A lookup of an absent SKU ends here, before the cache and the database.", true);
  } else if (guard.mode === "ENFORCE") {
    showState("In doubt", `The filter alone rejects nothing. Reason: ${guard.reason}`);
  } else {
    showState("Open", `Every lookup passes. Reason: ${guard.reason}`);
  }
  show("mode", guard.mode.toLowerCase());
  show("keys", whole(guard.keys));
  show("bytes", `${whole(guard.bytes / 1000)} kB`);
  show("error-rate", percent(guard.errorRate));
  show("rejected", whole(guard.rejected));
}

function showFlood(flood) {
  byId("flood").querySelectorAll("button").forEach((button) => (button.disabled = flood?.stage === "RUNNING"));
  if (!flood) {
    return;
  }
  const table = byId("floods");
  const row = byId(`flood-${flood.number}`) ?? table.insertRow();
  row.id = `flood-${flood.number}`;
  row.dataset.stage = flood.stage;
  row.replaceChildren();
  const share = flood.stage === "FAILED" ? "failed" : percent(flood.queries / Math.max(flood.lookups, 1));
  for (const text of [flood.guarded ? "on" : "off", whole(flood.lookups), whole(flood.queries), share]) {
    row.insertCell().textContent = text;
  }
  if (table.rows.length > FLOODS_SHOWN) {
    table.deleteRow(0);
  }
}

let points = [];
let previous;

function showRates(reading) {
  const flood = reading.flood?.stage === "RUNNING" ? reading.flood : null;
  const rate = (total) => ((reading[total] - previous[total]) * 1000) / (reading.millis - previous.millis);
  const point = { millis: reading.millis, lookups: rate("lookups"), queries: rate("queries"), flood };
  points = [...points.filter(({ millis }) => point.millis - millis <= WINDOW_MILLIS), point];
  show("lookup-rate", whole(point.lookups));
  show("query-rate", whole(point.queries));
  drawChart(byId("chart"), points);
}

async function poll() {
  try {
    const reading = await call("demo");
    showGuard(reading.guard);
    showFlood(reading.flood);
    if (previous) {
      showRates(reading);
    }
    previous = reading;
  } catch (error) {
    showState("Unknown", error.message);
    previous = undefined; // After a restart the totals begin again.
  }
  setTimeout(poll, POLL_MILLIS);
}

poll();
