// What outlives a reload. A browser may refuse storage; then the page works on without it.

/** `area` is "localStorage" or "sessionStorage". */
export function saved(area, name) {
  return {
    read() {
      try {
        return JSON.parse(window[area].getItem(name));
      } catch {
        return null;
      }
    },
    write(value) {
      try {
        window[area].setItem(name, JSON.stringify(value));
      } catch (error) {
        console.warn(`${name} will not survive a reload`, error);
      }
    },
  };
}
