-- Format 2.

-- A followed log's checkpoint says who owns the log, in place of a flag.
UPDATE live_logs SET checkpoint = json_set(json_remove(checkpoint, '$.by_job'), '$.log_trust', 'job')
  WHERE iif(json_valid(checkpoint), checkpoint ->> '$.by_job', 0);

-- New scans that `reclassify` has made and has yet to store in `logs`. The scan and the digest are JSON.
CREATE TABLE rescans (
  log INTEGER PRIMARY KEY,
  stamp INTEGER NOT NULL,  -- tells the log from a later one with the same id
  run INTEGER NOT NULL,
  scanner INTEGER NOT NULL,
  hides_secrets INTEGER NOT NULL,
  scan TEXT NOT NULL,
  digest TEXT NOT NULL
) STRICT;

-- The signatures that a ruled failure was given when its log was scanned again. `former` is the one in the ruling.
CREATE TABLE renamed_signatures (
  repo TEXT NOT NULL,
  former TEXT NOT NULL,
  signature TEXT NOT NULL,
  PRIMARY KEY (repo, former, signature)
) STRICT, WITHOUT ROWID;

-- Runs that `reclassify` has yet to judge again.
CREATE TABLE stale_runs (run INTEGER PRIMARY KEY) STRICT;

-- A `reclassify` that was stopped halfway has stored the scans of these runs, so judging them again finishes it.
INSERT INTO stale_runs SELECT run FROM held_verdicts UNION SELECT run FROM unannounced;
DROP VIEW latest_occurrences;
DROP VIEW latest_trunk_failures;
DROP TABLE held_verdicts;
DROP TABLE held_occurrences;
DROP TABLE held_trunk_failures;
DROP TABLE unannounced;

-- Retention and the fleet

-- Jobs that had not passed on a head when its runs were pruned. `pull` and `head` are as in `runs`.
CREATE TABLE pruned_results (
  pull INTEGER NOT NULL,
  head INTEGER NOT NULL,
  job TEXT NOT NULL,
  PRIMARY KEY (pull, head, job)
) STRICT, WITHOUT ROWID;

-- 0 a fact, 1 a run that passed, 2 a notice of dropped facts, 3 a heartbeat
ALTER TABLE outbox ADD COLUMN kind INTEGER NOT NULL DEFAULT 0;
CREATE INDEX outbox_notices ON outbox (kind, repo, source) WHERE kind > 1;

-- Unfinished runs: on a host its own, and on a hub those for which hosts send heartbeats.
CREATE TABLE fleet_running (
  repo TEXT NOT NULL,
  id TEXT NOT NULL,
  source INTEGER NOT NULL,
  heard_at INTEGER NOT NULL,
  PRIMARY KEY (repo, id, source)
) STRICT, WITHOUT ROWID;

-- Gaps in what a hub has been told.
CREATE TABLE missing_facts (
  repo TEXT NOT NULL,  -- empty for all
  cause INTEGER NOT NULL,  -- 0 the stream dropped them, 1 it was replaced, 2 their sender dropped them
  notice INTEGER NOT NULL,  -- the id of the sender's notice, with its count in `facts`
  facts INTEGER NOT NULL,
  until INTEGER NOT NULL,
  accepted INTEGER NOT NULL,
  PRIMARY KEY (repo, cause, notice)
) STRICT, WITHOUT ROWID;
INSERT INTO missing_facts
  SELECT '', key = 'replaced', 0, 0, value ->> 'last_at', 0 FROM inbox, json_each(progress)
  WHERE channel = 0 AND key IN ('missed', 'replaced') AND iif(type = 'object', value ->> 'last_at', 0);

-- This release knows more secrets, so what is stored is redacted again before anything is read from it.
REPLACE INTO meta SELECT 'redaction_step', 1 WHERE EXISTS (SELECT 1 FROM meta);

-- Weighing. Every run is judged again after this, which fills the new columns.

ALTER TABLE runs DROP COLUMN flaked;
ALTER TABLE runs DROP COLUMN stem;
ALTER TABLE volumes DROP COLUMN flaked;
DROP INDEX runs_by_head;
CREATE INDEX runs_by_head ON runs (head, family);
CREATE INDEX runs_by_family ON runs (family, lane, position, conclusion, started) WHERE evidence;
CREATE INDEX green_runs_by_start ON runs (family, started, position) WHERE evidence AND conclusion = 1;

ALTER TABLE occurrences DROP COLUMN broke;
ALTER TABLE occurrences RENAME COLUMN chance TO course;
ALTER TABLE occurrences ADD COLUMN details INTEGER NOT NULL DEFAULT 0;
ALTER TABLE occurrences ADD COLUMN moment INTEGER NOT NULL DEFAULT 0;  -- the time, and an order within its second
CREATE INDEX occurrences_in_order ON occurrences (identity, moment) WHERE trusted;
CREATE INDEX occurrences_by_family ON occurrences (identity, family, moment) WHERE trusted;

-- How each run's failures turned out, where nobody had had them before. A job's starting odds are read from these.
CREATE TABLE new_failures (
  run INTEGER NOT NULL,
  sort INTEGER NOT NULL,
  family INTEGER NOT NULL,
  time INTEGER NOT NULL,
  run_id TEXT NOT NULL,
  stayed INTEGER NOT NULL,
  PRIMARY KEY (run, sort)
) STRICT, WITHOUT ROWID;
CREATE INDEX new_failures_in_order ON new_failures (family, sort, time, run_id, stayed);

-- When the store last heard of a PR. The gate stops waiting for a usual job some time after.
ALTER TABLE pulls ADD COLUMN changed_at INTEGER NOT NULL DEFAULT 0;
UPDATE pulls SET changed_at = unixepoch();

-- Owners

-- Each repository's latest CODEOWNERS. `version` is a hash of its text and syntax.
CREATE TABLE owners_files (
  repo TEXT PRIMARY KEY,
  time INTEGER NOT NULL,
  version INTEGER NOT NULL,
  report TEXT NOT NULL
) STRICT;

-- Every path that a trunk commit has touched, by its last part.
CREATE TABLE trunk_paths (
  repo TEXT NOT NULL,
  name TEXT NOT NULL,
  path TEXT NOT NULL,
  PRIMARY KEY (repo, name, path)
) STRICT, WITHOUT ROWID;
INSERT OR IGNORE INTO trunk_paths
  SELECT repo, substr(value, length(rtrim(value, replace(value, '/', ''))) + 1), value
  FROM commits, json_each(reports, '$[0].files') WHERE position > 0;

-- Flakes. All of this is derived, as the occurrences are.

-- Each run's part in the record of a flaky test, or of another flaky failure. verdict/flake_failure.hpp has the fields.
CREATE TABLE flake_failures (
  flake INTEGER NOT NULL,
  moment INTEGER NOT NULL,
  run_id TEXT NOT NULL,
  run INTEGER NOT NULL,
  time INTEGER NOT NULL,
  code_time INTEGER NOT NULL,
  sha INTEGER NOT NULL,
  position INTEGER NOT NULL,
  family INTEGER NOT NULL,
  shards INTEGER NOT NULL,
  test INTEGER NOT NULL,
  tool INTEGER NOT NULL,
  evidence INTEGER NOT NULL,  -- 0 none, 1 it may be the flake, 2 it came and went
  passes_needed INTEGER NOT NULL,
  fixed_before INTEGER NOT NULL,
  repo INTEGER NOT NULL,  -- a hash. From here on, the columns are only for readers.
  identity INTEGER NOT NULL,
  pr INTEGER NOT NULL,
  cost INTEGER NOT NULL,  -- 0 none, 1 it passed on a rerun inside the run, 2 it was judged flaky
  seconds INTEGER NOT NULL,
  subject TEXT NOT NULL,
  file TEXT NOT NULL,
  PRIMARY KEY (flake, moment, run_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX flake_failures_by_run ON flake_failures (run);
CREATE INDEX flake_returns ON flake_failures (flake, moment) WHERE fixed_before != 0;
CREATE INDEX flake_costs ON flake_failures (repo, flake, moment, cost, seconds) WHERE cost;

CREATE INDEX recoveries ON occurrences (identity, moment) WHERE trusted AND course IN (2, 3) AND NOT close;

-- The test whose failure a `flake` ruling names. `name` is a hash of the repository and the ruling's signature.
CREATE TABLE ruled_tests (
  name INTEGER NOT NULL,
  flake INTEGER NOT NULL,
  run INTEGER NOT NULL,
  PRIMARY KEY (name, flake, run)
) STRICT, WITHOUT ROWID;
CREATE INDEX ruled_tests_by_flake ON ruled_tests (flake, name);
CREATE INDEX ruled_tests_by_run ON ruled_tests (run);

-- What can be shown of a growing log's last line, while that has not ended. It is redacted.
ALTER TABLE live_logs ADD COLUMN unfinished TEXT NOT NULL DEFAULT '';
