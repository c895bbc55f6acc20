# redcause for a repository with no host of its own. Copy this to .github/workflows/, and see docs/ci/github.md.
# It runs from the default branch with a token that can write, so it must never check out or run a PR's code.
name: redcause

on:
  workflow_run:
    workflows: [CI] # The names of your workflows.
    types: [completed]
  issue_comment:
    types: [created]
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions:
  actions: read
  checks: read
  contents: read
  pull-requests: write
  statuses: read

jobs:
  comment:
    if: github.event_name != 'issue_comment' || contains(github.event.comment.body, '/redcause')
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # One at a time, since they share a store. Each catches up on everything, so none is missed if it is dropped.
    concurrency: redcause
    env:
      SOURCE: ${{ vars.REDCAUSE_REPOSITORY }}
      COMMIT: ${{ vars.REDCAUSE_COMMIT }}
    steps:
      - name: Check the settings
        run: |
          [[ -n $SOURCE && $COMMIT =~ ^[0-9a-f]{40}$ ]] && exit
          echo "::error::Set the variables REDCAUSE_REPOSITORY and REDCAUSE_COMMIT (a whole commit id)."
          exit 1

      - name: Fetch redcause
        uses: actions/checkout@v4
        with:
          repository: ${{ env.SOURCE }}
          ref: ${{ env.COMMIT }}
          path: source
          persist-credentials: false

      - name: Restore the programs
        id: programs
        uses: actions/cache@v4
        with:
          path: bin
          key: redcause-programs-ubuntu-24.04-${{ env.COMMIT }}

      - name: Install the libraries
        run: source/scripts/install-dependencies

      - name: Build the programs
        if: steps.programs.outputs.cache-hit != 'true'
        run: |
          source/scripts/build redcause redcause-bot
          install -D -t bin source/build/redcause source/build/redcause-bot

      - name: Restore the store
        uses: actions/cache/restore@v4
        with:
          path: store
          key: redcause-store-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: redcause-store-

      - name: Catch up and comment
        env:
          TOKEN: ${{ github.token }}
        run: |
          mkdir -p store
          cat >bot.toml <<EOF
          daemon = "api.sock"
          state = "store/bot.db"
          fresh_minutes = 120

          [github]
          url = "$GITHUB_API_URL"
          token_file = "/dev/stdin"
          requests_per_hour = 1000

          [[github.repo]]
          name = "$GITHUB_REPOSITORY"
          ignore_jobs = ["$GITHUB_WORKFLOW / *"]
          EOF
          bin/redcause serve --db store/redcause.db --socket api.sock &
          daemon=$!
          trap 'kill "$daemon" && wait "$daemon"' EXIT
          until curl --silent --fail --output /dev/null --unix-socket api.sock http://localhost/healthz; do
            kill -0 "$daemon"
            sleep 0.2
          done
          bin/redcause-bot --once --config bot.toml <<<"$TOKEN"

      # GitHub may refuse this in runs that outsiders can start. The scheduled runs then keep the store fresh.
      - name: Save the store
        if: ${{ !cancelled() && hashFiles('store/bot.db') != '' }}
        uses: actions/cache/save@v4
        with:
          path: store
          key: redcause-store-${{ github.run_id }}-${{ github.run_attempt }}
