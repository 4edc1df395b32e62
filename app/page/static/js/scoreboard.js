// The scoreboard: day by day, how often a watched movie had stood in its viewer's top ten, and in trending's.

import { el, notice, svg } from "./dom.js";
import { counted, day, number, percent } from "./text.js";

export const SCOREBOARD = { path: "scoreboard" };

const SERIES = [
  { name: "Their own top ten", field: "hit_rate", style: "ours", shift: -2 },
  { name: "Trending's top ten", field: "trending_hit_rate", style: "baseline", shift: 2 },
];
const GRID_STEPS = [0.005, 0.01, 0.02, 0.05, 0.1, 0.25];
const MOST_LINES = 4;
const CAVEAT =
  "A hit means that the list saw a watch coming. It does not mean that the list led to the watch, or that the viewer " +
  "ever saw the list. Only an A/B test can show that.";

const secondsOf = (entry) => Date.parse(entry.day) / 1000;

export function scoreboard({ days }) {
  const caveat = el("p.caveat", {}, el("strong", {}, "This measures foresight, not cause. "), CAVEAT);
  if (!days.length) {
    const how = "As ratings and plays reach this server, each is checked against the lists of just before.";
    return [caveat, notice("No watches to judge yet", el("p", {}, how))];
  }
  const total = (share) => days.reduce((sum, entry) => sum + entry.watches * share(entry), 0);
  const watches = total(() => 1);
  const key = ({ name, field, style }) =>
    el(`li.${style}`, {}, el("b", {}, percent(total((entry) => entry[field]) / watches)), ` ${name}`);
  const about = `Of ${number(watches)} judged watches on ${counted(days.length, "day")}, the share that had stood in:`;
  return [
    caveat,
    el(
      "figure.trend",
      {},
      el("figcaption", {}, el("p", {}, about), el("ul.legend", {}, SERIES.map(key))),
      plot(days),
      el("p.quiet", {}, "Days are in UTC. The vertical strokes are 95% intervals."),
    ),
    el("details", {}, el("summary", {}, "The figures, day by day"), table(days)),
  ];
}

/** In percent of the drawing, which has no view box, so that text and strokes keep their size at any width. */
function plot(days) {
  const highest = Math.max(...days.flatMap((entry) => SERIES.map(({ field }) => entry[`${field}_interval`][1])));
  const step = GRID_STEPS.find((size) => size * MOST_LINES >= highest);
  const lines = Math.ceil(highest / step);
  const [first, last] = [secondsOf(days[0]), secondsOf(days.at(-1))];
  const x = (entry) => `${first === last ? 50 : 3 + (94 * (secondsOf(entry) - first)) / (last - first)}%`;
  const y = (share) => `${100 - (100 * share) / (lines * step)}%`;

  const grid = Array.from({ length: lines + 1 }, (_, at) => [
    svg("line", { x1: 0, x2: "100%", y1: y(at * step), y2: y(at * step) }),
    svg("text", { x: -6, y: y(at * step), dy: 4, "text-anchor": "end" }, percent(at * step)),
  ]);
  const date = (entry, anchor) =>
    svg("text", { x: x(entry), y: "100%", dy: 20, "text-anchor": anchor }, day(secondsOf(entry)));
  const dates = first === last ? date(days[0], "middle") : [date(days[0], "start"), date(days.at(-1), "end")];

  function series({ field, style, shift }) {
    const marks = days.map((entry, at) => {
      const [before, [low, high]] = [days[at - 1], entry[`${field}_interval`]];
      const tip = svg("title", {}, `${day(secondsOf(entry))}: ${percent(entry[field])} of ${number(entry.watches)}`);
      return [
        svg("line.interval", { x1: x(entry), x2: x(entry), y1: y(low), y2: y(high) }),
        before && svg("line.link-up", { x1: x(before), x2: x(entry), y1: y(before[field]), y2: y(entry[field]) }),
        svg("circle", { cx: x(entry), cy: y(entry[field]), r: 3 }, tip),
      ];
    });
    return svg(`g.${style}`, { transform: `translate(${shift})` }, marks);
  }

  const label = "The two shares by day. The table below has the figures.";
  return svg("svg", { role: "img", "aria-label": label }, svg("g.axes", {}, grid, dates), SERIES.map(series).reverse());
}

function table(days) {
  const share = (entry, field) => `${percent(entry[field])} (${entry[`${field}_interval`].map(percent).join(" to ")})`;
  const cells = (entry) => [entry.day, number(entry.watches), ...SERIES.map(({ field }) => share(entry, field))];
  const line = (tag, texts) => el("tr", {}, ...texts.map((text) => el(tag, {}, text)));
  const head = line("th", ["Day", "Watches", ...SERIES.map(({ name }) => name)]);
  return el("table", {}, head, ...days.toReversed().map((entry) => line("td", cells(entry))));
}
