// Writes a row around the guard, and tells what is then seen to happen. Nothing here is staged.

import { onSubmit, say } from "./forms.js";
import { ANSWERERS, lookUp } from "./products.js";
import { post, read, sleep } from "./server.js";
import { byId } from "./text.js";

const MOST_LOOKUPS = 6;
const RECHECK_MILLIS = 3_000;
const REBUILD_MILLIS = 120_000;

function tell(text, kind = "") {
  byId("story").append(Object.assign(document.createElement("li"), { textContent: text, className: kind }));
}

/** Returns whether the guard's status met the condition in time. */
async function guardBecomes(condition, millis) {
  const deadline = performance.now() + millis;
  do {
    await sleep(250);
    if (condition((await read()).guard)) {
      return true;
    }
  } while (performance.now() < deadline);
  return false;
}

function whyFoundAtOnce(guard) {
  if (guard.mode !== "ENFORCE") {
    return "The guard was open, so it let every lookup through.";
  }
  if (guard.careful) {
    return "A careful guard asks before it rejects.";
  }
  return "The guard did not rely on its filter this time. Try again.";
}

onSubmit("around", async () => {
  byId("story").replaceChildren();
  say("trust", "");
  const before = (await read()).guard;
  const { sku } = await post("demo/outside-rows");
  tell(`Wrote ${sku}.`);

  let careful = before.careful;
  for (let lookups = 1; lookups <= MOST_LOOKUPS; lookups++) {
    const { product, answeredBy } = await lookUp(sku);
    if (product) {
      tell(`Found ${lookups === 1 ? "at once" : "now"}, by ${ANSWERERS[answeredBy]}.`, "good");
      return lookups === 1 ? whyFoundAtOnce(before) : "";
    }
    tell(`Wrongly not found: ${ANSWERERS[answeredBy]} answered.`, "problem");
    if ((await guardBecomes((guard) => guard.careful, RECHECK_MILLIS)) && !careful) {
      careful = true;
      tell("Caught: the guard checked its rejections, and turned careful.");
    }
  }
  throw new Error(`${sku} is not caught yet. In a heavy flood the guard checks only a sample. Look it up again later.`);
});

onSubmit("trust", async () => {
  await post("demo/trust");
  say("trust", "Rebuilding the filter…");
  if (!(await guardBecomes((guard) => !guard.careful, REBUILD_MILLIS))) {
    throw new Error("The guard is still careful. Its scan may have failed, or it has caught another row.");
  }
  return "The guard rebuilt its filter and went back to trusting it.";
});
