#include <fmt/core.h>

#include "adapters/forge/publish/publish.hpp"
#include "base/error.hpp"
#include "views/markdown.hpp"

namespace redcause::bot {
namespace {

/// What follows "/redcause" on each line that starts with it, outside code blocks.
std::vector<std::string_view> commands_in(std::string_view text) {
  constexpr std::string_view opening = "/redcause ";
  constexpr std::size_t max_commands = 20;
  std::vector<std::string_view> commands;
  bool in_block = false;
  for (const auto line : split(text, "\r\n")) {
    if (trim(line).starts_with("```") || trim(line).starts_with("~~~")) in_block = !in_block;
    if (!in_block && equal_caseless(line.substr(0, opening.size()), opening) && commands.size() < max_commands)
      commands.push_back(trim(line.substr(opening.size())));
  }
  return commands;
}

std::string take_word(std::string_view& text) {
  const auto word = text.substr(0, text.find(' '));
  text = trim(text.substr(word.size()));
  return lower(word);
}

void refuse_own_excuse(const Repo& repo, const PullView& view, const Comment& comment) {
  if (!repo.config.authors_may_excuse && equal_caseless(comment.author, view.pull().author))
    throw InputError{"that needs a maintainer other than the PR's author"};
}

/// The reply names the head, so that it cannot pass a push that its writer has not seen.
void accept(Repo& repo, const PullView& view, const Comment& comment, std::string_view words) {
  refuse_own_excuse(repo, view, comment);
  const auto& head = view.pull().head;
  const auto named = take_word(words);
  if (named.size() < short_sha(head).size() || !head.starts_with(named))
    throw InputError{"it must name the PR's head, which is " + markdown::code(short_sha(head))};
  lift_holds(repo, view.pull(), comment.created_at);
}

/// Throws an InputError whose message is Markdown.
void overrule(Repo& repo, const PullView& view, const Comment& comment, std::string_view words) {
  const auto verdict = enum_named<Label>(take_word(words));
  if (!verdict) throw InputError{"the verdict must be one of " + enum_names<Label>()};
  if (excuses(*verdict)) refuse_own_excuse(repo, view, comment);
  // Names have spaces and any punctuation, so the job is the longest one that the text starts with.
  constexpr std::string_view quotes = "`\"'";
  words.remove_prefix(std::min(words.find_first_not_of(quotes), words.size()));
  json::value named;
  for (const auto& job : view.failed_jobs()) {
    const auto name = text_at(job, "/job");
    const bool matches = words.starts_with(name) && has("`\"': ", words.substr(name.size(), 1));
    if (matches && name.size() > text_at(named, "/job").size()) named = job;
  }
  if (named.is_null()) throw InputError{"it names no job that has failed on this head"};
  if (time_at(named, "/time") > comment.created_at) throw InputError{"that job has failed again since"};
  if (is_true_at(named, "/external")) throw InputError{"an outside system's check cannot be overruled"};
  words.remove_prefix(text_at(named, "/job").size());
  words.remove_prefix(std::min(words.find_first_not_of("`\"': "), words.size()));
  if (words.empty()) throw InputError{"it gives no reason after the job's name"};
  repo.daemon.overrule({.repo = repo.name(),
                        .id = "reply-" + text_at(named, "/run"),
                        .kind = RulingKind::overrule,
                        .run = text_at(named, "/run"),
                        .verdict = verdict,
                        .by = comment.author,
                        .why = printable(words, 300),
                        .url = comment.url,
                        .time = comment.created_at});
}

void run_command(Repo& repo, const PullView& view, const Comment& comment, std::string_view words, Replies& replies) {
  const auto verb = take_word(words);
  if (!is_among(verb, "off on overrule accept"))
    throw InputError{"the commands are `off`, `on`, `overrule` and `accept`"};
  const bool is_ruling = is_among(verb, "overrule accept");
  const bool own_choice = !is_ruling && comment.author == view.pull().author;
  if (!own_choice && !repo.forge->is_maintainer(comment))
    throw InputError{is_ruling ? "only a maintainer may " + verb : "only the author or a maintainer may ask that"};
  if (verb == "overrule") {
    overrule(repo, view, comment, words);
  } else if (verb == "accept") {
    accept(repo, view, comment, words);
  } else {
    replies.quiet = verb == "off";
  }
}

}  // namespace

void run_commands(Repo& repo, const PullView& view, const std::vector<Comment>& comments, Replies& replies) {
  for (const auto& comment : comments) {
    if (comment.id <= replies.last_id || comment.body.starts_with("<!-- redcause")) continue;
    replies.last_id = comment.id;
    for (const auto command : commands_in(comment.body)) {
      try {
        run_command(repo, view, comment, command, replies);
        replies.objection.clear();
      } catch (const InputError& error) {
        replies.objection =
            fmt::format("The command from {} did nothing: {}.", markdown::code(comment.author, 80), error.what());
        replies.head = view.pull().head;
      }
    }
  }
}

bool opts_out(const Repo& repo, const Pull& pull) {
  const auto is_off = [](std::string_view command) { return equal_caseless(command, "off"); };
  const auto is_author = [&](const std::string& glob) { return glob_matches(lower(glob), lower(pull.author)); };
  return std::ranges::any_of(commands_in(pull.body), is_off) ||
         std::ranges::any_of(repo.config.quiet_authors, is_author);
}

}  // namespace redcause::bot
