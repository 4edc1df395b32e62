// The rows' report: which page and row earn plays.

import { bar, el, notice, table } from "./dom.js";
import { day, number, percent, secondsOf } from "./text.js";

export function report({ items }) {
  if (!items.length) {
    const how = "Every list and row has a “list” id. Send it back with POST /impressions, and with each play.";
    return notice("Nothing has been reported yet", el("p", {}, how));
  }
  const best = Math.max(0.01, ...items.map((item) => item.play_rate));
  const figures = ({ impressions, plays, play_rate: rate }) => [
    number(impressions),
    number(plays),
    rate === null ? "–" : percent(rate),
  ];
  const name = ({ page, row }) => [row ?? "No list given", page && el("small", {}, `on ${page}`)];
  const rated = (item) => figures(item).map((text, at) => (at < 2 ? text : [text, bar(item.play_rate ?? 0, best)]));
  const days = items.flatMap((item) => item.days.map((entry) => ({ ...item, ...entry })));
  const dated = (entry) => [el("time", {}, day(secondsOf(entry.day))), name(entry), ...figures(entry)];
  const head = ["Row", "Shown", "Plays", "Rate"];
  return [
    table(
      head,
      items.map((item) => [name(item), ...rated(item)]),
    ),
    el("p.quiet", {}, "The last 30 days. A row near the top of a page gets more plays just for being there."),
    el(
      "details",
      {},
      el("summary", {}, "The rows, day by day"),
      table(["Day", ...head], days.sort((one, other) => other.day.localeCompare(one.day)).map(dated)),
    ),
  ];
}
