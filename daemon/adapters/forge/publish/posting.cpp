#include <fmt/core.h>

#include "adapters/forge/publish/publish.hpp"
#include "base/random_tokens.hpp"

namespace redcause::bot {

Posting find_posting(Repo& repo, std::int64_t pr, const std::vector<Comment>& comments, const std::string& marker) {
  Posting found;
  for (const auto& comment : comments) {
    // Anyone can paste the marker, so the author must be right too.
    if (!comment.body.starts_with(marker) || !equal_caseless(comment.author, repo.own_login())) continue;
    if (found.id == 0) {
      found = {.id = comment.id, .text = hash_of(trim(comment.body))};
    } else if (!repo.skips_write(fmt::format("delete a second comment on PR {}", pr))) {
      repo.forge->delete_comment(pr, comment.id);
    }
  }
  return found;
}

bool keep_comment(Repo& repo, const std::string& key, std::int64_t pr, const std::string& marker,
                  const std::string& markdown) {
  const auto text = with_hex_tokens_cut_in_code(markdown);
  const auto body = marker + "\n\n" + text;
  const auto hash = hash_of(trim(body));
  auto posting = repo.written.load<Posting>(key);
  if (posting.deleted || (posting.id != 0 && posting.text == hash)) return true;
  const auto look = [&] { return find_posting(repo, pr, repo.forge->comments(pr), marker); };
  if (const auto found = posting.id == 0 ? look() : posting; found.id != 0) posting = found;

  if (posting.id == 0) {
    // A post that timed out may still be on its way into the list.
    if (now() <= posting.sent_at + 2 * repo.settings.timeout) return false;
    repo.written.save(key, Posting{.sent_at = now()});
    try {
      posting.id =
          repo.skips_write(fmt::format("comment on PR {}:", pr), text) ? -1 : repo.forge->post_comment(pr, body);
    } catch (const Throttled&) {
      repo.written.save(key, Posting{});
      throw;
    }
    if (!repo.mode.dry_run) repo.note(fmt::format("commented on PR {}", pr));
  } else if (posting.text != hash && !repo.skips_write(fmt::format("edit its comment on PR {}:", pr), text)) {
    // An edit that gets no answer may have been made, so the old text can no longer be counted on.
    repo.written.save(key, Posting{.id = posting.id});
    try {
      repo.forge->edit_comment(pr, posting.id, body);
    } catch (const Refused& refusal) {
      if (!refusal.is_gone()) throw;
      if (look().id == posting.id) throw;  // It is the right to edit that has gone.
      posting = {.deleted = true};
    }
  }
  repo.written.save(key, Posting{.id = posting.id, .text = hash, .deleted = posting.deleted});
  return true;
}

}  // namespace redcause::bot
