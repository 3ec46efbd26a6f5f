-- Format 2. It has not been released, so a change to it goes into this file.

-- The last good text of charter.toml, and where it has its home.
ALTER TABLE $.charter_project ADD COLUMN settings_file $JSON;
-- The text that a run replaced.
ALTER TABLE $.charter_events ADD COLUMN kept_as $KEY NOT NULL DEFAULT '';

-- What a plan was made from.
ALTER TABLE $.charter_documents ADD COLUMN basis $JSON;
ALTER TABLE $.charter_documents ADD COLUMN made_by $KEY NOT NULL DEFAULT '';
CREATE INDEX charter_documents_made_by ON $.charter_documents (made_by);

-- Sessions that fall silent, lists of runs, and keys of starts.
ALTER TABLE $.charter_project ADD COLUMN idle_ns bigint NOT NULL DEFAULT 0;
ALTER TABLE $.charter_consumers ADD COLUMN idle_ns bigint NOT NULL DEFAULT 0;
ALTER TABLE $.charter_runs ADD COLUMN ends_when_idle boolean NOT NULL DEFAULT false;
ALTER TABLE $.charter_runs ADD COLUMN active_at $TIME;
ALTER TABLE $.charter_runs ADD COLUMN edited_at $TIME;
ALTER TABLE $.charter_runs ADD COLUMN start_key $KEY NOT NULL DEFAULT '';
CREATE INDEX charter_runs_start_key ON $.charter_runs (start_key, created_at, (id || '')) WHERE start_key <> '';
DROP INDEX $.charter_runs_session;
CREATE INDEX charter_runs_session ON $.charter_runs (session, created_at, (id || '')) WHERE session <> '';

-- Links and status. The core fills these, and the links, when it finds that the documents are to be read again.
ALTER TABLE $.charter_project ADD COLUMN reread boolean NOT NULL DEFAULT FALSE;
UPDATE $.charter_project SET reread = EXISTS (SELECT 1 FROM $.charter_documents);
ALTER TABLE $.charter_documents ADD COLUMN replaced_by $JSON;
ALTER TABLE $.charter_documents ADD COLUMN challenges $JSON;
ALTER TABLE $.charter_documents ADD COLUMN front_matter_fault text NOT NULL DEFAULT '';
ALTER TABLE $.charter_documents ADD COLUMN link_name_1 $KEY NOT NULL DEFAULT '';
ALTER TABLE $.charter_documents ADD COLUMN link_name_2 $KEY NOT NULL DEFAULT '';
ALTER TABLE $.charter_documents ADD COLUMN link_name_3 $KEY NOT NULL DEFAULT '';
ALTER TABLE $.charter_documents ADD COLUMN link_name_4 $KEY NOT NULL DEFAULT '';
DROP INDEX $.charter_documents_name;
CREATE INDEX charter_documents_link_name_1 ON $.charter_documents (substr(link_name_1, 1, 200)) WHERE link_name_1 <> '';
CREATE INDEX charter_documents_link_name_2 ON $.charter_documents (substr(link_name_2, 1, 200)) WHERE link_name_2 <> '';
CREATE INDEX charter_documents_link_name_3 ON $.charter_documents (substr(link_name_3, 1, 200)) WHERE link_name_3 <> '';
CREATE INDEX charter_documents_link_name_4 ON $.charter_documents (substr(link_name_4, 1, 200)) WHERE link_name_4 <> '';

ALTER TABLE $.charter_documents ADD COLUMN extension $KEY NOT NULL DEFAULT '';
CREATE INDEX charter_documents_extension ON $.charter_documents (extension, (id || ''));

-- The work queue.
ALTER TABLE $.charter_documents ADD COLUMN work_state $KEY NOT NULL DEFAULT '';
ALTER TABLE $.charter_documents ADD COLUMN work_priority text NOT NULL DEFAULT '';
ALTER TABLE $.charter_documents ADD COLUMN work_attempts bigint NOT NULL DEFAULT 0;
ALTER TABLE $.charter_documents ADD COLUMN work_rank $KEY NOT NULL DEFAULT '';
CREATE INDEX charter_documents_work ON $.charter_documents (work_state, work_rank, (id || ''));

-- The commit that an edit to a file went into after it was imported.
ALTER TABLE $.charter_documents ADD COLUMN uncommitted boolean NOT NULL DEFAULT FALSE;
ALTER TABLE $.charter_documents ADD COLUMN commit_seq bigint NOT NULL DEFAULT 0;
ALTER TABLE $.charter_versions ADD COLUMN prior_commit_seq bigint NOT NULL DEFAULT 0;

-- The migration fills this for the claims that there are. A tail is written backwards.
CREATE TABLE $.charter_claim_ends (
    run_id       $KEY NOT NULL,
    scope_sha256 $KEY NOT NULL,
    position     bigint NOT NULL,
    head         $KEY NOT NULL,
    tail         $KEY NOT NULL,
    PRIMARY KEY (run_id, scope_sha256, position)
);
CREATE INDEX charter_claim_ends_head ON $.charter_claim_ends (head, tail);
-- Old versions as differences, packets that quote versions, and what a first packet gave.
ALTER TABLE $.charter_texts ADD COLUMN base $KEY NOT NULL DEFAULT '';
ALTER TABLE $.charter_texts ADD COLUMN full_size bigint NOT NULL DEFAULT 0;
CREATE INDEX charter_documents_large ON $.charter_documents (sha256) WHERE size >= 8192;
ALTER TABLE $.charter_packets ADD COLUMN quotes $JSON;
ALTER TABLE $.charter_deliveries ADD COLUMN given $JSON;
ALTER TABLE $.charter_deliveries ADD COLUMN runner text NOT NULL DEFAULT '';
