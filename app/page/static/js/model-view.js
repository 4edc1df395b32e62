// "The model": the manifest, and its validation scores beside their baselines.

import { bar, el, heading, notice } from "./dom.js";
import { terminal } from "./terminal.js";
import { age, counted, number, sentence } from "./text.js";

export const MANIFEST = { path: "model" };

const PROTOCOLS = {
  returning: "What a returning user watches next",
  live: "What an active user watches next",
  random: "Movies held out at random",
  ratings: "Error of predicted ratings",
};
const METRICS = { "ndcg@10": "nDCG@10, higher is better", rmse: "RMSE, lower is better" };
const BASELINES = { popularity: "Popularity", bias: "Averages" };

export function modelView(manifest) {
  const { counts, scale, choices } = manifest;
  const totals = {
    [scale ? "Ratings" : "Watches"]: counts.ratings,
    Users: counts.users,
    [scale ? "Movies rated" : "Movies watched"]: counts.movies,
    "In the catalog": counts.catalog,
  };
  const facts = {
    Version: manifest.version,
    Built: `${age(manifest.created_at)}, in ${number(manifest.build_seconds)} s`,
    Input: manifest.source,
    Scale: scale ? `${number(scale.lowest)} to ${number(scale.highest)}` : "watches only",
    Space: manifest.space,
    ...choices,
  };
  return () => [
    heading(
      ["The model, ", el("em", {}, "as built.")],
      "What it learned from, and how it did on what it was not shown.",
    ),
    definitions("dl.totals", totals),
    el(
      "div.model",
      {},
      section(manifest.simulated ? "Validation on simulated ratings" : "Validation", validation(manifest)),
      section("This version", definitions("dl.facts", facts)),
    ),
    terminal(MANIFEST),
  ];
}

const section = (title, content) => el("section", {}, el("header.rule", {}, el("h2", {}, title)), content);

function definitions(selector, entries) {
  const shown = (value) => (typeof value === "number" ? number(value) : String(value));
  const entry = ([name, value]) =>
    el("div", {}, el("dt", {}, sentence(name.replaceAll("_", " "))), el("dd", {}, shown(value)));
  return el(selector, {}, Object.entries(entries).map(entry));
}

function validation({ validation: scores, simulated, space }) {
  if (!scores.length) {
    const why =
      space === "learned" ? "There was too little data to hold any out." : "A classic space is not validated.";
    return notice("No validation scores", el("p", {}, `${why} To compare methods, run reelkin evaluate.`));
  }
  const caveat = "They show only that the model finds the patterns that were planted in the sample.";
  const longest = (metric) =>
    Math.max(
      ...scores.filter((score) => score.metric === metric).flatMap((score) => [score.value, score.baseline_value]),
    );
  return [
    simulated && notice("These scores are not real accuracy", el("p", {}, caveat)),
    scores.map((score) => chart(score, longest(score.metric))),
    el("p.quiet", {}, "The build chose its settings on these same held-out ratings, so the scores are optimistic."),
  ];
}

/** Bars start at zero, and those of one metric share an axis. */
function chart({ protocol, metric, cases, value, baseline, baseline_value: baselineValue }, longest) {
  const row = (selector, name, score) =>
    el(selector, {}, el("span", {}, name), bar(score, longest), el("b", {}, score.toFixed(3)));
  const about = el("span.quiet", {}, `${METRICS[metric] ?? metric} · ${counted(cases, "case")}`);
  return el(
    "figure.chart",
    {},
    el("figcaption", {}, el("h3", {}, PROTOCOLS[protocol] ?? protocol), about),
    row("div", "Reelkin", value),
    row("div.baseline", BASELINES[baseline] ?? baseline, baselineValue),
  );
}
