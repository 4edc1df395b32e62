// Lets the eye follow a list as it changes: cards that stay in their line slide along it, and others fade in.

const TIMING = { duration: 450, easing: "cubic-bezier(0.2, 0.8, 0.2, 1)" };

const cardsIn = (container) => [...container.querySelectorAll(".card")];
const shelvesIn = (container) => [...container.querySelectorAll(".shelf")];

/** Call before the change. Returns the function to call after it. */
export function rememberPlaces(container) {
  const before = new Map(cardsIn(container).map((card) => [card.dataset.key, [card.offsetLeft, card.offsetTop]]));
  const scrolled = new Map(shelvesIn(container).map((shelf) => [shelf.ariaLabel, shelf.scrollLeft]));
  return () => {
    for (const shelf of shelvesIn(container)) shelf.scrollLeft = scrolled.get(shelf.ariaLabel) ?? 0;
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    for (const card of cardsIn(container)) {
      const [left, top] = before.get(card.dataset.key) ?? [];
      const keyframes =
        top !== card.offsetTop
          ? { opacity: [0, 1], scale: [0.96, 1] }
          : { translate: [`${left - card.offsetLeft}px`, "0"] };
      card.animate(keyframes, TIMING);
    }
  };
}
