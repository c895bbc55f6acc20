# redcause for a repository with no host of its own. Copy this to .github/workflows/, and see docs/ci/github.md.
# It runs from the default branch with a token that can write, so it must never check out or run a PR's code.
name: redcause

on:
  workflow_run:
    workflows: ["*"] # It comments when a PR's last workflow ends, so it must hear of them all.
    types: [completed]
  issue_comment:
    types: [created]

permissions:
  actions: read
  checks: read
  contents: read
  pull-requests: write
  statuses: read

jobs:
  comment:
    if: >-
      startsWith(github.event.workflow_run.event, 'pull_request') ||
      (github.event.issue.pull_request && contains(github.event.comment.body, '/redcause'))
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    concurrency: redcause-${{ github.event.workflow_run.head_sha || github.event.issue.number }}
    defaults:
      run:
        shell: bash
    steps:
      - name: Fetch redcause
        env:
          RELEASE: ${{ vars.REDCAUSE_URL }}
          SHA256: ${{ vars.REDCAUSE_SHA256 }}
        run: |
          if [[ -z $RELEASE || -z $SHA256 ]]; then
            echo "::error::Set the variables REDCAUSE_URL and REDCAUSE_SHA256 to a release's tarball and its checksum."
            exit 1
          fi
          curl --fail --silent --show-error --location --retry 3 --output redcause.tar.gz "$RELEASE"
          sha256sum --check <<<"$SHA256  redcause.tar.gz"
          mkdir redcause
          tar --extract --file redcause.tar.gz --directory redcause --strip-components 1

      - name: Comment
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PR: ${{ github.event.issue.number }}
          BRANCH: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
        run: |
          explain() { redcause/bin/redcause-bot explain --post "${@:2}" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/pull/$1"; }
          if [[ -n $PR ]]; then
            explain "$PR"
            exit
          fi
          # A run does not name a fork's PR.
          pulls=$(curl --fail --silent --show-error --get --header @- --data-urlencode "head=$BRANCH" \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/pulls" <<<"Authorization: Bearer $GITHUB_TOKEN")
          for number in $(jq '.[].number' <<<"$pulls"); do explain "$number" --when-done; done
