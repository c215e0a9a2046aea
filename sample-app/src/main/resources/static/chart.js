// Draws points of the form {millis, flood, lookups, queries, statements}, where the last three are rates.

const WINDOW_MILLIS = 30_000;
const MARGIN = { left: 40, right: 4, top: 26, bottom: 22 };
const SERIES = ["lookups", "queries", "statements"];
const GRID_LINES = 4;
const CAPTION = { padding: 4, line: 17 };
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function drawChart(svg, allPoints) {
  const right = svg.clientWidth - MARGIN.right;
  const bottom = svg.clientHeight - MARGIN.bottom;
  const now = allPoints.at(-1).millis;
  const points = allPoints.filter(({ millis }) => now - millis <= WINDOW_MILLIS);
  const step = gridStep(Math.max(...points.flatMap((point) => SERIES.map((series) => point[series]))));
  const x = (millis) => right - ((now - millis) / WINDOW_MILLIS) * (right - MARGIN.left);
  const y = (rate) => bottom - (rate / (step * GRID_LINES)) * (bottom - MARGIN.top);

  svg.replaceChildren();
  const floods = Map.groupBy(points.filter((point) => point.flood), (point) => point.flood.number);
  const bands = [...floods.values()].map((during) => ({
    left: x(during[0].millis),
    width: x(during.at(-1).millis) - x(during[0].millis),
    guarded: during[0].flood.guarded,
  }));
  bands.forEach(({ left, width }) => add(svg, "rect", { x: left, y: 0, width, height: bottom, rx: 4 }));
  for (let line = 0; line <= GRID_LINES; line++) {
    const height = y(line * step);
    add(svg, "line", { x1: MARGIN.left, x2: right, y1: height, y2: height });
    add(svg, "text", { x: MARGIN.left - 6, y: height + 4, "text-anchor": "end" }, compact.format(line * step));
  }
  for (let ago = 0; ago <= WINDOW_MILLIS; ago += 10_000) {
    const place = { x: x(now - ago), y: bottom + 18, "text-anchor": ago ? "middle" : "end" };
    add(svg, "text", place, ago ? `${ago / 1000} s ago` : "now");
  }
  for (const series of SERIES) {
    const path = points.map((point) => `${x(point.millis)},${y(point[series])}`).join(" ");
    add(svg, "polygon", { class: series, points: `${x(points[0].millis)},${bottom} ${path} ${right},${bottom}` });
    add(svg, "polyline", { class: series, points: path });
  }
  drawCaptions(svg, bands, right);
}

export function drawMessage(svg, text) {
  svg.replaceChildren();
  add(svg, "text", { x: "50%", y: "50%", "text-anchor": "middle" }, text);
}

/** Every flood gets a caption, however narrow its band. One that would cover another goes on a lower line. */
function drawCaptions(svg, bands, right) {
  const lineEnds = [];
  for (const { left, guarded } of bands) {
    const caption = add(svg, "text", { class: "caption" }, guarded ? "Guard on" : "Guard off");
    const width = caption.getComputedTextLength() + CAPTION.padding;
    const start = Math.min(left + CAPTION.padding, right - width);
    const free = lineEnds.findIndex((end) => end <= start);
    const line = free < 0 ? lineEnds.length : free;
    lineEnds[line] = start + width;
    caption.setAttribute("x", start);
    caption.setAttribute("y", (line + 1) * CAPTION.line);
  }
}

function add(svg, tag, attributes, text = "") {
  const element = document.createElementNS(svg.namespaceURI, tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  element.textContent = text;
  return svg.appendChild(element);
}

/** The smallest round step whose grid holds the peak. */
function gridStep(peak) {
  const least = Math.max(peak / GRID_LINES, 5);
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 1.5, 2, 3, 4, 5, 6, 8, 10].map((digit) => digit * power).find((step) => step >= least);
}
