-- Times are seconds since 1970. Hashes are XXH3, as signed integers.
-- `reports` is a JSON list of every distinct report of a thing, best first. Other columns follow from it.

CREATE TABLE meta (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- Facts

CREATE TABLE commits (
  repo TEXT NOT NULL,
  sha TEXT NOT NULL,
  branch TEXT NOT NULL,
  parent TEXT NOT NULL,
  time INTEGER NOT NULL,
  pr INTEGER NOT NULL,
  reverts TEXT NOT NULL,
  position INTEGER NOT NULL,  -- its parent's plus one; 0 until a trusted source has reported it
  reports TEXT NOT NULL,
  UNIQUE (repo, sha)
) STRICT;
CREATE INDEX commits_by_position ON commits (position);
CREATE INDEX commits_by_parent ON commits (repo, parent);
CREATE INDEX commits_by_time ON commits (repo, branch, time);
CREATE INDEX commits_by_pr ON commits (repo, pr) WHERE pr != 0;
CREATE INDEX commits_by_revert ON commits (repo, reverts) WHERE reverts != '';

CREATE TABLE trunks (repo TEXT NOT NULL, branch TEXT NOT NULL, PRIMARY KEY (repo, branch)) STRICT, WITHOUT ROWID;

CREATE TABLE changes (
  repo TEXT NOT NULL,
  pr INTEGER NOT NULL,
  head TEXT NOT NULL,
  time INTEGER NOT NULL,
  patch_id TEXT NOT NULL,
  trusted INTEGER NOT NULL,
  reports TEXT NOT NULL,
  UNIQUE (repo, pr, head)
) STRICT;
CREATE INDEX changes_by_head ON changes (repo, head);
CREATE INDEX changes_by_patch ON changes (repo, patch_id) WHERE patch_id != '';

CREATE TABLE runs (
  key INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  lane INTEGER NOT NULL,  -- 0 another branch, 1 a PR, 2 trunk
  trusted INTEGER NOT NULL,
  pr INTEGER NOT NULL,
  sha TEXT NOT NULL,
  family INTEGER NOT NULL,
  stem INTEGER NOT NULL,
  shard INTEGER NOT NULL,
  shards INTEGER NOT NULL,
  position INTEGER NOT NULL,  -- of the commit or base; negative while that is not known to be on trunk
  attempt INTEGER NOT NULL,
  started INTEGER NOT NULL,
  time INTEGER NOT NULL,
  conclusion INTEGER,  -- 0 skipped, 1 success, 2 cancelled, 3 failure, 4 timed out
  scanned INTEGER NOT NULL,
  printed INTEGER NOT NULL,  -- these four are in hash_lists
  passed INTEGER NOT NULL,
  skipped INTEGER NOT NULL,
  listing INTEGER NOT NULL,
  marks BLOB NOT NULL,
  evidence INTEGER NOT NULL,  -- trusted, and ended
  flaked INTEGER NOT NULL,
  judged INTEGER NOT NULL,  -- it failed, or holds a test that passed on a rerun
  head INTEGER NOT NULL,  -- hash of repo and sha
  pull INTEGER NOT NULL,  -- hash of repo and pr; 0 on trunk
  repo TEXT NOT NULL,
  job TEXT NOT NULL,
  reports TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX runs_by_id ON runs (repo, id);
CREATE INDEX runs_by_head ON runs (head);
CREATE INDEX runs_by_pull ON runs (pull) WHERE pull != 0;
CREATE INDEX runs_by_position ON runs (lane, position, family);
CREATE INDEX runs_by_start ON runs (family, started) WHERE evidence;
CREATE INDEX trunk_runs_by_start ON runs (family, started) WHERE evidence AND lane = 2;
CREATE INDEX green_trunk_runs ON runs (repo, job, time) WHERE lane = 2 AND trusted AND conclusion = 1;

CREATE TABLE run_aliases (
  repo TEXT NOT NULL,
  alias TEXT NOT NULL,
  run INTEGER NOT NULL,
  PRIMARY KEY (repo, alias)
) STRICT, WITHOUT ROWID;

CREATE TABLE rulings (repo TEXT NOT NULL, id TEXT NOT NULL, reports TEXT NOT NULL, UNIQUE (repo, id)) STRICT;

-- Logs, redacted and without escapes. A JUnit report is a log with a scan and no frames.

CREATE TABLE logs (
  id INTEGER PRIMARY KEY,
  stored_at INTEGER NOT NULL,
  bytes INTEGER NOT NULL DEFAULT 0,
  lines INTEGER NOT NULL DEFAULT 0,
  patterns INTEGER NOT NULL DEFAULT 0,  -- the label of the patterns and code that give this scan
  printed INTEGER NOT NULL DEFAULT 0,
  passed INTEGER NOT NULL DEFAULT 0,
  skipped INTEGER NOT NULL DEFAULT 0,
  listing INTEGER NOT NULL DEFAULT 0,
  recovered INTEGER NOT NULL DEFAULT 0,
  scan TEXT NOT NULL DEFAULT '{}'
) STRICT;

-- Each is a zstd frame of whole lines, which can be read alone.
CREATE TABLE frames (
  log INTEGER NOT NULL,
  first_line INTEGER NOT NULL,
  bytes INTEGER NOT NULL,  -- of its text; a log's text is whole if these add up to its own
  grams BLOB NOT NULL,  -- tells which literals the text lacks
  data BLOB NOT NULL,
  UNIQUE (log, first_line)
) STRICT;

-- The longest durations in a log.
CREATE TABLE timings (log INTEGER PRIMARY KEY, timing TEXT NOT NULL) STRICT;

-- Sorted 64-bit hashes, by the hash of the whole. Most runs of a job share theirs.
CREATE TABLE hash_lists (hash INTEGER NOT NULL UNIQUE, hashes BLOB NOT NULL) STRICT;

-- The patterns behind each label, so that reclassifying can tell what has changed since.
CREATE TABLE pattern_sets (hash INTEGER NOT NULL UNIQUE, patterns TEXT NOT NULL) STRICT;

-- Logs that are followed. `checkpoint` is their source's own, and commits with the frames.
CREATE TABLE live_logs (
  name TEXT PRIMARY KEY,
  log INTEGER NOT NULL,  -- 0 once its run has ended
  run INTEGER NOT NULL,  -- hash of repo and id; 0 until they are known
  checkpoint TEXT NOT NULL
) STRICT;
CREATE INDEX live_logs_by_run ON live_logs (run) WHERE log != 0;

-- Derived from the facts, and rebuilt when the rules or their settings change

CREATE TABLE judgements (
  run INTEGER PRIMARY KEY,
  repo TEXT NOT NULL,
  pr INTEGER NOT NULL,
  time INTEGER NOT NULL,
  id TEXT NOT NULL,
  label TEXT NOT NULL,  -- empty for a run that did not fail
  gist INTEGER NOT NULL,  -- changes when the verdict is revised
  watches BLOB NOT NULL,
  verdict TEXT NOT NULL
) STRICT;
CREATE INDEX judgements_by_time ON judgements (repo, time, id);
CREATE INDEX verdicts_by_pr ON judgements (repo, pr, time, id) WHERE label != '' AND pr != 0;

-- What each judgement read: it is made again when something changes at a point from low to high under this topic.
CREATE TABLE watches (
  topic INTEGER NOT NULL,
  high INTEGER NOT NULL,
  run INTEGER NOT NULL,
  low INTEGER NOT NULL,
  PRIMARY KEY (topic, high, run)
) STRICT, WITHOUT ROWID;

CREATE TABLE occurrences (
  identity INTEGER NOT NULL,
  run INTEGER NOT NULL,
  run_id TEXT NOT NULL,
  time INTEGER NOT NULL,
  lane INTEGER NOT NULL,
  pr INTEGER NOT NULL,
  sha INTEGER NOT NULL,
  family INTEGER NOT NULL,
  position INTEGER NOT NULL,
  stack INTEGER NOT NULL,
  author INTEGER NOT NULL,
  patch INTEGER NOT NULL,
  trusted INTEGER NOT NULL,
  close INTEGER NOT NULL,
  chance INTEGER NOT NULL,
  broke INTEGER NOT NULL,
  label TEXT NOT NULL,  -- empty if the test passed on a rerun inside the run
  PRIMARY KEY (identity, time, run_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX occurrences_by_run ON occurrences (run);

-- Breakage windows. One runs from a row that `opens` to the family's next row with a `fixed_by`.
CREATE TABLE trunk_failures (
  identity INTEGER NOT NULL,
  family INTEGER NOT NULL,
  position INTEGER NOT NULL,
  run_id TEXT NOT NULL,
  opens INTEGER NOT NULL,
  last_good INTEGER NOT NULL,
  fixed_by INTEGER NOT NULL,
  run INTEGER NOT NULL,
  PRIMARY KEY (identity, family, position, run_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX trunk_failures_by_run ON trunk_failures (run);
CREATE INDEX trunk_failures_by_position ON trunk_failures (identity, position);
CREATE INDEX trunk_failures_in_order ON trunk_failures (position, run);
CREATE INDEX window_starts_in_order ON trunk_failures (position, last_good, fixed_by, run) WHERE opens;
CREATE INDEX window_starts ON trunk_failures (identity, family, position) WHERE opens;
CREATE INDEX window_ends ON trunk_failures (identity, family, position) WHERE fixed_by != 0;

-- While a large `reclassify` switches over in many transactions, what it finds out about a run waits here. Judging
-- reads these rows in place of the run's others. Readers see none of them until all are released together.
CREATE TABLE held_verdicts (
  run INTEGER PRIMARY KEY,
  label TEXT NOT NULL,
  gist INTEGER NOT NULL,
  verdict TEXT NOT NULL
) STRICT;

CREATE TABLE held_occurrences AS SELECT * FROM occurrences;
CREATE UNIQUE INDEX held_occurrences_in_order ON held_occurrences (identity, time, run_id);
CREATE INDEX held_occurrences_by_run ON held_occurrences (run);
CREATE VIEW latest_occurrences AS
  SELECT * FROM occurrences WHERE run NOT IN (SELECT run FROM held_verdicts) UNION ALL SELECT * FROM held_occurrences;

CREATE TABLE held_trunk_failures AS SELECT * FROM trunk_failures;
CREATE UNIQUE INDEX held_trunk_failures_in_order ON held_trunk_failures (identity, position, run_id, family);
CREATE INDEX held_trunk_failures_by_run ON held_trunk_failures (run);
CREATE VIEW latest_trunk_failures AS
  SELECT * FROM trunk_failures INDEXED BY trunk_failures_by_position WHERE run NOT IN (SELECT run FROM held_verdicts)
  UNION ALL SELECT * FROM held_trunk_failures;

-- Released verdicts that the stream and the tallies have yet to hear of.
CREATE TABLE unannounced (run INTEGER PRIMARY KEY) STRICT;

CREATE TABLE volumes (
  family INTEGER NOT NULL,
  week INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  flaked INTEGER NOT NULL,
  PRIMARY KEY (family, week)
) STRICT, WITHOUT ROWID;

-- For readers

CREATE TABLE pulls (
  repo TEXT NOT NULL,
  pr INTEGER NOT NULL,
  revision INTEGER NOT NULL,
  PRIMARY KEY (repo, pr)
) STRICT, WITHOUT ROWID;

-- `first` is the one thing that a rebuild cannot recover, so these rows outlive it.
CREATE TABLE outcomes (
  run INTEGER PRIMARY KEY,
  repo TEXT NOT NULL,
  day INTEGER NOT NULL,
  first TEXT NOT NULL,
  label TEXT NOT NULL,
  opaque INTEGER NOT NULL,
  overruled INTEGER NOT NULL
) STRICT;

-- How many outcomes are alike.
CREATE TABLE tallies (
  repo TEXT NOT NULL,
  day INTEGER NOT NULL,
  first TEXT NOT NULL,
  label TEXT NOT NULL,
  opaque INTEGER NOT NULL,
  overruled INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  PRIMARY KEY (repo, day, first, label, opaque, overruled)
) STRICT, WITHOUT ROWID;

CREATE TABLE stream (id INTEGER PRIMARY KEY, type TEXT NOT NULL, repo TEXT NOT NULL, data TEXT NOT NULL) STRICT;

-- For a fleet. A channel is 0 for facts and 1 for the text of logs.

-- What has yet to reach the fleet's streams. Ids are never used again, as the link names rows by them.
CREATE TABLE outbox (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  channel INTEGER NOT NULL,
  queued_at INTEGER NOT NULL,
  repo TEXT NOT NULL,
  source INTEGER NOT NULL,
  run TEXT NOT NULL,  -- with `content`, the log whose text is to follow; empty if none is
  content INTEGER NOT NULL,
  parcel BLOB NOT NULL  -- empty for a log, whose frames are read when it is sent
) STRICT;
CREATE INDEX outbox_by_channel ON outbox (channel);

-- How far a hub has read each stream. It commits with what was read.
CREATE TABLE inbox (channel INTEGER PRIMARY KEY, progress TEXT NOT NULL) STRICT;

-- Parcels that came in several messages and are not yet whole.
CREATE TABLE inbox_parts (
  parcel INTEGER NOT NULL,
  number INTEGER NOT NULL,
  channel INTEGER NOT NULL,
  sent_at INTEGER NOT NULL,
  data BLOB NOT NULL,
  UNIQUE (parcel, number)
) STRICT;
CREATE INDEX inbox_parts_by_time ON inbox_parts (channel, sent_at);

-- The latest messages that could not be used.
CREATE TABLE set_aside (id INTEGER PRIMARY KEY, message TEXT NOT NULL) STRICT;

-- The label of the last scan that each host sent.
CREATE TABLE fleet_hosts (
  host TEXT NOT NULL,
  repo TEXT NOT NULL,
  label INTEGER NOT NULL,
  sent_at INTEGER NOT NULL,
  PRIMARY KEY (host, repo)
) STRICT, WITHOUT ROWID;
CREATE INDEX fleet_hosts_by_time ON fleet_hosts (sent_at);

-- Retention

-- Each day on which a daemon ran, with the highest row of each table at its start. Ages are counted in these.
CREATE TABLE days (
  number INTEGER PRIMARY KEY,
  date INTEGER NOT NULL,
  logs INTEGER NOT NULL,
  runs INTEGER NOT NULL,
  commits INTEGER NOT NULL,
  changes INTEGER NOT NULL,
  rulings INTEGER NOT NULL,
  stream INTEGER NOT NULL
) STRICT;

-- Runs whose verdicts had read history that is now pruned.
CREATE TABLE sealed_runs (
  run INTEGER PRIMARY KEY,
  was INTEGER NOT NULL  -- 0 excused, 1 not excused, 2 blamed for a landing that trunk reverted
) STRICT;

-- On each chain of commits, the last that has lost runs to pruning.
CREATE TABLE horizons (repo TEXT NOT NULL, sha TEXT NOT NULL, PRIMARY KEY (repo, sha)) STRICT, WITHOUT ROWID;

-- Holds a row for a moment, to find out whether a full disk has room again.
CREATE TABLE probe (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;
