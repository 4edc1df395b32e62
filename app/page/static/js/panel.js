// A part of the page that waits for the server: its loading state, its errors, and the request for a key.

import { KEY_PATTERN, hasKey, setKey } from "./api.js";
import { el, field, fill, notice } from "./dom.js";
import { sentence } from "./text.js";

const RETRY_MILLISECONDS = 2000;
const PASSING = [0, 502, 503, 504]; // the statuses of faults that may mend themselves

/** Draws the page again from the manifest up, since a failure may mean that the model has changed. */
export const restart = () => dispatchEvent(new Event("restart"));

export class Panel {
  #latest = null;

  constructor(element = el("div")) {
    this.element = element;
    element.classList.add("panel");
  }

  /** Shows `draw(await load())`, unless a later call has overtaken it. Resolves to whether it did. */
  show(load, draw) {
    this.element.ariaBusy = true;
    return this.#attempt(load, draw, (this.#latest = Symbol()));
  }

  async #attempt(load, draw, turn, lastFault) {
    const isLatest = () => turn === this.#latest;
    try {
      const reply = await load();
      await this.#released();
      if (isLatest()) fill(this.element, draw(reply));
      return isLatest();
    } catch (error) {
      if (isLatest() && error.message !== lastFault) {
        fill(this.element, failure(error));
        this.element.querySelector("[type=password]")?.focus({ preventScroll: true });
      }
      const again = () => isLatest() && this.element.isConnected && this.#attempt(load, draw, turn, error.message);
      if (PASSING.includes(error.status)) setTimeout(again, RETRY_MILLISECONDS);
      return false;
    } finally {
      if (isLatest()) this.element.ariaBusy = false;
    }
  }

  /** A control that is replaced while it is held down never gets its click. */
  async #released() {
    while (this.element.querySelector(":is(a, button):active")) await new Promise((wake) => setTimeout(wake, 50));
  }
}

function failure({ status, message }) {
  if (status === 401) return keyForm();
  const [words, command] = message.split(/(?<= with:) (.*)/s);
  const detail = [el("p", {}, sentence(words)), command && el("pre.command", { tabindex: 0 }, command)];
  const next = PASSING.includes(status)
    ? el("p.quiet", {}, "This page keeps checking.")
    : el("button.button", { onclick: restart }, "Try again");
  return el("div.failed", { role: "alert" }, notice(headline(status, message), detail, next));
}

function headline(status, message) {
  if (message.startsWith("the server is starting")) return "Nearly ready";
  if (message.startsWith("there is no model")) return "No model has been built yet";
  if (message.startsWith("there is no undamaged model")) return "The model is damaged";
  if (message.startsWith("the database")) return "The database is down";
  if (message.startsWith("the server is busy")) return "The server is busy";
  if (/^the server (failed to run|can't \w+) model/.test(message)) return "The model can't be used";
  if (status === 403) return "The server keeps this closed";
  return PASSING.includes(status) ? "The server is not available" : "That did not work";
}

function keyForm() {
  const input = el("input", { type: "password", required: "", pattern: KEY_PATTERN, autocomplete: "off" });

  function unlock(event) {
    event.preventDefault();
    setKey(input.value);
    restart();
  }

  return notice(
    "This needs a key",
    el("p", {}, "Give the server's REELKIN_READ_KEY or REELKIN_API_KEY. It is kept only for this tab."),
    hasKey() && el("p.warning", { role: "alert" }, "The server refused the last key."),
    el("form.inline", { onsubmit: unlock }, field("Key", input), el("button.button", {}, "Unlock")),
  );
}
