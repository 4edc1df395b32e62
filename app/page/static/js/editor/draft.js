// A stored page as one editor is changing it. Unsaved changes outlive a reload, with the version that they began from.

import { path, send } from "../api.js";
import { saved } from "../saved.js";

const PAGES = { path: "pages" };

const drafts = saved("sessionStorage", "reelkin.drafts");

const unsaved = () => new Map(drafts.read() ?? []);

/** The names of the pages that have unsaved changes. */
export const draftNames = () => [...unsaved().keys()];

/** JSON in which the order of an object's keys makes no difference. */
const canonical = (body) =>
  JSON.stringify(body, (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );

export class Draft {
  #stored;

  /** `pages` is the list of all. It is read before the page, so a save in between can only make `version` too old. */
  static async open(name) {
    const { items: pages } = await send(PAGES);
    const listed = pages.find((page) => page.name === name);
    return new Draft(name, pages, listed, listed ? await send({ path: path`pages/${name}` }) : {});
  }

  constructor(name, pages, listed, stored) {
    Object.assign(this, { name, pages, listed, body: stored, version: listed?.version ?? 0 });
    this.#stored = canonical(stored);
    Object.assign(this, unsaved().get(name));
    if (!this.isChanged) this.version = listed?.version ?? 0;
    this.keep();
  }

  get isChanged() {
    return canonical(this.body) !== this.#stored;
  }

  /** Whether someone else has saved since these changes began. */
  get isOvertaken() {
    return this.version !== (this.listed?.version ?? 0);
  }

  /** Call after each change to `body`. */
  keep() {
    if (!this.isChanged) return this.discard();
    drafts.write([...unsaved().set(this.name, { body: this.body, version: this.version })]);
  }

  discard() {
    drafts.write([...unsaved()].filter(([name]) => name !== this.name));
  }

  /** The request that saves it. Like the other writes, it is refused if the stored page is not at `version`. */
  saving(version = this.version) {
    return { method: "PUT", path: path`pages/${this.name}`, version, body: this.body };
  }

  undoing() {
    return { method: "POST", path: path`pages/${this.name}/undo`, version: this.version };
  }

  deleting() {
    return { method: "DELETE", path: path`pages/${this.name}`, version: this.version };
  }
}
