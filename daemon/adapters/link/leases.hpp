#pragma once

#include "adapters/link/link.hpp"
#include "adapters/link/nats.hpp"

namespace redcause::nats {

/// The right to write to a repository's PRs is a key in JetStream, which its holder keeps rewriting. Another hub takes
/// a key that it has seen stand still for a whole lease. The holder stops at half of that, and no clocks need agree.
class Leases {
public:
  explicit Leases(const Link& link);

  /// Renews or takes the lease if it can. Throws if NATS does not answer, and may then be called again.
  LinkReport::Lease claim(const std::string& repo);

private:
  struct Seen {
    std::uint64_t revision = 0;
    Clock::time_point since, last;
  };
  struct Bucket {
    explicit Bucket(const Link& link);

    Connection connection;
    Owned<kvStore, kvStore_Destroy> store;
  };

  LinkReport::Lease claim_in(kvStore* store, const std::string& repo);

  const Link& m_link;
  std::string m_value;
  std::optional<Bucket> m_bucket;
  std::map<std::string, Seen> m_seen;
};

}  // namespace redcause::nats
