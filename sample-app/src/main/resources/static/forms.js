// What all forms have in common. A result tells of one moment, so it goes as soon as anything may have outdated it.

import { Outage } from "./server.js";
import { byId, setText } from "./text.js";

const SLOW_MILLIS = 3_000;

/** Runs the action on the form's fields, one run at a time, and shows its result or its error under the form. */
export function onSubmit(id, action) {
  const form = byId(id);
  // The answer to the first half of a double click may come before the second half, so being busy is not enough.
  form.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.matches("button")) {
      event.preventDefault();
    }
  });
  form.addEventListener("input", () => clearResults(`#${id}`));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.classList.contains("busy")) {
      return;
    }
    clearResults();
    form.classList.add("busy");
    const slow = setTimeout(() => {
      if (!form.querySelector("output").textContent) {
        say(id, "Still waiting. The result will show here.", "waiting");
      }
    }, SLOW_MILLIS);
    try {
      say(id, (await action(Object.fromEntries(new FormData(form)), event.submitter)) ?? "");
    } catch (error) {
      say(id, error.message, error instanceof Outage ? "problem outage" : "problem");
    }
    clearTimeout(slow);
    form.classList.remove("busy");
  });
}

export function say(id, text, kind = "") {
  const output = byId(id).querySelector("output");
  setText(output, text);
  output.className = kind;
}

/** A form that is busy keeps what it says, since that is still true. */
export function clearResults(forms = "form") {
  for (const form of document.querySelectorAll(`${forms}:not(.busy)`)) {
    say(form.id, "");
    form.querySelector("ol")?.replaceChildren();
  }
}
