#include "adapters/link/leases.hpp"

#include <charconv>
#include <random>

#include <fmt/core.h>

namespace redcause::nats {

using std::chrono::milliseconds;

Leases::Bucket::Bucket(const Link& link) : connection{link.config} {
  kvConfig bucket{};
  kvConfig_Init(&bucket);
  bucket.Bucket = "REDCAUSE_LEASES";
  bucket.Replicas = link.config.replicas;
  auto status = js_KeyValue(store.out(), connection.jetstream(), bucket.Bucket);
  if (status == NATS_NOT_FOUND) status = js_CreateKeyValue(store.out(), connection.jetstream(), &bucket);
  check(status, fmt::format("cannot open {}{}", bucket.Bucket, connection.objection()));
}

// The random number keeps two hubs apart even if they were given the same name.
Leases::Leases(const Link& link)
    : m_link{link},
      m_value{
          fmt::format("{} ms for {} ({:08x})", link.config.lease.count(), link.config.name, std::random_device{}())} {}

LinkReport::Lease Leases::claim(const std::string& repo) try {
  if (!m_bucket) m_bucket.emplace(m_link);
  return claim_in(m_bucket->store.get(), repo);
} catch (const std::exception&) {
  m_bucket.reset();
  throw;
}

LinkReport::Lease Leases::claim_in(kvStore* store, const std::string& repo) {
  const auto key = to_hex(hash_of(repo));
  const auto lease = m_link.config.lease;
  Owned<kvEntry, kvEntry_Destroy> entry;
  const auto found = kvStore_Get(entry.out(), store, key.c_str());
  if (found != NATS_NOT_FOUND) check(found, "cannot read a lease");
  const auto time = Clock::now();
  const auto revision = found == NATS_OK ? kvEntry_Revision(entry.get()) : 0;
  const std::string_view holder = found == NATS_OK ? kvEntry_ValueString(entry.get()) : m_value.c_str();
  if (holder != m_value) {
    auto& seen = m_seen[repo];
    // Restart the wait if the key has changed, or if our bot stopped asking: it would not know that another bot has
    // written meanwhile.
    if (seen.revision != revision || time - seen.last > lease / 2) seen = {revision, time};
    seen.last = time;
    auto its_lease = lease.count();
    std::from_chars(holder.begin(), holder.end(), its_lease);
    if (time - seen.since < milliseconds{its_lease}) return {repo, 0, true};
  }
  // A hub that is behind would write verdicts that are out of date.
  if (time - m_link.caught_up_at.load() > lease / 2) return {repo, 0, holder != m_value};
  const auto written = revision == 0 ? kvStore_CreateString(nullptr, store, key.c_str(), m_value.c_str())
                                     : kvStore_UpdateString(nullptr, store, key.c_str(), m_value.c_str(), revision);
  if (written == NATS_ERR) return {repo};  // Another hub was quicker.
  check(written, fmt::format("cannot write a lease{}", m_bucket->connection.objection()));
  return {repo, (lease / 2 - (Clock::now() - time)) / milliseconds{1}};
}

}  // namespace redcause::nats
