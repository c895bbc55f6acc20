#include "adapters/forge/intake/unread.hpp"

namespace redcause::bot {

void mark_unread(Repo& repo, const std::string& pipeline, PipelineRecord& record, const std::string& commit) {
  if (record.unread_on == commit) return;
  mark_read(repo, pipeline, record);
  auto head = repo.state.find<HeadRecord>(HeadRecord::key(commit));
  if (!head) return;
  head->unread_pipelines.push_back(pipeline);
  repo.state.save(HeadRecord::key(commit), *head);
  record.unread_on = commit;
}

void mark_read(Repo& repo, const std::string& pipeline, PipelineRecord& record) {
  const auto key = HeadRecord::key(std::exchange(record.unread_on, {}));
  auto head = repo.state.find<HeadRecord>(key);
  if (head && std::erase(head->unread_pipelines, pipeline) > 0) repo.state.save(key, *head);
}

}  // namespace redcause::bot
