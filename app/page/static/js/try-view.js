// "Try it": a visitor rates movies, and the list follows.

import { send } from "./api.js";
import { el, heading } from "./dom.js";
import { pickList } from "./pick-list.js";
import { picker } from "./picker.js";
import { Picks } from "./picks.js";
import { recommendations } from "./recommendations.js";
import { scaleOf } from "./scale.js";

const POPULAR = { path: "movies", query: { n: 1000 } }; // also where the filters learn the genres

export async function tryView(manifest) {
  const scale = scaleOf(manifest);
  const [picks, { items: popular }] = await Promise.all([Picks.restore(scale), send(POPULAR)]);
  return () => [
    heading(
      ["Your next film, ", el("em", {}, "and why.")],
      `${scale ? "Rate" : "Mark"} a few movies that you have seen. The list changes with each one.`,
    ),
    el(
      "div.try",
      {},
      el("div", {}, picker(picks, popular), pickList(picks)),
      recommendations(picks, popular, manifest.version),
    ),
  ];
}
