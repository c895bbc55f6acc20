// What the job found when it ran a failure again, with the change and at the base.

import { h, joined } from "./dom.js";
import { badge } from "./parts.js";

function side(name, counts) {
  const results = counts
    .filter(([count]) => count > 0)
    .map(([count, result, text]) => badge(result, `${count} ${text}`));
  return h("span", `${name} `, results.length > 0 ? joined(results, " ") : "it was not run");
}

export function experimentFacts(tried) {
  if (!tried) return null;
  const change = side("Run again with the change:", [
    [tried.failed, "introduced", "failed"],
    [tried.passed, "success", "passed"],
  ]);
  const base = side("At the base:", [
    [tried.base_failed, "introduced", "failed alike"],
    [tried.base_differed, "unknown", "failed in another way"],
    [tried.base_passed, "success", "passed"],
  ]);
  return h(
    "p.facts.experiment",
    h("b", "Experiments"),
    change,
    tried.new_test ? h("span", "The base lacks this test.") : base,
  );
}
