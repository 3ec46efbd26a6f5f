-- Format 2. It has not been released, so a change to it goes into this file.
--
-- Nothing uses charter_project.stamp any more, but it stays. The first release reads it
-- in the query that checks the format, and one of its processes that is still running
-- would call the store damaged without it, where it should ask to be upgraded.

ALTER TABLE $.charter_project ADD COLUMN settings_file $JSON;
ALTER TABLE $.charter_events ADD COLUMN kept_as $KEY NOT NULL DEFAULT '';

ALTER TABLE $.charter_project ADD COLUMN idle_ns bigint NOT NULL DEFAULT 0;
ALTER TABLE $.charter_consumers ADD COLUMN idle_ns bigint NOT NULL DEFAULT 0;
ALTER TABLE $.charter_runs ADD COLUMN ends_when_idle boolean NOT NULL DEFAULT false;
ALTER TABLE $.charter_runs ADD COLUMN active_at $TIME;
ALTER TABLE $.charter_runs ADD COLUMN edited_at $TIME;
