// Titles, numbers and dates, as people write them.

const ARTICLES = "The|An?|Les?|L[ao]s?|L'|Il|El|Der|Die|Das|De[nt]|Une?|Eine?";
const SORTED_TITLE = new RegExp(`(^|\\((?:a\\.k\\.a\\. )?)([^()]+?), (${ARTICLES})(?=$|:|\\)| \\()`, "g");
const SECONDS_IN = { year: 31_557_600, month: 2_629_800, day: 86_400, hour: 3600, minute: 60 };

/** "Matrix, The" becomes "The Matrix", also within brackets. A movie with no title goes by its id. */
export function titleOf({ movie, title }) {
  if (!title) return `Movie ${movie}`;
  return title.replace(SORTED_TITLE, (whole, opening, rest, article) => {
    if (rest.startsWith(`${article},`)) return whole; // "Die, Mommie, Die"
    return `${opening}${article}${article.endsWith("'") ? "" : " "}${rest}`;
  });
}

/** Without the other titles in brackets after it. */
export const shortTitleOf = (movie) => titleOf(movie).replace(/( \([^()]*\))+$/, "");

/** With its year, which tells a remake from the original. */
export const nameOf = (movie) => titleOf(movie) + (movie.year ? ` (${movie.year})` : "");

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 3 });

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** An attribute's or a setting's name. */
export const labelOf = (name) => sentence(name.replaceAll("_", " "));

export const percent = (share) => share.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 });

export const signed = (share) => (share < 0 ? "−" : "+") + percent(Math.abs(share));

/** Of an ISO date. */
export const secondsOf = (date) => Date.parse(date) / 1000;

export const moment = (seconds) =>
  new Date(seconds * 1000).toLocaleString("en", { month: "short", day: "numeric", hour: "numeric", minute: "numeric" });

/** In the reader's time zone. Midnight UTC stands for a date with no time, which is the same day everywhere. */
export function day(seconds) {
  const timeZone = seconds % SECONDS_IN.day === 0 ? "UTC" : undefined;
  return new Date(seconds * 1000).toLocaleDateString("en", { dateStyle: "medium", timeZone });
}

export function age(moment) {
  const seconds = (Date.now() - Date.parse(moment)) / 1000;
  const [unit, length] = Object.entries(SECONDS_IN).find(([, size]) => seconds >= size) ?? [];
  return unit ? `${counted(Math.floor(seconds / length), unit)} ago` : "just now";
}
