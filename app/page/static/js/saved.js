// What outlives a reload. A browser may refuse storage; then a value lasts as long as the page.

/** `area` is "localStorage" or "sessionStorage". */
export function saved(area, name) {
  let unsaved;
  return {
    name,
    read() {
      try {
        return unsaved === undefined ? JSON.parse(window[area].getItem(name)) : unsaved;
      } catch {
        return null;
      }
    },
    write(value) {
      try {
        window[area].setItem(name, JSON.stringify(value));
        unsaved = undefined;
      } catch (error) {
        console.warn(`${name} will not survive a reload`, error);
        unsaved = value;
      }
    },
  };
}
