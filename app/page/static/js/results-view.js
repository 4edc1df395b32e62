// "Results": experiments, the rows' report and the scoreboard. Each follows the server.

import { send } from "./api.js";
import { el, heading, rule } from "./dom.js";
import { experimentForm } from "./experiment-form.js";
import { experiments } from "./experiments.js";
import { Panel } from "./panel.js";
import { report } from "./report.js";
import { scoreboard } from "./scoreboard.js";
import { terminal } from "./terminal.js";
import { sentence } from "./text.js";

const POLL_MILLISECONDS = 3000;
const REQUESTS = [{ path: "experiments" }, { path: "report" }, { path: "scoreboard" }];
const SIMULATED =
  "With the built-in sample, these figures say nothing of real viewers. " +
  "“reelkin demo --traffic” fills them with made-up ones.";

export async function resultsView({ simulated }, signal) {
  const [pages, ...replies] = await Promise.all([{ path: "pages" }, ...REQUESTS].map(send));
  const refusal = el("p.warning", { role: "alert" });
  const [tests, rows, scores] = [
    ["Experiments", (reply) => experiments(reply, act)],
    ["Rows", report],
    ["Scoreboard", scoreboard],
  ].map(([title, draw], at) => following(title, REQUESTS[at], replies[at], draw, signal));

  async function act(request, question) {
    if (question && !confirm(question)) return false;
    const fault = await send(request).then(
      () => "",
      ({ message }) => sentence(message),
    );
    refusal.textContent = fault;
    await tests.refresh();
    return !fault;
  }

  tests.element.firstChild.after(
    experimentForm(
      pages.items.map(({ name }) => name),
      act,
    ),
    refusal,
  );
  return () => [
    heading(["Results, ", el("em", {}, "on your traffic.")], "What was shown, what was played, and what it was worth."),
    simulated && el("p.caveat", {}, el("strong", {}, "Simulated. "), SIMULATED),
    el("div.results", {}, tests.element, el("div", {}, rows.element, scores.element)),
    terminal(...REQUESTS),
  ];
}

/** A section that says as of when it holds. If the server fails, the last figures stay, with the cause above them. */
function following(title, request, first, draw, signal) {
  const [panel, asOf, trouble] = [new Panel(), el("span.quiet"), el("p.warning", { role: "status" })];
  let [drawn, timer, latest] = [];

  function show(reply) {
    asOf.textContent = `As of ${new Date().toLocaleTimeString("en")}`;
    trouble.textContent = "";
    if (drawn === (drawn = JSON.stringify(reply))) return;
    const unfolded = Boolean(panel.element.querySelector("details[open]"));
    panel.show(() => reply, draw).then(() => panel.element.querySelector("details")?.toggleAttribute("open", unfolded));
  }

  async function refresh() {
    clearTimeout(timer);
    if (signal.aborted) return;
    const turn = (latest = Symbol());
    const reply = await send(request).catch((error) => error);
    if (turn !== latest) return;
    if (reply instanceof Error) trouble.textContent = `This can't be brought up to date: ${reply.message}.`;
    else show(reply);
    timer = setTimeout(refresh, POLL_MILLISECONDS);
  }

  show(first);
  timer = setTimeout(refresh, POLL_MILLISECONDS);
  return { refresh, element: el("section", { "aria-label": title }, rule(title, asOf), trouble, panel.element) };
}
