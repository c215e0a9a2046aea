// What all forms have in common.

import { byId } from "./text.js";

/** Runs the action on the form's fields, one run at a time, and shows its result or its error under the form. */
export function onSubmit(id, action) {
  const form = byId(id);
  let busy = false;
  // The answer to the first half of a double click may come before the second half, so being busy is not enough.
  form.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.matches("button")) {
      event.preventDefault();
    }
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (busy) {
      return;
    }
    busy = true;
    form.classList.add("busy");
    say(id, "");
    try {
      say(id, (await action(Object.fromEntries(new FormData(form)), event.submitter)) ?? "");
    } catch (error) {
      say(id, error.message, "problem");
    }
    busy = false;
    form.classList.remove("busy");
  });
}

export function say(id, text, kind = "") {
  const output = byId(id).querySelector("output");
  output.textContent = text;
  output.className = kind;
}

export function clearProblems(within = document) {
  within.querySelectorAll("output.problem").forEach((output) => say(output.form.id, ""));
}
