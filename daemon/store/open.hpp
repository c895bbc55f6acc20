#pragma once

#include <memory>

#include "base/file.hpp"
#include "store/database.hpp"

namespace redcause {

/// The right to write a store. One process holds it, in a file beside the store, until it exits.
class WriteLock {
public:
  /// Nothing if another process holds it. A daemon passes its socket, so that others can write through it.
  static std::optional<WriteLock> try_take(const std::filesystem::path& store, const std::string& socket = {});
  /// The socket that the holder gave, if any.
  static std::string socket_of_holder(const std::filesystem::path& store);

private:
  explicit WriteLock(Descriptor file) : m_file{std::move(file)} {}
  Descriptor m_file;
};

/// A store that an earlier release wrote is not read until it has been redacted again.
class AwaitsRedaction : public StoreError {
public:
  using StoreError::StoreError;
};

/// Creates the store or brings its schema up to date. A file that is not ours, or is newer, is refused untouched.
std::unique_ptr<Database> open_for_writing(const std::filesystem::path& path, const WriteLock& lock);
std::unique_ptr<Database> open_for_reading(const std::filesystem::path& path);

/// How many migrations the store has had. Throws InputError if it is not ours, or is newer.
std::int64_t format_of(Database& db);
/// Has the store's two side files outlast this connection. On a read-only disk it cannot be read without them.
void keep_readable(Database& db);
/// Gives up after a moment if a reader is in the way. Call it outside any transaction.
void empty_write_ahead_log(Database& db);

std::int64_t read_meta(Database& db, std::string_view name);
void write_meta(Database& db, std::string_view name, std::int64_t value);

/// For the daemon's writer. Every write waits behind a checkpoint, so they are kept short.
void tune_for_live_writes(Database& db);
/// For an import, which acknowledges nothing before its end. Commits are not synced until `end_bulk_writes`.
void begin_bulk_writes(Database& db);
void end_bulk_writes(Database& db);
/// Stores this many bytes in place of those of the last call, to learn whether the disk takes them.
void write_probe(Database& db, std::int64_t bytes);

}  // namespace redcause
