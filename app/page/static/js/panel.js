// A part of the page that waits for the server: its loading state, its errors, and the request for a key.

import { KEY_PATTERN, hasKey, setKey } from "./api.js";
import { el, field, fill, notice } from "./dom.js";
import { sentence } from "./text.js";

const RETRY_MILLISECONDS = 2000;

/** Draws the page again from the manifest up, since a failure may mean that the model has changed. */
export const restart = () => dispatchEvent(new Event("restart"));

export class Panel {
  #latest = null;

  constructor(element = el("div")) {
    this.element = element;
    element.classList.add("panel");
  }

  /** Shows `draw(await load())`, unless a later call has overtaken it. Resolves to whether it did. */
  async show(load, draw) {
    const turn = (this.#latest = Symbol());
    const isLatest = () => turn === this.#latest;
    this.element.ariaBusy = true;
    try {
      const reply = await load();
      if (isLatest()) fill(this.element, draw(reply));
      return isLatest();
    } catch (error) {
      if (isLatest()) fill(this.element, failure(error));
      if (error.status === 503) {
        setTimeout(() => isLatest() && this.element.isConnected && this.show(load, draw), RETRY_MILLISECONDS);
      }
      return false;
    } finally {
      if (isLatest()) this.element.ariaBusy = false;
    }
  }
}

function failure(error) {
  if (error.status === 401) return keyForm();
  const detail = el("p", {}, sentence(error.message));
  if (error.status === 503) return notice("No model is ready yet", detail, el("p", {}, "This page keeps checking."));
  const again = el("button.button", { onclick: restart }, "Try again");
  const title = error.status === 403 ? "The server keeps this closed" : "That did not work";
  return el("div.failed", { role: "alert" }, notice(title, detail, again));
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
