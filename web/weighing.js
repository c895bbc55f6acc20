// How the evidence about a failure was weighed.

import { chance, number, sentence } from "./format.js";
import { fold, table } from "./parts.js";

const CAUSES = { change: "Change", trunk: "Trunk", environment: "Environment", chance: "Chance" };

/** The starting odds, what each piece of evidence multiplies them by, and the shares that result. */
export function weighing(weights, key) {
  if (!(weights?.length > 0)) return null;
  const odds = (cause) => weights.reduce((product, weight) => product * weight[cause], 1);
  const total = Object.keys(CAUSES).reduce((sum, cause) => sum + odds(cause), 0);
  const result = { text: "So the chances are:" };
  const figure = (cause) => (row) => {
    if (row === result) return chance(odds(cause) / total);
    if (row === weights[0]) return number(row[cause]);
    return row[cause] !== 1 && `×${number(row[cause])}`;
  };
  const figures = Object.entries(CAUSES).map(([cause, title]) => [`${title}.number`, figure(cause)]);
  const columns = { "Evidence.wide": ({ text }) => sentence(text), ...Object.fromEntries(figures) };
  return fold("How it was weighed", `weighing ${key}`, table([...weights, result], columns));
}
