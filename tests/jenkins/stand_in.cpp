#include "jenkins/stand_in.hpp"

#include <fmt/core.h>

namespace redcause::test::jenkins {
namespace {

constexpr auto declaration = "<?xml version='1.1' encoding='UTF-8'?>\n";

std::string build_xml(const std::string& root, const std::string& actions, const std::string& result,
                      const std::string& rest) {
  static std::int64_t started = 1'790'000'000'000;
  started += 600'000;
  return fmt::format(
      "{0}<{1}>\n  <actions>{2}</actions>\n  <queueId>1</queueId>\n  <timestamp>{3}</timestamp>\n  "
      "<startTime>{3}</startTime>\n"
      "  {4}\n  <duration>{5}</duration>\n  <charset>UTF-8</charset>\n  {6}\n</{1}>",
      declaration, root, actions, started, result.empty() ? "" : "<result>" + result + "</result>",
      result.empty() ? 0 : 90'000, rest);
}

std::string revision(const std::string& kind, const std::string& content) {
  return fmt::format(
      R"(<jenkins.scm.api.SCMRevisionAction plugin="scm-api@700"><revision class="{}">{}</revision></jenkins.scm.api.SCMRevisionAction>)",
      kind, content);
}

}  // namespace

std::string sha(char digit) {
  return std::string(40, digit);  // NOLINT(modernize-return-braced-init-list)
}

std::string git_data(const std::string& repo, const std::string& commit, const std::string& ref) {
  const auto entry = [](const std::string& name, const std::string& id) {
    return fmt::format(R"(<entry><string>{0}</string><hudson.plugins.git.util.Build><marked><sha1>{1}</sha1>
      <branches class="list"><hudson.plugins.git.Branch><sha1 reference="../../../sha1"/><name>{0}</name></hudson.plugins.git.Branch></branches>
      </marked><revision reference="../marked"/></hudson.plugins.git.util.Build></entry>)",
                       name, id);
  };
  return fmt::format(
      R"(<hudson.plugins.git.util.BuildData plugin="git@5.2.1"><buildsByBranchName>{}{}</buildsByBranchName>
    <lastBuild reference="../buildsByBranchName/entry[2]/hudson.plugins.git.util.Build"/>
    <remoteUrls><string>https://forge.example/{}.git</string></remoteUrls></hudson.plugins.git.util.BuildData>)",
      entry("origin/built-earlier", sha('f')), entry(ref, commit), repo);
}

std::string branch_revision(const std::string& branch, const std::string& commit) {
  return revision(
      "jenkins.plugins.git.AbstractGitSCMSource$SCMRevisionImpl",
      fmt::format(
          R"(<head class="org.jenkinsci.plugins.github_branch_source.BranchSCMHead"><name>{}</name></head><hash>{}</hash>)",
          branch, commit));
}

std::string pull_revision(int pr, const std::string& head, const std::string& base) {
  return revision(
      "org.jenkinsci.plugins.github_branch_source.PullRequestSCMRevision",
      fmt::format(R"(<head class="org.jenkinsci.plugins.github_branch_source.PullRequestSCMHead"><name>PR-{0}</name>
                    <merge>true</merge><number>{0}</number><target><name>main</name></target><sourceBranch>main</sourceBranch></head>
                    <target><head reference="../../head/target"/><hash>{2}</hash></target>
                    <baseHash>{2}</baseHash><pullHash>{1}</pullHash><mergeHash>{3}</mergeHash>)",
                  pr, head, base, sha('e')));
}

std::string freestyle_xml(const std::string& actions, const std::string& result) {
  return build_xml("build", actions, result, "<builtOn>agent-1</builtOn>");
}

std::string pipeline_xml(const std::string& actions, const std::string& result) {
  return build_xml(
      "flow-build", actions, result,
      fmt::format(
          "<execution><result>SUCCESS</result><script>echo &#x1b;</script></execution><completed>{}</completed>",
          !result.empty()));
}

std::string error_action(const std::string& kind, const std::string& message) {
  return fmt::format(
      R"(<wf.a.ErrorAction><error class="{}"><detailMessage>{}</detailMessage></error></wf.a.ErrorAction>)", kind,
      message);
}

std::string skipped_action(const std::string& reason) {
  return fmt::format(
      "<wf.a.TagsAction><tags><entry><string>STAGE_STATUS</string><string>SKIPPED_FOR_{}</string></entry></tags></"
      "wf.a.TagsAction>",
      reason);
}

Pipeline::Pipeline() : m_log{"Started by user \x1B[8mha:////AAAA\x1B[0madmin\n"} {
  m_last = add("org.jenkinsci.plugins.workflow.graph.FlowStartNode", 0, "");
}

void Pipeline::stage(const std::string& name, const std::string& output, const std::string& step_actions,
                     const std::string& start_actions) {
  const int start = add("cps.n.StepStartNode", m_last,
                        "<wf.a.LabelAction><displayName>" + name + "</displayName></wf.a.LabelAction>" + start_actions);
  print(0, "[Pipeline] { (" + name + ")\n");
  const int step = add("cps.n.StepAtomNode", start, step_actions);
  print(step, output);
  m_last = add("cps.n.StepEndNode", step, step_actions, start);
}

void Pipeline::parallel(const std::vector<Branch>& branches, const std::string& end_actions) {
  const int fork = add("cps.n.StepStartNode", m_last, "");
  std::vector<int> steps;
  for (const auto& branch : branches) {
    constexpr auto label = "org.jenkinsci.plugins.workflow.cps.steps.ParallelStepExecution_-ParallelLabelAction";
    const int start =
        add("cps.n.StepStartNode", fork,
            fmt::format("<{0}><branchName>{1}</branchName></{0}>{2}", label, branch.name, branch.start_actions));
    steps.push_back(add("cps.n.StepAtomNode", start, branch.step_actions));
    m_last = add("cps.n.StepEndNode", steps.back(), branch.end_actions, start);
  }
  for (std::size_t line = 0; line < 10; ++line) {
    for (std::size_t i = 0; i < branches.size(); ++i) {
      if (line < branches[i].lines.size()) print(steps[i], branches[i].lines[line]);
    }
  }
  print(0, "[Pipeline] // parallel\n");
  m_last = add("cps.n.StepEndNode", m_last, end_actions, fork);
}

void Pipeline::write(const Sandbox& box, const std::string& folder, bool bulk) const {
  box.write(folder + "/log", m_log);
  box.write(folder + "/log-index", m_index);
  std::string store;
  for (int id = 2; const auto& node : m_nodes) {
    if (!bulk) box.write(fmt::format("{}/workflow/{}.xml", folder, id), declaration + node);
    store += fmt::format("<entry><string>{}</string>{}</entry>\n", id++, node);
  }
  if (bulk)
    box.write(folder + "/workflow-completed/flowNodeStore.xml",
              fmt::format("{}<linked-hash-map>{}</linked-hash-map>", declaration, store));
}

int Pipeline::add(const std::string& kind, int parent, const std::string& actions, int start) {
  const int id = static_cast<int>(m_nodes.size()) + 2;
  m_nodes.push_back(
      fmt::format(R"(<Tag><node class="{}"><parentIds>{}</parentIds><id>{}</id>{}</node><actions>{}</actions></Tag>)",
                  kind, parent != 0 ? fmt::format("<string>{}</string>", parent) : "", id,
                  start != 0 ? fmt::format("<startId>{}</startId>", start) : "", actions));
  return id;
}

void Pipeline::print(int node, const std::string& text) {
  m_index += fmt::format("{}{}\n", m_log.size(), node != 0 ? fmt::format(" {}", node) : "");
  m_log += text;
}

}  // namespace redcause::test::jenkins
