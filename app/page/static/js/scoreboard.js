// The scoreboard: day by day, how often a watched movie was in its viewer's top ten, and in trending's.

import { el, notice, table } from "./dom.js";
import { plot } from "./plot.js";
import { counted, day, number, percent, secondsOf } from "./text.js";

const SERIES = [
  { name: "Their own top ten", field: "hit_rate", style: "ours" },
  { name: "Trending's top ten", field: "trending_hit_rate", style: "baseline" },
];
const QUESTION = "How often was a movie in a top ten just before it was watched?";
const CAVEAT =
  "A hit means that the list saw a watch coming. It does not mean that the list led to the watch, or that the viewer " +
  "ever saw the list. Only an experiment can show that.";

export function scoreboard({ days, unjudged }) {
  const caveat = el("p.caveat", {}, el("strong", {}, "This measures foresight, not cause. "), CAVEAT);
  const leftOut =
    unjudged > 0 &&
    `${watches(unjudged)} came as past history, and ${unjudged === 1 ? "was" : "were"} not judged: over two days ` +
      "late, or in a request with over 20 of one user's watches, " +
      "or with ones over two days apart. Send each as it happens.";
  if (!days.length) {
    const how = "As ratings and plays reach this server, each is checked against the lists of just before.";
    return [
      caveat,
      notice(leftOut ? "No watch could be judged" : "No watches to judge yet", el("p", {}, leftOut || how)),
    ];
  }
  const total = (share) => days.reduce((sum, entry) => sum + entry.watches * share(entry), 0);
  const judged = total(() => 1);
  const key = ({ name, field, style }) =>
    el(`li.${style}`, {}, el("b", {}, percent(total((entry) => entry[field]) / judged)), ` ${name}`);
  const about = `${QUESTION} From ${watches(judged)} on ${counted(days.length, "day")}.`;
  return [
    caveat,
    el(
      "figure.trend",
      {},
      el("figcaption", {}, el("p", {}, about), el("ul.legend", {}, SERIES.map(key))),
      chart(days),
      el("p.quiet", {}, "Days are in UTC. The vertical strokes are 95% intervals. ", leftOut),
    ),
    el("details", {}, el("summary", {}, "The figures, day by day"), figures(days)),
  ];
}

const watches = (count) => `${number(count)} ${count === 1 ? "watch" : "watches"}`;

function chart(days) {
  const point = (field) => (entry) => ({
    time: secondsOf(entry.day),
    value: entry[field],
    interval: entry[`${field}_interval`],
    tip: `${percent(entry[field])} of ${number(entry.watches)}`,
  });
  const series = SERIES.map(({ field, style }) => ({ style, points: days.map(point(field)) }));
  const highest = Math.max(...series.flatMap(({ points }) => points.map(({ interval }) => interval[1])));
  return plot({ series, range: [0, highest], dateOf: day, label: "The two shares by day. The table has the figures." });
}

function figures(days) {
  const share = (entry, field) => [
    percent(entry[field]),
    el("small", {}, entry[`${field}_interval`].map(percent).join(" to ")),
  ];
  const cells = (entry) => [
    el("time", {}, day(secondsOf(entry.day))),
    number(entry.watches),
    ...SERIES.map(({ field }) => share(entry, field)),
  ];
  return table(["Day", "Watches", ...SERIES.map(({ name }) => name)], days.toReversed().map(cells));
}
