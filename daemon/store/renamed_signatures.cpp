#include "store/renamed_signatures.hpp"

#include <algorithm>

#include "scan/extract/identity.hpp"
#include "store/facts.hpp"

namespace redcause {

std::vector<Failure> named_failures(const Scan& scan) {
  auto failures = scan.recovered;
  failures.insert(failures.end(), scan.rule_match.begin(), scan.rule_match.end());
  for (const auto& candidate : scan.candidates) {
    if (candidate.failure.tier != Tier::wrapper && !candidate.yielded) failures.push_back(candidate.failure);
  }
  for (auto& failure : failures) identify(failure, failure.excerpt.text);
  return failures;
}

std::vector<Ruling> under_every_signature(Database& db, const Ruling& ruling) {
  std::vector all{ruling};
  if (ruling.signature.empty()) return all;
  for (auto& signature : db.column<std::string>(
           "SELECT signature FROM renamed_signatures WHERE repo = ? AND former = ? ORDER BY signature", ruling.repo,
           ruling.signature)) {
    all.emplace_back(ruling).signature = std::move(signature);
  }
  return all;
}

std::vector<Ruling> rulings_in_force(Database& db, std::string_view repo) {
  std::vector<Ruling> all;
  for (const auto& ruling : load_rulings(db, repo)) {
    if (in_force(ruling)) std::ranges::move(under_every_signature(db, ruling), std::back_inserter(all));
  }
  return all;
}

bool follow_signature(Database& db, const Ruling& ruling, std::span<const Failure> before,
                      std::span<const Failure> now) {
  const auto forms = under_every_signature(db, ruling);
  const auto name_in = [&](const Failure& failure) {
    for (const auto& form : forms) {
      if (const auto name = from_hex(form.signature).value_or(0); is_named_by(failure, name)) return name;
    }
    return Hash{0};
  };
  for (const auto& old : before) {
    const auto name = name_in(old);
    if (name == 0) continue;
    if (std::ranges::any_of(now, name_in)) return false;
    auto same = std::ranges::find(now, old.line, &Failure::line);
    if (same == now.end() && !old.subject.empty() && std::ranges::count(now, old.subject, &Failure::subject) == 1) {
      same = std::ranges::find(now, old.subject, &Failure::subject);
    }
    if (same == now.end()) continue;
    db.run("INSERT OR IGNORE INTO renamed_signatures VALUES (?, ?, ?)", ruling.repo, ruling.signature,
           to_hex(name == old.details ? same->details : same->signature));
    return true;
  }
  return false;
}

}  // namespace redcause
