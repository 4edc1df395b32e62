// Says what has changed, and takes it back. Ctrl+Z does so too, also once the bar has gone.

import { el, fill } from "./dom.js";

const SHOWN_FOR = 8000; // milliseconds
// These have an undo of their own.
const TYPED_IN = "input:is([type=search], [type=number], [type=password]):not(:placeholder-shown)";

/** On a phone the rows are out of sight, so it also leads to `rows`. */
export function undoBar(picks, rows, signal) {
  const [words, buttons] = [el("p", { role: "status" }), el("div")];
  const bar = el("div.undo", {}, words, buttons);
  const close = () => draw({});
  let timer;

  function closeLater() {
    clearTimeout(timer);
    timer = setTimeout(() => (bar.matches(":focus-within") || isPointedAt() ? closeLater() : close()), SHOWN_FOR);
  }

  const isPointedAt = () => matchMedia("(hover: hover)").matches && bar.matches(":hover");

  function draw({ message, undone }) {
    const undo = { title: "Ctrl+Z", "aria-keyshortcuts": "Control+Z Meta+Z", onclick: () => picks.undo() };
    bar.classList.toggle("open", Boolean(message));
    fill(words, message);
    fill(
      buttons,
      message && [
        el("button.link.jump", { onclick: () => rows.scrollIntoView() }, "Your picks"),
        !undone && el("button.link", undo, "Undo", el("kbd", { "aria-hidden": true }, "Ctrl+Z")),
        el("button.remove", { "aria-label": "Close", onclick: close }, "×"),
      ],
    );
    if (message) closeLater();
  }

  function undoByKey(event) {
    if (!(event.ctrlKey || event.metaKey) || event.key !== "z" || event.target.matches(TYPED_IN)) return;
    event.preventDefault();
    picks.undo();
  }

  addEventListener("keydown", undoByKey, { signal });
  picks.addEventListener("change", ({ detail }) => draw(detail));
  return bar;
}
