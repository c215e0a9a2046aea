// Talks to the application.

const READING_MILLIS = 2_000;
const ACTION_MILLIS = 10_000;

export const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

/** The guard's status, the floods and the totals. It needs no database, so a slow answer means a hung application. */
export const read = () => call("demo", {}, READING_MILLIS);

export const get = (path) => call(path, {}, ACTION_MILLIS);

export function post(path, body = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return call(path, request, ACTION_MILLIS);
}

/** An error carries the server's explanation, if there is one. */
async function call(path, request, patience) {
  let response, text;
  try {
    response = await fetch(`api/${path}`, { ...request, signal: AbortSignal.timeout(patience) });
    text = await response.text();
  } catch (error) {
    if (error.name === "TypeError") {
      throw new Error("The application does not answer. Is it running?");
    }
    const caution = request.method === "POST" ? " It may still carry this out." : "";
    throw new Error(`The application did not answer within ${patience / 1000} seconds.${caution}`);
  }
  const answer = text && response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : {};
  if (!response.ok) {
    throw new Error(answer.detail ?? `The application answered with status ${response.status}. See its log.`);
  }
  return answer;
}
