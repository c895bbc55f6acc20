// What the members of a fleet send each other. A parcel is a zstd file: a frame of JSON, and then any frames of a log.
#pragma once

#include <string>
#include <string_view>

#include "store/logs.hpp"

namespace redcause {

/// The first frame.
std::string wrap_parcel(std::string_view json);

/// Adds a log's frames, compressed as they are stored.
void append_log_frames(Database& db, LogId log, std::string& parcel);

/// Removes the next frame from a parcel, and gives its text. Throws InputError if that is damaged or too large.
std::string take_frame(std::string_view& parcel);

}  // namespace redcause
