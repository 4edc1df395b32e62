// The build's validation scores beside their baselines, and what they amount to.

import { bar, el, notice } from "./dom.js";
import { counted, labelOf } from "./text.js";

const CLEARLY = 3; // standard errors. With 2, the best of the settings that a build tries would win by luck.
const NOTICEABLY = 0.005; // of the baseline's score
const PROTOCOLS = {
  returning: "What a returning user watches next",
  live: "What an active user watches next",
  stream: "What is watched next, as ratings arrive",
  random: "Movies held out at random",
  ratings: "Error of predicted ratings",
};
const METRICS = {
  "ndcg@10": [
    "nDCG@10",
    "is 1 when the movies that a user went on to watch lead their top ten, and 0 when none is in it.",
  ],
  rmse: ["RMSE", "is about how far a predicted rating is from the real one."],
};
const BASELINES = { popularity: "Popularity", trending: "Trending", bias: "Averages" };

const nameOf = ({ baseline }) => BASELINES[baseline] ?? labelOf(baseline);
const marginOf = (score) => Math.max(CLEARLY * score.standard_error, NOTICEABLY * score.baseline_value);

/** 1 if it is clearly better than its baseline, -1 if clearly worse, and otherwise 0. */
function standing(score) {
  const lead = (score.value - score.baseline_value) * (score.higher_is_better ? 1 : -1);
  return score.standard_error !== null && Math.abs(lead) > marginOf(score) ? Math.sign(lead) : 0;
}

export function validation({ validation: scores, simulated, space }) {
  if (!scores.length) {
    const why =
      space === "learned" ? "There was too little data to hold any out." : "A classic space is not validated.";
    return notice("No validation scores", el("p", {}, why));
  }
  const caveat = "They show only that the model finds the patterns that were planted in the sample.";
  const ofMetric = (metric) => scores.filter((score) => score.metric === metric);
  const longest = (metric) => Math.max(...ofMetric(metric).flatMap((score) => [score.value, score.baseline_value]));
  const terms = Object.entries(METRICS).filter(([metric]) => ofMetric(metric).length);
  return [
    simulated && notice("These scores are not real accuracy", el("p", {}, caveat)),
    verdict(scores.filter((score) => score.metric !== "rmse")),
    scores.map((score) => chart(score, longest(score.metric))),
    terms.map(([, [name, meaning]]) => el("p.quiet", {}, el("b", {}, name), ` ${meaning}`)),
    el("p.quiet", {}, "The build chose its settings on these same held-out ratings, so the scores are optimistic."),
  ];
}

function verdict(lists) {
  if (!lists.length) return null;
  const wins = lists.filter((score) => standing(score) > 0).length;
  const [title, words] = wins
    ? [
        "Better than popularity. ",
        `Its lists clearly beat a list of hits in ${wins} of ${counted(lists.length, "test")}.`,
      ]
    : [
        "No better than popularity. ",
        "Its lists don't clearly beat a list of hits in any test. The ratings may be too few, or the wrong columns may " +
          "have been read.",
      ];
  return el(wins ? "p.verdict.won" : "p.verdict", {}, el("strong", {}, title), words);
}

/** Bars start at zero, and those of one metric share an axis. */
function chart(score, longest) {
  const { protocol, metric, cases, value, baseline_value: baselineValue, standard_error: error } = score;
  const row = (selector, name, figure) =>
    el(selector, {}, el("span", {}, name), bar(figure, longest), el("b", {}, figure.toFixed(3)));
  const better = score.higher_is_better ? "higher" : "lower";
  const about = `${METRICS[metric]?.[0] ?? metric}, ${better} is better · ${counted(cases, "case")}`;
  const outcome = `${["Worse", "No better", "Better"][standing(score) + 1]} than ${nameOf(score).toLowerCase()}`;
  const [gap, margin] = [Math.abs(value - baselineValue), marginOf(score)].map((figure) => figure.toFixed(3));
  return el(
    "figure.chart",
    {},
    el("figcaption", {}, el("h3", {}, PROTOCOLS[protocol] ?? labelOf(protocol)), el("span.quiet", {}, about)),
    row(standing(score) > 0 ? "div" : "div.baseline", "Reelkin", value),
    row("div.baseline", nameOf(score), baselineValue),
    error !== null && el("p.quiet", {}, `${outcome}: the gap is ${gap}, where luck could give ${margin}.`),
  );
}
