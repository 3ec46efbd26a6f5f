-- Format 1. A released migration never changes: add the next file instead.
-- dialect.types fills in the schema and the types that start with a dollar sign.
--
-- Where an index has x + 0 or x || '' for a column, queries choose between it and
-- the primary key by their wording, and the planner's statistics have no say.

CREATE TABLE $.charter_migrations (
    version    bigint NOT NULL PRIMARY KEY,
    applied_at $TIME NOT NULL
);

CREATE TABLE $.charter_project (
    id             $KEY NOT NULL PRIMARY KEY CHECK (id = 'project'),
    refuse_stale   boolean NOT NULL,
    require_scopes boolean NOT NULL,
    mandatory      $JSON,
    prompts        $JSON,
    tracked        $JSON,
    stamp          bigint NOT NULL DEFAULT 0
);
INSERT INTO $.charter_project (id, refuse_stale, require_scopes) VALUES ('project', FALSE, FALSE);

CREATE TABLE $.charter_texts (
    sha256 $KEY NOT NULL PRIMARY KEY,
    body   $BYTES NOT NULL
);

CREATE TABLE $.charter_events (
    seq         $ROWID NOT NULL PRIMARY KEY,
    type        text NOT NULL,
    document_id $KEY NOT NULL,
    old_version bigint NOT NULL,
    new_version bigint NOT NULL,
    spans       $JSON,
    scope       $KEY NOT NULL,
    created_at  $TIME NOT NULL,
    actor       text NOT NULL,
    authority   text NOT NULL,
    run_id      $KEY NOT NULL,
    summary     text NOT NULL,
    git_commit  text NOT NULL,
    stale       boolean NOT NULL
);
CREATE INDEX charter_events_unversioned ON $.charter_events ((seq + 0)) WHERE new_version = 0;

CREATE TABLE $.charter_versions (
    document_id $KEY NOT NULL,
    number      bigint NOT NULL,
    seq         bigint NOT NULL,
    deleted     boolean NOT NULL,
    sha256      $KEY NOT NULL,
    size        bigint NOT NULL,
    kind        $KEY NOT NULL,
    created_at  $TIME NOT NULL,
    actor       text NOT NULL,
    authority   text NOT NULL,
    run_id      $KEY NOT NULL,
    summary     text NOT NULL,
    git_commit  text NOT NULL,
    stale       boolean NOT NULL,
    PRIMARY KEY (document_id, number)
);

CREATE TABLE $.charter_documents (
    id            $KEY NOT NULL PRIMARY KEY,
    folded_id     $KEY NOT NULL,
    version       bigint NOT NULL,
    deleted       boolean NOT NULL,
    sha256        $KEY NOT NULL,
    size          bigint NOT NULL,
    kind          $KEY NOT NULL,
    name          $KEY NOT NULL,
    status        text NOT NULL,
    depends_on    $JSON,
    supersedes    $JSON,
    supersessions $JSON,
    fault         text NOT NULL,
    touches       $JSON,
    completed_by  $KEY NOT NULL,
    completed_seq bigint NOT NULL,
    seq           bigint NOT NULL
);
CREATE INDEX charter_documents_folded_id ON $.charter_documents (substr(folded_id, 1, 200));
CREATE INDEX charter_documents_kind ON $.charter_documents (substr(kind, 1, 200), (id || ''));
CREATE INDEX charter_documents_name ON $.charter_documents (substr(name, 1, 200));
CREATE INDEX charter_documents_seq ON $.charter_documents (seq);

CREATE TABLE $.charter_links (
    document_id $KEY NOT NULL,
    relation    $KEY NOT NULL,
    position    bigint NOT NULL,
    target      $KEY NOT NULL,
    PRIMARY KEY (document_id, relation, position)
);
CREATE INDEX charter_links_target ON $.charter_links (substr(target, 1, 200), (relation || ''), (document_id || ''));

CREATE TABLE $.charter_consumers (
    id             $KEY NOT NULL PRIMARY KEY,
    prompts        $JSON,
    may_write      $JSON,
    refuse_stale   boolean NOT NULL,
    require_scopes boolean NOT NULL,
    created_at     $TIME NOT NULL,
    updated_at     $TIME NOT NULL
);

CREATE TABLE $.charter_subscriptions (
    id          $KEY NOT NULL PRIMARY KEY,
    consumer_id $KEY NOT NULL,
    selector    text NOT NULL,
    event_types $JSON,
    mode        text NOT NULL,
    include     text NOT NULL,
    required    boolean NOT NULL,
    budget_hint bigint NOT NULL,
    since_seq   bigint NOT NULL,
    cursor_seq  bigint NOT NULL,
    created_at  $TIME NOT NULL,
    updated_at  $TIME NOT NULL
);
CREATE INDEX charter_subscriptions_consumer_id ON $.charter_subscriptions (consumer_id);

CREATE TABLE $.charter_tokens (
    id          $KEY NOT NULL PRIMARY KEY,
    name        text NOT NULL,
    role        text NOT NULL,
    consumer_id $KEY NOT NULL,
    sha256      $KEY NOT NULL,
    created_at  $TIME NOT NULL,
    revoked_at  $TIME
);

CREATE TABLE $.charter_runs (
    id            $KEY NOT NULL PRIMARY KEY,
    consumer_id   $KEY NOT NULL,
    adapter       text NOT NULL,
    mode          text NOT NULL,
    phase         $KEY NOT NULL,
    worktree      $KEY NOT NULL,
    branch        text NOT NULL,
    session       $KEY NOT NULL,
    parent_id     $KEY NOT NULL,
    continues_id  $KEY NOT NULL,
    work_item_id  $KEY NOT NULL,
    source_events $JSON,
    attached      $JSON,
    read_scopes   $JSON,
    write_scopes  $JSON,
    lease_ns      bigint NOT NULL,
    budget        bigint NOT NULL,
    status        text NOT NULL,
    stale         boolean NOT NULL,
    report        text NOT NULL,
    start_seq     bigint NOT NULL,
    end_seq       bigint NOT NULL,
    created_at    $TIME NOT NULL,
    ended_at      $TIME,
    progress      $JSON
);
CREATE INDEX charter_runs_created_at ON $.charter_runs (created_at, (id || ''));
CREATE INDEX charter_runs_consumer_id ON $.charter_runs (consumer_id, created_at, (id || ''));
CREATE INDEX charter_runs_phase ON $.charter_runs (phase, created_at, (id || ''));
CREATE INDEX charter_runs_session ON $.charter_runs (session, created_at, (id || ''));

CREATE TABLE $.charter_knowledge (
    run_id          $KEY NOT NULL,
    document_id     $KEY NOT NULL,
    sightings       $JSON,
    in_first_packet boolean NOT NULL,
    pulled          $JSON,
    own_version     bigint NOT NULL,
    own_sha256      $KEY NOT NULL,
    file            $JSON,
    PRIMARY KEY (run_id, document_id)
);

CREATE TABLE $.charter_manifests (
    run_id     $KEY NOT NULL,
    step       bigint NOT NULL,
    id         $KEY NOT NULL,
    via        text NOT NULL,
    seq        bigint NOT NULL,
    sha256     $KEY NOT NULL,
    created_at $TIME NOT NULL,
    body       $JSON NOT NULL,
    PRIMARY KEY (run_id, step)
);

CREATE TABLE $.charter_packets (
    run_id $KEY NOT NULL,
    step   bigint NOT NULL,
    body   $BYTES NOT NULL,
    PRIMARY KEY (run_id, step)
);

CREATE TABLE $.charter_deliveries (
    run_id          $KEY NOT NULL,
    step            bigint NOT NULL,
    position        bigint NOT NULL,
    cursors         $JSON,
    outlines        $JSON,
    drafts          $JSON,
    acknowledged_at $TIME,
    PRIMARY KEY (run_id, step)
);

CREATE TABLE $.charter_verdicts (
    run_id          $KEY NOT NULL,
    number          bigint NOT NULL,
    seq             bigint NOT NULL,
    status          text NOT NULL,
    spent_key       $KEY NOT NULL,
    proposal_sha256 $KEY NOT NULL,
    freshness       $JSON,
    proposal        $JSON,
    PRIMARY KEY (run_id, number)
);
CREATE INDEX charter_verdicts_spent_key ON $.charter_verdicts ((run_id || ''), substr(spent_key, 1, 200)) WHERE spent_key <> '';

CREATE TABLE $.charter_claims (
    run_id       $KEY NOT NULL,
    scope        $KEY NOT NULL,
    scope_sha256 $KEY NOT NULL,
    consumer_id  $KEY NOT NULL,
    work_item    boolean NOT NULL,
    expires_at   $TIME NOT NULL,
    taken_by     $KEY NOT NULL,
    reservation  $JSON,
    PRIMARY KEY (run_id, scope_sha256)
);
CREATE INDEX charter_claims_live ON $.charter_claims (expires_at) WHERE taken_by = '';
