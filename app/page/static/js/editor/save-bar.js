// Saving a page and taking a save back. The server refuses either if someone else has saved meanwhile.

import { send } from "../api.js";
import { el, fill } from "../dom.js";
import { age } from "../text.js";
import { inPlainWords } from "./preview.js";

const STALE = 412;
const SAVED = "Saved. Viewers get it now.";
const UNDONE = "Undone. Viewers get the page as it was before.";
const OVERTAKEN = "Someone else has changed this page, so nothing was done. This is their version.";
const DELETED = "Deleted.";
const READ_ONLY =
  "This key can't change pages. Choose “Forget key” and give the server's REELKIN_API_KEY. Your changes are kept.";

/**
 * `reopen` reads the page again. It takes {words, undone}: what to say then, and the body that an undo took back. They
 * come back as `news`. On a phone the preview is out of sight, so the bar also leads to it.
 */
export function saveBar(draft, preview, reopen, news) {
  const [status, buttons] = [el("p", { role: "status" }), el("div")];
  const jump = el("button.link.jump", { onclick: () => preview.scrollIntoView() }, "Preview");
  const element = el("div.save-bar", { tabindex: -1 }, status, jump, buttons);

  /** Nothing can be edited meanwhile, since the page is then read again. */
  async function write(request, words, undone) {
    const editor = element.parentElement;
    editor.inert = true;
    const error = await send(request).then(
      () => null,
      (refusal) => refusal,
    );
    editor.inert = false;
    if (!error) return discard(words, undone);
    if (error.status === STALE) return reopen({ words: OVERTAKEN });
    const cause = [401, 403].includes(error.status) ? READ_ONLY : `${inPlainWords(error.message)}.`;
    fill(status, el("span.warning", {}, error.status ? "Nothing was changed. " : "", cause));
    element.focus();
  }

  function discard(words, undone) {
    draft.discard();
    reopen({ words, undone });
  }

  const button = (selector, words, onclick) => el(selector, { onclick }, words);
  const save = (words, version) => button("button.button", words, () => write(draft.saving(version), SAVED));
  const undo = (words) =>
    button("button.link", words, () => write(draft.undoing(), UNDONE, draft.listed && draft.body));
  const redo = (body) => body && button("button.link", "Redo", () => write({ ...draft.saving(), body }, SAVED));
  const remove = () => confirm(`Delete the page “${draft.name}”?`) && write(draft.deleting(), DELETED);

  function state() {
    const { listed, isChanged, isOvertaken } = draft;
    if (isChanged && isOvertaken) {
      const what = listed ? `saved this page ${age(new Date(1000 * listed.saved_at))}` : "deleted this page";
      const words = el(
        "strong.warning",
        {},
        `Someone else ${what}, while you were editing. Your changes are not saved.`,
      );
      return [
        words,
        button("button.link", "Drop mine", () => discard("This is their version.")),
        save("Replace theirs", listed?.version ?? 0),
      ];
    }
    if (isChanged)
      return ["Unsaved changes", button("button.link", "Discard", () => discard("Discarded.")), save("Save")];
    if (!listed)
      return [
        news?.words ?? "Not saved yet.",
        news?.words === DELETED && undo("Undo"),
        redo(news?.undone),
        save("Save"),
      ];
    const words = news?.words ?? `Saved ${age(new Date(1000 * listed.saved_at))}.`;
    return [words, button("button.link", "Delete", remove), redo(news?.undone), undo("Undo last save")];
  }

  /** The buttons stay while they mean the same: leaving a field for one of them is a change too, in mid-click. */
  function draw() {
    const [words, ...actions] = state();
    fill(status, words);
    if (buttons.textContent !== actions.map((action) => action?.textContent ?? "").join("")) fill(buttons, actions);
    news = undefined;
  }

  draw();
  return { element, draw };
}
