// "The model": the version being served, and its validation scores.

import { MANIFEST, send } from "./api.js";
import { el, fill, heading, notice, rule } from "./dom.js";
import { restart } from "./panel.js";
import { terminal } from "./terminal.js";
import { age, labelOf, number } from "./text.js";
import { validation } from "./validation.js";

const POLL_MILLISECONDS = 3000;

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
      section(manifest.simulated ? "Validation on simulated ratings" : "Validation", validation(manifest)),
      section("This version", definitions("dl.facts", facts)),
    ),
    terminal(MANIFEST),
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
