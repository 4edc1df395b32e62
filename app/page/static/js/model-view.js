// "The model": the version being served, its scoreboard, and its validation scores beside their baselines.

import { MANIFEST, hasKey, send } from "./api.js";
import { bar, el, fill, heading, notice, rule } from "./dom.js";
import { Panel, restart } from "./panel.js";
import { SCOREBOARD, scoreboard } from "./scoreboard.js";
import { terminal } from "./terminal.js";
import { age, counted, labelOf, number } from "./text.js";

const POLL_MILLISECONDS = 3000;
const PROTOCOLS = {
  returning: "What a returning user watches next",
  live: "What an active user watches next",
  stream: "What is watched next, as ratings arrive",
  random: "Movies held out at random",
  ratings: "Error of predicted ratings",
};
const METRICS = { "ndcg@10": "nDCG@10", rmse: "RMSE" };
const BASELINES = { popularity: "Popularity", trending: "Trending", bias: "Averages" };

export function modelView(manifest, signal) {
  const { counts, scale, choices, created_at: built } = manifest;
  const since = el("time", { datetime: built, title: new Date(built).toLocaleString() }, age(built));
  const trouble = el("div.failed", { role: "status" }, failedBuilds(manifest.builds));
  let failures = manifest.builds.failures_in_a_row;
  const totals = {
    [scale ? "Ratings" : "Watches"]: counts.ratings,
    Users: counts.users,
    [scale ? "Movies rated" : "Movies watched"]: counts.movies,
    "In the catalog": counts.catalog,
  };
  const facts = {
    Version: manifest.version,
    Built: el("span", {}, since, `, in ${number(manifest.build_seconds)} s`),
    Input: manifest.source,
    Scale: scale ? `${number(scale.lowest)} to ${number(scale.highest)}` : "watches only",
    Space: manifest.space,
    ...choices,
  };

  /** A failure starts the page again too, which then says what is wrong. */
  async function poll() {
    const served = signal.aborted ? null : await send(MANIFEST).catch(() => null);
    if (signal.aborted) return;
    if (served?.version !== manifest.version) return restart();
    since.textContent = age(built);
    if (served.builds.failures_in_a_row !== failures) fill(trouble, failedBuilds(served.builds));
    failures = served.builds.failures_in_a_row;
    setTimeout(poll, POLL_MILLISECONDS);
  }

  setTimeout(poll, POLL_MILLISECONDS);
  const scores = new Panel();
  scores.show(() => send(SCOREBOARD), scoreboard);
  return () => [
    heading(
      ["The model, ", el("em", {}, "as built.")],
      "What it learned from, and how it did on what it was not shown.",
    ),
    trouble,
    definitions("dl.totals", totals),
    el(
      "div.model",
      {},
      el(
        "div",
        {},
        section("Scoreboard", scores.element),
        section(manifest.simulated ? "Validation on simulated ratings" : "Validation", validation(manifest)),
      ),
      section("This version", definitions("dl.facts", facts)),
    ),
    terminal(MANIFEST, ...(hasKey() ? [SCOREBOARD] : [])),
  ];
}

function failedBuilds({ failures_in_a_row: failures, last_success: success, last_error: error }) {
  if (!failures) return [];
  return notice(
    failures === 1 ? "The last build failed" : `The last ${number(failures)} builds failed`,
    el("p", {}, error ?? "Give a key to see the cause."),
    el("p.quiet", {}, `The last success was ${age(success)}. This model serves until there is another.`),
  );
}

const section = (title, content) => el("section", {}, rule(title), content);

function definitions(selector, entries) {
  const shown = (value) => (value instanceof Node ? value : typeof value === "number" ? number(value) : String(value));
  const entry = ([name, value]) => el("div", {}, el("dt", {}, labelOf(name)), el("dd", {}, shown(value)));
  return el(selector, {}, Object.entries(entries).map(entry));
}

function validation({ validation: scores, simulated, space }) {
  if (!scores.length) {
    const why =
      space === "learned" ? "There was too little data to hold any out." : "A classic space is not validated.";
    return notice("No validation scores", el("p", {}, why));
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
function chart(score, longest) {
  const { protocol, metric, cases, value, baseline, baseline_value: baselineValue } = score;
  const row = (selector, name, figure) =>
    el(selector, {}, el("span", {}, name), bar(figure, longest), el("b", {}, figure.toFixed(3)));
  const better = score.higher_is_better ? "higher" : "lower";
  const about = el("span.quiet", {}, `${METRICS[metric] ?? metric}, ${better} is better · ${counted(cases, "case")}`);
  return el(
    "figure.chart",
    {},
    el("figcaption", {}, el("h3", {}, PROTOCOLS[protocol] ?? labelOf(protocol)), about),
    row("div", "Reelkin", value),
    row("div.baseline", BASELINES[baseline] ?? labelOf(baseline), baselineValue),
  );
}
