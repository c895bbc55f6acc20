-- Format 2.

-- A followed log's checkpoint says who owns the log, in place of a flag.
UPDATE live_logs SET checkpoint = json_set(json_remove(checkpoint, '$.by_job'), '$.log_trust', 'job')
  WHERE iif(json_valid(checkpoint), checkpoint ->> '$.by_job', 0);
