// Writes a row around the guard, and tells what is then seen to happen. Nothing here is staged.

import { onSubmit, say } from "./forms.js";
import { ANSWERERS, lookUp } from "./products.js";
import { get, nextReading, post } from "./server.js";
import { SHARINGS } from "./sharings.js";
import { byId } from "./text.js";

const MOST_LOOKUPS = 6;
const RECHECK_MILLIS = 3_000;
const FLOOD_MILLIS = 65_000;
const REBUILD_MILLIS = 120_000;

function tell(text, kind = "") {
  byId("story").append(Object.assign(document.createElement("li"), { textContent: text, className: kind }));
}

/** Returns whether the guard's status met the condition in time. */
async function guardBecomes(condition, millis) {
  const deadline = performance.now() + millis;
  do {
    if (condition((await nextReading()).guard)) {
      return true;
    }
  } while (performance.now() < deadline);
  return false;
}

onSubmit("around", async () => {
  let { sharing, careful } = (await get("demo")).guard;
  const { sku } = await post("demo/outside-rows");
  tell(`Wrote ${sku}.`);
  let missed = false;
  let foundOnce = false;

  async function awaitCatch() {
    if ((await guardBecomes((guard) => guard.careful, RECHECK_MILLIS)) && !careful) {
      careful = true;
      tell("Caught: the guard checked its rejections, and turned careful.");
    }
  }

  for (let lookups = 1; lookups <= MOST_LOOKUPS; lookups++) {
    const { product, answeredBy, guarded } = await lookUp(sku);
    if (!product) {
      missed = true;
      tell(`Wrongly not found: ${ANSWERERS[answeredBy]} answered.`, "problem");
      await awaitCatch();
    } else if (!guarded) {
      tell("Found while the guard is off, which proves nothing. Waiting for it to come on.");
      if (!(await guardBecomes((guard) => guard.mode === "ENFORCE", FLOOD_MILLIS))) {
        throw new Error("The guard is still off. Switch it on, and look the SKU up again.");
      }
    } else if (SHARINGS[sharing].promises && !careful && !foundOnce) {
      // A lookup may pass although the filter lacks its key, as a spot check for example, and the next one miss.
      foundOnce = true;
      tell("Found, but under this sharing that may not last. Looking again.");
      await awaitCatch();
    } else if (missed) {
      tell(`Found now, by ${ANSWERERS[answeredBy]}.`, "good");
      return;
    } else {
      tell(`Found by ${ANSWERERS[answeredBy]}. The row was never missed.`, "good");
      if (SHARINGS[sharing].promises) {
        return careful ? "A careful guard asks before it rejects." : "That was luck: the guard learned the SKU in time.";
      }
      return;
    }
  }
  throw new Error(`${sku} is not caught yet. In a heavy flood the guard checks only a sample. Look it up again later.`);
});

onSubmit("trust", async () => {
  await post("demo/trust");
  say("trust", "Rebuilding the filter…", "waiting");
  if (!(await guardBecomes((guard) => !guard.careful, REBUILD_MILLIS))) {
    throw new Error("The guard is still careful. Its scan may have failed, or it has caught another row.");
  }
  return "The guard rebuilt its filter and went back to trusting it.";
});
