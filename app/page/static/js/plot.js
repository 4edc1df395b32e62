// Shares over time, each with its interval. Places are in percent of the drawing, which has no view box, so that text
// and strokes keep their size at any width.

import { svg } from "./dom.js";
import { percent } from "./text.js";

const MOST_STEPS = 5;

/** The smallest of 1, 2 and 5 times a power of ten that spans this in a few steps. */
function stepFor(span) {
  const power = 10 ** Math.floor(Math.log10(span / MOST_STEPS));
  return [1, 2, 5, 10].map((times) => times * power).find((step) => step * MOST_STEPS >= span);
}

/**
 * Each of `series` has a `style` and `points` of {time, value, interval, tip}. The axis covers `range`, and what lies
 * beyond is cut off. `dateOf` names a time.
 */
export function plot({ series, range, dateOf, label }) {
  const step = stepFor(range[1] - range[0]);
  const [bottom, top] = [Math.floor(range[0] / step), Math.ceil(range[1] / step)];
  const times = series.flatMap(({ points }) => points.map(({ time }) => time));
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const x = (time) => `${first === last ? 50 : 3 + (94 * (time - first)) / (last - first)}%`;
  const y = (value) => `${100 * Math.min(Math.max((top - value / step) / (top - bottom), 0), 1)}%`;

  const grid = Array.from({ length: top - bottom + 1 }, (_, at) => (bottom + at) * step).map((value) => [
    svg(value ? "line" : "line.zero", { x1: 0, x2: "100%", y1: y(value), y2: y(value) }),
    svg("text", { x: -6, y: y(value), dy: 4, "text-anchor": "end" }, percent(value)),
  ]);
  const date = (time, anchor) => svg("text", { x: x(time), y: "100%", dy: 20, "text-anchor": anchor }, dateOf(time));
  const dates = first === last ? date(first, "middle") : [date(first, "start"), date(last, "end")];

  function line({ style, points }, place) {
    const marks = points.map(({ time, value, interval: [low, high], tip }, at) => {
      const before = points[at - 1];
      return [
        svg("line.interval", { x1: x(time), x2: x(time), y1: y(low), y2: y(high ?? Infinity) }),
        before && svg("line.link-up", { x1: x(before.time), x2: x(time), y1: y(before.value), y2: y(value) }),
        svg("circle", { cx: x(time), cy: y(value), r: 3 }, svg("title", {}, `${dateOf(time)}: ${tip}`)),
      ];
    });
    return svg(`g.${style}`, { transform: `translate(${4 * place - 2 * (series.length - 1)})` }, marks);
  }

  return svg("svg", { role: "img", "aria-label": label }, svg("g.axes", {}, grid, dates), series.map(line).reverse());
}
