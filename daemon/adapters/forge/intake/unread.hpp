// A head's status is not green while one of its pipelines has changed and is yet to be read.
#pragma once

#include "adapters/forge/intake/records.hpp"

namespace redcause::bot {

/// Each changes `record`, which the caller must save. Nothing is marked on a commit that is no known head.
void mark_unread(Repo& repo, const std::string& pipeline, PipelineRecord& record, const std::string& commit);
void mark_read(Repo& repo, const std::string& pipeline, PipelineRecord& record);

}  // namespace redcause::bot
