// Lets the eye follow a list as it changes: cards that stay slide to their new place, and new ones fade in.

const TIMING = { duration: 450, easing: "cubic-bezier(0.2, 0.8, 0.2, 1)" };

const cardsIn = (container) => [...container.querySelectorAll("[data-movie]")];

/** Call before the change. Returns the function to call after it. */
export function rememberPlaces(container) {
  const before = new Map(cardsIn(container).map((card) => [card.dataset.movie, [card.offsetLeft, card.offsetTop]]));
  return () => {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    for (const card of cardsIn(container)) {
      const [left, top] = before.get(card.dataset.movie) ?? [];
      const keyframes =
        left === undefined
          ? { opacity: [0, 1], scale: [0.96, 1] }
          : { translate: [`${left - card.offsetLeft}px ${top - card.offsetTop}px`, "0 0"] };
      card.animate(keyframes, TIMING);
    }
  };
}
