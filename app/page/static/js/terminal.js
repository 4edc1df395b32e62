// The curl commands for what is on the screen.

import { curl, hasKey } from "./api.js";
import { el } from "./dom.js";

export function terminal(...requests) {
  const commands = el("pre", { tabindex: 0 }, requests.map(curl).join("\n"));
  const button = el("button.link", { onclick: copy, "aria-live": "polite" }, "Copy");

  async function copy() {
    try {
      await navigator.clipboard.writeText(commands.textContent);
      button.textContent = "Copied";
    } catch {
      // Plain HTTP has no clipboard, except on loopback.
      getSelection().selectAllChildren(commands);
      button.textContent = "Selected";
    }
  }

  const title = `The same from a terminal${hasKey() ? ", with your key in REELKIN_API_KEY" : ""}`;
  return el("figure.terminal", {}, el("figcaption", {}, el("span", {}, title), button), commands);
}
