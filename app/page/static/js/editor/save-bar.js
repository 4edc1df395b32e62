// Saving a page and taking a save back. The server refuses either if someone else has saved meanwhile.

import { send } from "../api.js";
import { el, fill } from "../dom.js";
import { age } from "../text.js";
import { inPlainWords } from "./preview.js";

const STALE = 412;
const DELETED = "Deleted.";
const READ_ONLY =
  "This key can't change pages. Choose “Forget key” and give the server's REELKIN_API_KEY. Your changes are kept.";

/** `reopen` reads the page again, and takes the words to show then. They come back as `news`. */
export function saveBar(draft, reopen, news) {
  const [status, buttons] = [el("p", { role: "status" }), el("div")];
  const element = el("div.save-bar", { tabindex: -1 }, status, buttons);

  /** Nothing can be edited meanwhile, since the page is then read again. */
  async function write(request, done) {
    const editor = element.parentElement;
    editor.inert = true;
    const error = await send(request).then(() => null, (refusal) => refusal);
    editor.inert = false;
    if (!error) return discard(done);
    if (error.status === STALE) return reopen("Someone else has changed this page, so nothing was done. This is their version.");
    const cause = [401, 403].includes(error.status) ? READ_ONLY : `${inPlainWords(error.message)}.`;
    fill(status, el("span.warning", {}, error.status ? "Nothing was changed. " : "", cause));
    element.focus();
  }

  function discard(words) {
    draft.discard();
    reopen(words);
  }

  const button = (selector, words, onclick) => el(selector, { onclick }, words);
  const save = (words, version) => button("button.button", words, () => write(draft.saving(version), "Saved. Viewers get it now."));
  const undo = (words) => button("button.link", words, () => write(draft.undoing(), "Undone. Viewers get the page as it was before."));
  const remove = () => confirm(`Delete the page “${draft.name}”?`) && write(draft.deleting(), DELETED);

  function state() {
    const { listed, isChanged, isOvertaken } = draft;
    if (isChanged && isOvertaken) {
      const what = listed ? `saved this page ${age(new Date(1000 * listed.saved_at))}` : "deleted this page";
      const words = el("strong.warning", {}, `Someone else ${what}, while you were editing. Your changes are not saved.`);
      return [words, button("button.link", "Drop mine", () => discard("This is their version.")), save("Replace theirs", listed?.version ?? 0)];
    }
    if (isChanged) return ["Unsaved changes", button("button.link", "Discard", () => discard("Discarded.")), save("Save")];
    if (!listed) return [news ?? "Not saved yet.", news === DELETED && undo("Undo"), save("Save")];
    const words = news ?? `Saved ${age(new Date(1000 * listed.saved_at))}.`;
    return [words, button("button.link", "Delete", remove), undo("Undo last save")];
  }

  /** The buttons stay while they mean the same: leaving a field for one of them is a change too, in mid-click. */
  function draw() {
    const [words, ...actions] = state();
    fill(status, words);
    if (buttons.textContent !== actions.map((action) => action.textContent ?? "").join("")) fill(buttons, actions);
    news = undefined;
  }

  draw();
  return { element, draw };
}
