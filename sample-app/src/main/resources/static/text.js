// Puts figures and words on the page.

export const BLANK = "–";

export const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
export const percent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 }).format;
export const byId = (id) => document.getElementById(id);

/** Leaves equal text alone, because a screen reader would read it out again, and a selection would be lost. */
export function setText(element, text) {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

export const show = (id, text) => setText(byId(id), text);
