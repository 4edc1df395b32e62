// Where the visitor is. All of it stands in the address's fragment, so that Back, a reload and a shared link work.

export const place = () => new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")); // a key may hold a plus

/** A fragment with these parameters. An empty one is left out. */
export function linkTo(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `#${new URLSearchParams(given).toString().replaceAll("+", "%20")}`;
}

/** A fragment that keeps what is not named. */
export const linkWith = (changes) => linkTo({ ...Object.fromEntries(place()), ...changes });

/** Changes the address, and adds no step for Back. */
export const amend = (changes) => history.replaceState(history.state, "", linkWith(changes));

// How far the visitor has scrolled and unfolded stands in the history's entry, which Back and a reload bring back.

export const recalled = (name) => history.state?.[name];

export const remember = (changes) => history.replaceState({ ...history.state, ...changes }, "");

/** Call on arriving. Returns what to call once the content is there, which tells whether there was a place to go to. */
export function returner() {
  const top = recalled("scrollY");
  return () => {
    if (top !== undefined) scrollTo(0, top);
    return top !== undefined;
  };
}

const rememberScroll = () => remember({ scrollY });
addEventListener("scrollend", rememberScroll);
addEventListener("click", ({ target }) => target.closest("a") && rememberScroll(), { capture: true });
