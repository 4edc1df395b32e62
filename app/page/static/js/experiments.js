// Experiments: each one's verdict, its figures and its intervals over time.

import { path } from "./api.js";
import { el, item, notice, table } from "./dom.js";
import { plot } from "./plot.js";
import { day, moment, number, percent, signed } from "./text.js";

const SHORT = 3 * 86_400; // seconds, within which the axis has times of day

/** `act` sends a request, if the operator agrees to the question. */
export function experiments({ items }, act) {
  if (!items.length) {
    const what = "One splits your users between pages, or between Reelkin and the system that you have now.";
    return notice("No experiments yet", el("p", {}, what));
  }
  return el(
    "ul",
    {},
    items.map((one) => experiment(one, act)),
  );
}

function experiment({ name, page, started, stopped, winner, verdict, variants, looks }, act) {
  const address = path`experiments/${name}`;
  const stop = () =>
    act({ method: "POST", path: `${address}/stop` }, `Stop “${name}”? Everyone gets the page “${page}” again.`);
  const remove = () => act({ method: "DELETE", path: address }, `Delete “${name}” and its result?`);
  const state = stopped ? `Ran from ${day(started)} to ${day(stopped)}` : `Running since ${day(started)}`;
  const cells = (variant, at) => [
    [variant.name, el("small", {}, `${percent(variant.share)} · ${variant.page ?? "served by your site"}`)],
    number(variant.users),
    variant.watches_per_user.toFixed(2),
    at ? liftOf(variant) : "Control",
  ];
  return item(
    "li.experiment",
    `experiment ${name}`,
    el(
      "header",
      {},
      el("h3", {}, name),
      el("span.quiet", {}, `${state}, on “${page}”`),
      el("button.link", { onclick: stopped ? remove : stop }, stopped ? "Delete" : "Stop"),
    ),
    el(winner === null ? "p.verdict" : "p.verdict.won", {}, verdict),
    table(["Variant", "Users", "Watches each", "Lift"], variants.map(cells)),
    variants.slice(1).map((variant, at) => overTime(looks, at + 1, `“${variant.name}” against “${variants[0].name}”`)),
  );
}

function liftOf({ lift, interval }) {
  const range =
    interval && (interval[1] === null ? `${signed(interval[0])} or more` : interval.map(signed).join(" to "));
  return [lift === null ? "–" : signed(lift), range && el("small", {}, range)];
}

/** The first intervals are very wide, so the axis goes by the last. */
function overTime(looks, at, title) {
  const points = looks
    .filter(({ variants }) => variants[at].lift !== null)
    .map(({ time, variants: { [at]: one } }) => ({
      time,
      value: one.lift,
      interval: one.interval,
      tip: signed(one.lift),
    }));
  if (!points.length) return null;
  const { value, interval } = points.at(-1);
  const reach = 2 * Math.max(value - interval[0], 0.01);
  const range = [Math.max(Math.min(value - reach, 0), -1), Math.max(value + 1.5 * reach, 0)];
  const length = looks.at(-1).time - looks[0].time;
  const dateOf = length < SHORT ? moment : day;
  const label = `The lift of ${title} over time. The table has the latest figures.`;
  return el(
    "figure.trend",
    {},
    plot({ series: [{ style: "ours", points }], range, dateOf, label }),
    el("figcaption.quiet", {}, `The lift of ${title}. A stroke is a 95% interval, which wins when it clears 0%.`),
  );
}
