// Talks to the application.

const POLL_MILLIS = 250;
const READING_MILLIS = 2_000;

/** The application or its database was away, so a request that writes may or may not have been carried out. */
export class Outage extends Error {}

const awaitingReading = [];

/** An action has no time limit: the application would go on with it anyway, and only its answer tells how it ended. */
export const get = (path) => call(path, {});

export const post = (path, body = {}) =>
  call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

/** Reads the guard's status, the floods and the totals. That needs no database, so a slow answer means a hung application. */
export async function keepReading(showReading, showFailure) {
  for (;;) {
    const served = awaitingReading.length;
    try {
      const reading = await call("demo", { signal: AbortSignal.timeout(READING_MILLIS) });
      showReading(reading);
      awaitingReading.splice(0, served).forEach((resolve) => resolve(reading));
    } catch (error) {
      showFailure(error.message);
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLIS));
  }
}

/** Waits, through any outage, until the page shows a reading that began after this call. */
export const nextReading = () => new Promise((resolve) => awaitingReading.push(resolve));

/** An error carries the server's explanation, if there is one. */
async function call(path, request) {
  let response, text;
  try {
    response = await fetch(`api/${path}`, request);
    text = await response.text();
  } catch (error) {
    throw new Outage(
      error.name === "TypeError"
        ? "The application does not answer. Is it running?"
        : `The application did not answer within ${READING_MILLIS / 1000} seconds.`,
    );
  }
  const answer = text && response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : {};
  if (!response.ok) {
    const message = answer.detail ?? `The application answered with status ${response.status}. See its log.`;
    throw response.status === 503 ? new Outage(message) : new Error(message);
  }
  return answer;
}
