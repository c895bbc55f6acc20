// Writes a JENKINS_HOME as Jenkins lays it out.
#pragma once

#include "support/sandbox.hpp"

namespace redcause::test::jenkins {

/// A full commit id made of one digit.
std::string sha(char digit);

std::string git_data(const std::string& repo, const std::string& commit, const std::string& ref);
std::string branch_revision(const std::string& branch, const std::string& commit);
std::string pull_revision(int pr, const std::string& head, const std::string& base);
/// A build with no result is still running. Later calls give later builds.
std::string freestyle_xml(const std::string& actions, const std::string& result);
std::string pipeline_xml(const std::string& actions, const std::string& result);

std::string error_action(const std::string& kind = "hudson.AbortException",
                         const std::string& message = "script returned exit code 1");
std::string skipped_action(const std::string& reason);

/// A Pipeline's graph of steps, its log and the log's index.
class Pipeline {
public:
  struct Branch {
    std::string name;
    std::vector<std::string> lines;
    std::string step_actions;
    std::string end_actions;
    std::string start_actions;
  };

  Pipeline();
  void stage(const std::string& name, const std::string& output, const std::string& step_actions = "",
             const std::string& start_actions = "");
  /// The branches' lines alternate in the log.
  void parallel(const std::vector<Branch>& branches, const std::string& end_actions = "");
  /// `bulk` chooses between Jenkins's two ways of storing the graph.
  void write(const Sandbox& box, const std::string& folder, bool bulk) const;

private:
  int add(const std::string& kind, int parent, const std::string& actions, int start = 0);
  void print(int node, const std::string& text);

  std::vector<std::string> m_nodes;
  int m_last = 0;
  std::string m_log, m_index;
};

}  // namespace redcause::test::jenkins
