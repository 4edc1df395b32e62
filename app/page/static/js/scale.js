// Five stars, laid over whatever scale the model's ratings have.

import { number } from "./text.js";

const LIKED_FROM = 0.65; // of the way up the scale: 3.5 of 0.5 to 5, 4 of 1 to 5, 7 of 0 to 10

/** Null where there is nothing to choose: the data holds only watches, or one and the same rating. */
export const scaleOf = ({ scale }) => (scale && scale.lowest < scale.highest ? new Scale(scale) : null);

class Scale {
  constructor({ lowest, highest }) {
    this.lowest = lowest;
    this.highest = highest;
    this.span = highest - lowest;
    this.isStars = highest === 5 && lowest >= 0 && lowest <= 1;
    this.decimals = Math.max(0, Math.ceil(Math.log10(30 / this.span))); // enough for 30 distinct values
    this.range = `${number(lowest)} to ${number(highest)}`;
  }

  /** Unless the scale is in stars already, one star is its lowest rating and five are its highest. */
  ratingOf(stars) {
    const rating = this.isStars ? stars : this.lowest + ((stars - 1) / 4) * this.span;
    return Math.min(Math.max(Number(rating.toFixed(this.decimals + 2)), this.lowest), this.highest);
  }

  /** Null for what is no rating on this scale. */
  starsOf(rating) {
    if (!Number.isFinite(rating) || rating < this.lowest || rating > this.highest) return null;
    return this.isStars ? rating : 1 + (4 * (rating - this.lowest)) / this.span;
  }

  isLiked(rating) {
    return Number.isFinite(rating) && rating >= this.lowest + LIKED_FROM * this.span;
  }

  /** "★ 4.5" or "7.5 / 10". */
  label(rating) {
    return this.#withUnit(number(rating));
  }

  estimate(rating) {
    const digits = { minimumFractionDigits: this.decimals, maximumFractionDigits: this.decimals };
    return this.#withUnit(rating.toLocaleString("en", digits));
  }

  #withUnit(text) {
    return this.isStars ? `★ ${text}` : `${text} / ${number(this.highest)}`;
  }
}
