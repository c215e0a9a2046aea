// Draws points of the form {millis, lookups, queries, flood}, where lookups and queries are rates.

export const WINDOW_MILLIS = 30_000;

const MARGIN = { left: 48, right: 4, top: 26, bottom: 22 };
const GRID_LINES = 4;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function drawChart(svg, points) {
  const right = svg.clientWidth - MARGIN.right;
  const bottom = svg.clientHeight - MARGIN.bottom;
  const now = points.at(-1).millis;
  const step = gridStep(Math.max(...points.flatMap((point) => [point.lookups, point.queries])));
  const x = (millis) => right - ((now - millis) / WINDOW_MILLIS) * (right - MARGIN.left);
  const y = (rate) => bottom - (rate / (step * GRID_LINES)) * (bottom - MARGIN.top);

  function add(tag, attributes, text = "") {
    const element = document.createElementNS(svg.namespaceURI, tag);
    Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
    element.textContent = text;
    svg.append(element);
  }

  svg.replaceChildren();
  const floods = Map.groupBy(points.filter((point) => point.flood), (point) => point.flood.number);
  for (const during of floods.values()) {
    const left = x(during[0].millis);
    const width = x(during.at(-1).millis) - left;
    add("rect", { x: left, y: 0, width, height: bottom, rx: 4 });
    if (width > 80) {
      add("text", { x: left + 8, y: 17, class: "caption" }, during[0].flood.guarded ? "Guard on" : "Guard off");
    }
  }
  for (let line = 0; line <= GRID_LINES; line++) {
    const height = y(line * step);
    add("line", { x1: MARGIN.left, x2: right, y1: height, y2: height });
    add("text", { x: MARGIN.left - 8, y: height + 4, "text-anchor": "end" }, compact.format(line * step));
  }
  for (let ago = 0; ago <= WINDOW_MILLIS; ago += 10_000) {
    const place = { x: x(now - ago), y: bottom + 18, "text-anchor": ago ? "middle" : "end" };
    add("text", place, ago ? `${ago / 1000} s ago` : "now");
  }
  for (const series of ["lookups", "queries"]) {
    const path = points.map((point) => `${x(point.millis)},${y(point[series])}`).join(" ");
    add("polygon", { class: series, points: `${x(points[0].millis)},${bottom} ${path} ${right},${bottom}` });
    add("polyline", { class: series, points: path });
  }
}

/** The smallest round step whose grid holds the peak. */
function gridStep(peak) {
  const least = Math.max(peak / GRID_LINES, 5);
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 3, 4, 5, 6, 8, 10].map((digit) => digit * power).find((step) => step >= least);
}
