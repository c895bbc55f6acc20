import { h } from "./dom.js";

export const DAY = 86_400_000;

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const shortSha = (sha) => (/^[0-9a-f]{32,}$/.test(sha) ? sha.slice(0, 7) : sha);
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** A regular expression that matches just this text, in JavaScript and in RE2. */
export const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

export function percent(part, whole = 1) {
  const value = whole > 0 ? (100 * part) / whole : 0;
  return `${value.toFixed(value > 0 && value < 10 ? 1 : 0)}%`;
}

/** Never rounded to certainty. */
export function chance(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return share < 1 && share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`;
}

export function duration(seconds) {
  const both = (count, per, large, small) =>
    `${Math.floor(count / per)} ${large}${count % per ? ` ${count % per} ${small}` : ""}`;
  if (seconds > 0 && seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${Number(seconds.toFixed(1))} s`;
  if (seconds < 3600) return both(Math.round(seconds), 60, "min", "s");
  if (seconds < 3 * 86_400) return both(Math.round(seconds / 60), 60, "h", "min");
  return `${Math.round(seconds / 86_400)} days`;
}

const DATE = { day: "numeric", month: "short" };
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const [utcDay, withoutYear, withYear] = [
  { ...DATE, year: "numeric", timeZone: "UTC" },
  { ...DATE, ...CLOCK },
  { ...DATE, ...CLOCK, year: "numeric" },
].map((options) => new Intl.DateTimeFormat("en-GB", options));

/** Days are counted in UTC. */
export const dayText = (time) => utcDay.format(new Date(time));

/** In the reader's own zone. */
export function when(time) {
  if (!time) return null;
  const date = new Date(time);
  const format = Math.abs(Date.now() - date) < 300 * DAY ? withoutYear : withYear;
  return h("time", { datetime: time, title: time }, format.format(date));
}

/** The daemon's sentences have all outside text between backticks. */
export function sentence(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
}
