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
