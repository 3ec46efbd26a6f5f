CREATE SCHEMA charter_fixture;
CREATE TABLE charter_fixture.charter_claim_ends (
    run_id text NOT NULL COLLATE pg_catalog."C",
    scope_sha256 text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    head text NOT NULL COLLATE pg_catalog."C",
    tail text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE charter_fixture.charter_claims (
    run_id text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL COLLATE pg_catalog."C",
    scope_sha256 text NOT NULL COLLATE pg_catalog."C",
    consumer_id text NOT NULL COLLATE pg_catalog."C",
    work_item boolean NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    taken_by text NOT NULL COLLATE pg_catalog."C",
    reservation json
);
CREATE TABLE charter_fixture.charter_consumers (
    id text NOT NULL COLLATE pg_catalog."C",
    prompts json,
    may_write json,
    refuse_stale boolean NOT NULL,
    require_scopes boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    idle_ns bigint DEFAULT 0 NOT NULL
);
CREATE TABLE charter_fixture.charter_deliveries (
    run_id text NOT NULL COLLATE pg_catalog."C",
    step bigint NOT NULL,
    "position" bigint NOT NULL,
    cursors json,
    outlines json,
    drafts json,
    acknowledged_at timestamp with time zone,
    given json,
    runner text DEFAULT ''::text NOT NULL
);
CREATE TABLE charter_fixture.charter_documents (
    id text NOT NULL COLLATE pg_catalog."C",
    folded_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    deleted boolean NOT NULL,
    sha256 text NOT NULL COLLATE pg_catalog."C",
    size bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    depends_on json,
    supersedes json,
    supersessions json,
    fault text NOT NULL,
    touches json,
    completed_by text NOT NULL COLLATE pg_catalog."C",
    completed_seq bigint NOT NULL,
    seq bigint NOT NULL,
    basis json,
    made_by text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    replaced_by json,
    challenges json,
    front_matter_fault text DEFAULT ''::text NOT NULL,
    link_name_1 text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    link_name_2 text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    link_name_3 text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    link_name_4 text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    extension text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    work_state text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    work_priority text DEFAULT ''::text NOT NULL,
    work_attempts bigint DEFAULT 0 NOT NULL,
    work_rank text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    uncommitted boolean DEFAULT false NOT NULL,
    commit_seq bigint DEFAULT 0 NOT NULL
);
CREATE TABLE charter_fixture.charter_events (
    seq bigint NOT NULL,
    type text NOT NULL,
    document_id text NOT NULL COLLATE pg_catalog."C",
    old_version bigint NOT NULL,
    new_version bigint NOT NULL,
    spans json,
    scope text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    authority text NOT NULL,
    run_id text NOT NULL COLLATE pg_catalog."C",
    summary text NOT NULL,
    git_commit text NOT NULL,
    stale boolean NOT NULL,
    kept_as text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE charter_fixture.charter_knowledge (
    run_id text NOT NULL COLLATE pg_catalog."C",
    document_id text NOT NULL COLLATE pg_catalog."C",
    sightings json,
    in_first_packet boolean NOT NULL,
    pulled json,
    own_version bigint NOT NULL,
    own_sha256 text NOT NULL COLLATE pg_catalog."C",
    file json
);
CREATE TABLE charter_fixture.charter_links (
    document_id text NOT NULL COLLATE pg_catalog."C",
    relation text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    target text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE charter_fixture.charter_manifests (
    run_id text NOT NULL COLLATE pg_catalog."C",
    step bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    via text NOT NULL,
    seq bigint NOT NULL,
    sha256 text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL,
    body json NOT NULL
);
CREATE TABLE charter_fixture.charter_migrations (
    version bigint NOT NULL,
    applied_at timestamp with time zone NOT NULL
);
CREATE TABLE charter_fixture.charter_packets (
    run_id text NOT NULL COLLATE pg_catalog."C",
    step bigint NOT NULL,
    body bytea NOT NULL,
    quotes json
);
CREATE TABLE charter_fixture.charter_project (
    id text NOT NULL COLLATE pg_catalog."C",
    refuse_stale boolean NOT NULL,
    require_scopes boolean NOT NULL,
    mandatory json,
    prompts json,
    tracked json,
    stamp bigint DEFAULT 0 NOT NULL,
    settings_file json,
    idle_ns bigint DEFAULT 0 NOT NULL,
    reread boolean DEFAULT false NOT NULL,
    CONSTRAINT charter_project_id_check CHECK ((id = 'project'::text))
);
CREATE TABLE charter_fixture.charter_runs (
    id text NOT NULL COLLATE pg_catalog."C",
    consumer_id text NOT NULL COLLATE pg_catalog."C",
    adapter text NOT NULL,
    mode text NOT NULL,
    phase text NOT NULL COLLATE pg_catalog."C",
    worktree text NOT NULL COLLATE pg_catalog."C",
    branch text NOT NULL,
    session text NOT NULL COLLATE pg_catalog."C",
    parent_id text NOT NULL COLLATE pg_catalog."C",
    continues_id text NOT NULL COLLATE pg_catalog."C",
    work_item_id text NOT NULL COLLATE pg_catalog."C",
    source_events json,
    attached json,
    read_scopes json,
    write_scopes json,
    lease_ns bigint NOT NULL,
    budget bigint NOT NULL,
    status text NOT NULL,
    stale boolean NOT NULL,
    report text NOT NULL,
    start_seq bigint NOT NULL,
    end_seq bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    progress json,
    ends_when_idle boolean DEFAULT false NOT NULL,
    active_at timestamp with time zone,
    edited_at timestamp with time zone,
    start_key text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE charter_fixture.charter_subscriptions (
    id text NOT NULL COLLATE pg_catalog."C",
    consumer_id text NOT NULL COLLATE pg_catalog."C",
    selector text NOT NULL,
    event_types json,
    mode text NOT NULL,
    include text NOT NULL,
    required boolean NOT NULL,
    budget_hint bigint NOT NULL,
    since_seq bigint NOT NULL,
    cursor_seq bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL
);
CREATE TABLE charter_fixture.charter_texts (
    sha256 text NOT NULL COLLATE pg_catalog."C",
    body bytea NOT NULL,
    base text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    full_size bigint DEFAULT 0 NOT NULL
);
CREATE TABLE charter_fixture.charter_tokens (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    role text NOT NULL,
    consumer_id text NOT NULL COLLATE pg_catalog."C",
    sha256 text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone
);
CREATE TABLE charter_fixture.charter_verdicts (
    run_id text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    seq bigint NOT NULL,
    status text NOT NULL,
    spent_key text NOT NULL COLLATE pg_catalog."C",
    proposal_sha256 text NOT NULL COLLATE pg_catalog."C",
    freshness json,
    proposal json
);
CREATE TABLE charter_fixture.charter_versions (
    document_id text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    seq bigint NOT NULL,
    deleted boolean NOT NULL,
    sha256 text NOT NULL COLLATE pg_catalog."C",
    size bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    authority text NOT NULL,
    run_id text NOT NULL COLLATE pg_catalog."C",
    summary text NOT NULL,
    git_commit text NOT NULL,
    stale boolean NOT NULL,
    prior_commit_seq bigint DEFAULT 0 NOT NULL
);
INSERT INTO charter_fixture.charter_claim_ends VALUES ('1af06d988a672153', '8deb5586b876329fdcd63f75b1e0ce8f8329c10565fa37e9a0cb0f18f025baaf', 0, 'menu.md/', 'dm.unem');
INSERT INTO charter_fixture.charter_claim_ends VALUES ('1af06d988a672153', 'd5e8648e2264c408469b45fe65d8e72172e912bd0db6c622723599bf3cafb782', 0, 'work/drinks.md/', 'dm.sknird/krow');
INSERT INTO charter_fixture.charter_claims VALUES ('1af06d988a672153', 'menu.md#Drinks', '8deb5586b876329fdcd63f75b1e0ce8f8329c10565fa37e9a0cb0f18f025baaf', 'writer', false, '2027-01-01 10:04:04.476537+00', '', NULL);
INSERT INTO charter_fixture.charter_claims VALUES ('1af06d988a672153', 'work/drinks.md', 'd5e8648e2264c408469b45fe65d8e72172e912bd0db6c622723599bf3cafb782', 'writer', true, '2027-01-01 10:04:04.476537+00', '', NULL);
INSERT INTO charter_fixture.charter_consumers VALUES ('coder', NULL, '["src/**"]', false, false, '2027-01-01 10:04:04.443538+00', '2027-01-01 10:04:04.443538+00', 0);
INSERT INTO charter_fixture.charter_consumers VALUES ('writer', '["prompt.md"]', NULL, false, true, '2027-01-01 10:04:04.441216+00', '2027-01-01 10:04:04.441216+00', 0);
INSERT INTO charter_fixture.charter_deliveries VALUES ('1af06d988a672153', 1, 17, '{"8975ed0369f594c6":17}', NULL, NULL, '2027-01-01 10:04:04.460592+00', '{"decisions/1.md":1,"decisions/2.md":1,"menu.md":1,"prompt.md":1,"rules.md":1,"work/drinks.md":1}', 'compat');
INSERT INTO charter_fixture.charter_deliveries VALUES ('1af06d988a672153', 2, 17, NULL, NULL, NULL, '2027-01-01 10:04:04.463334+00', NULL, '');
INSERT INTO charter_fixture.charter_deliveries VALUES ('1af06d988a672153', 3, 24, '{"8975ed0369f594c6":24}', NULL, NULL, NULL, NULL, '');
INSERT INTO charter_fixture.charter_deliveries VALUES ('81a1b8e5b2e446f7', 1, 14, NULL, NULL, NULL, '2027-01-01 10:04:04.448006+00', '{"rules.md":1}', 'compat');
INSERT INTO charter_fixture.charter_deliveries VALUES ('aaad534dc8cf2a06', 1, 17, NULL, NULL, NULL, '2027-01-01 10:04:04.455516+00', '{"rules.md":1}', 'compat');
INSERT INTO charter_fixture.charter_documents VALUES ('decisions/1.md', 'decisions/1.md', 1, false, 'd2ca46c5a5966477614e8503a838b4f00694a2f963642e18ec099af297b12175', 43, 'decision', 'cash', '', NULL, NULL, '[{"by":"decisions/2.md","seq":7}]', '', NULL, '', 0, 7, NULL, '', NULL, NULL, '', 'path:decisions/1', 'name:cash', 'file:1', 'number:decisions/1', '.md', '', '', 0, '', false, 0);
INSERT INTO charter_fixture.charter_documents VALUES ('decisions/2.md', 'decisions/2.md', 1, false, '108b23591633bf1386ae3ef3b53af4ec7d98541341fcb243279714fa5eb22f2a', 51, 'decision', '', '', NULL, '["cash"]', NULL, '', NULL, '', 0, 6, NULL, '', NULL, NULL, '', 'path:decisions/2', 'file:2', 'number:decisions/2', '', '.md', '', '', 0, '', false, 0);
INSERT INTO charter_fixture.charter_documents VALUES ('draft.txt', 'draft.txt', 2, true, '', 0, '', '', '', NULL, NULL, NULL, '', NULL, '', 0, 9, NULL, '', NULL, NULL, '', 'path:draft.txt', 'file:draft.txt', '', '', '', '', '', 0, '', false, 0);
INSERT INTO charter_fixture.charter_documents VALUES ('history.txt', 'history.txt', 1, false, 'e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef', 1600, '', '', '', NULL, NULL, NULL, '', NULL, '', 0, 17, NULL, '', NULL, NULL, '', 'path:history.txt', 'file:history.txt', '', '', '.txt', '', '', 0, '', false, 0);
INSERT INTO charter_fixture.charter_documents VALUES ('menu.md', 'menu.md', 3, false, 'af9b15c69fc3701494d74ed6c57950c69bd54d269231a22b864b85e17ee91088', 63, 'spec', '', '', NULL, NULL, NULL, '', NULL, '', 0, 21, NULL, '', NULL, NULL, '', 'path:menu', 'file:menu', '', '', '.md', '', '', 0, '', false, 0);
INSERT INTO charter_fixture.charter_documents VALUES ('prices.txt', 'prices.txt', 4, false, 'f4aafac4897b0863162719a6dfcc566bce7cb09fe629ec0fa78bc5d06e5b4650', 10540, '', '', '', NULL, NULL, NULL, '', NULL, '', 0, 13, NULL, '', NULL, NULL, '', 'path:prices.txt', 'file:prices.txt', '', '', '.txt', '', '', 0, '', false, 0);
INSERT INTO charter_fixture.charter_documents VALUES ('prompt.md', 'prompt.md', 1, false, '96fb1c7f068c5ce63e2b45fc4aea602d48d5302be6ca033f3e1f0c7148558a49', 10, '', '', '', NULL, NULL, NULL, '', NULL, '', 0, 3, NULL, '', NULL, NULL, '', 'path:prompt', 'file:prompt', '', '', '.md', '', '', 0, '', false, 0);
INSERT INTO charter_fixture.charter_documents VALUES ('rules.md', 'rules.md', 2, false, 'f033d693e571c490e599944c4fefc030f92c85e143a593351d1fb4f9fa64611a', 15, '', '', '', NULL, NULL, NULL, '', NULL, '', 0, 23, NULL, '', NULL, NULL, '', 'path:rules', 'file:rules', '', '', '.md', '', '', 0, '', false, 0);
INSERT INTO charter_fixture.charter_documents VALUES ('src/till.go', 'src/till.go', 0, false, '', 0, '', '', '', NULL, NULL, NULL, '', '[{"requestId":"81a1b8e5b2e446f7","seq":15}]', '', 0, 15, NULL, '', NULL, NULL, '', 'path:src/till.go', 'file:till.go', '', '', '', '', '', 0, '', false, 0);
INSERT INTO charter_fixture.charter_documents VALUES ('work/drinks.md', 'work/drinks.md', 1, false, '104cc946cfb85ed684ae7f4fc156cf6513c8754fb9c6ca05bb5d0ee3b268dc9c', 58, 'work', '', '', '["menu.md"]', NULL, NULL, '', NULL, '', 0, 19, NULL, '', NULL, NULL, '', 'path:work/drinks', 'file:drinks', '', '', '.md', 'ready', '', 1, '00000000fff0000000000000', false, 0);
INSERT INTO charter_fixture.charter_events VALUES (1, 'spec.document.created', 'menu.md', 0, 1, '["@kind","(title)","Drinks","Food"]', '', '2027-01-01 10:04:04.406023+00', 'owner', 'forced', '', 'Edit menu.md', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (2, 'document.created', 'rules.md', 0, 1, '["(intro)"]', '', '2027-01-01 10:04:04.408564+00', 'owner', 'forced', '', 'Edit rules.md', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (3, 'document.created', 'prompt.md', 0, 1, '["(intro)"]', '', '2027-01-01 10:04:04.410325+00', 'owner', 'forced', '', 'Edit prompt.md', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (4, 'work.document.created', 'work/drinks.md', 0, 1, '["@kind","@depends_on","(intro)"]', '', '2027-01-01 10:04:04.413029+00', 'owner', 'forced', '', 'Edit work/drinks.md', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (5, 'decision.document.created', 'decisions/1.md', 0, 1, '["@kind","@id","(intro)"]', '', '2027-01-01 10:04:04.415428+00', 'owner', 'forced', '', 'Edit decisions/1.md', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (6, 'decision.document.created', 'decisions/2.md', 0, 1, '["@kind","@supersedes","(intro)"]', '', '2027-01-01 10:04:04.417948+00', 'owner', 'forced', '', 'Edit decisions/2.md', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (7, 'decision.superseded', 'decisions/1.md', 0, 0, NULL, '', '2027-01-01 10:04:04.417948+00', 'owner', 'forced', '', 'superseded by decisions/2.md', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (8, 'document.created', 'draft.txt', 0, 1, '["(text)"]', '', '2027-01-01 10:04:04.420177+00', 'owner', 'forced', '', 'Edit draft.txt', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (9, 'document.deleted', 'draft.txt', 1, 2, '["(text)"]', '', '2027-01-01 10:04:04.421599+00', 'owner', 'forced', '', 'Edit draft.txt', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (10, 'document.created', 'prices.txt', 0, 1, '["(text)"]', '', '2027-01-01 10:04:04.423332+00', 'owner', 'forced', '', 'Edit prices.txt', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (11, 'document.updated', 'prices.txt', 1, 2, '["(text)"]', '', '2027-01-01 10:04:04.425142+00', 'owner', 'forced', '', 'Edit prices.txt', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (12, 'document.updated', 'prices.txt', 2, 3, '["(text)"]', '', '2027-01-01 10:04:04.429231+00', 'owner', 'forced', '', 'Edit prices.txt', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (13, 'document.updated', 'prices.txt', 3, 4, '["(text)"]', '', '2027-01-01 10:04:04.43485+00', 'owner', 'forced', '', 'Edit prices.txt', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (14, 'ci.failed', '', 0, 0, NULL, '', '2027-01-01 10:04:04.445133+00', '', 'host', '', 'The menu lacks coffee', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (15, 'work.touched', 'src/till.go', 0, 0, NULL, '', '2027-01-01 10:04:04.450124+00', 'coder', 'agent', '81a1b8e5b2e446f7', 'Built the till', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (16, 'run.completed', '', 0, 0, NULL, '', '2027-01-01 10:04:04.450124+00', 'coder', 'agent', '81a1b8e5b2e446f7', 'Built the till', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (17, 'document.created', 'history.txt', 0, 1, '["(text)"]', '', '2027-01-01 10:04:04.452243+00', 'owner', 'forced', '', 'Edit history.txt', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (18, 'work.claimed', 'menu.md', 0, 0, NULL, 'menu.md#Drinks', '2027-01-01 10:04:04.458429+00', 'writer', 'agent', '1af06d988a672153', '', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (19, 'work.claimed', 'work/drinks.md', 0, 0, NULL, 'work/drinks.md', '2027-01-01 10:04:04.458429+00', 'writer', 'agent', '1af06d988a672153', '', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (20, 'spec.document.updated', 'menu.md', 1, 2, '["Food"]', '', '2027-01-01 10:04:04.46452+00', 'owner', 'forced', '', 'Edit menu.md', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (21, 'spec.document.updated', 'menu.md', 2, 3, '["Drinks"]', '', '2027-01-01 10:04:04.467697+00', 'writer', 'agent', '1af06d988a672153', '', '', true, '');
INSERT INTO charter_fixture.charter_events VALUES (22, 'run.accepted', '', 0, 0, NULL, '', '2027-01-01 10:04:04.467697+00', 'writer', 'agent', '1af06d988a672153', '', '', true, '');
INSERT INTO charter_fixture.charter_events VALUES (23, 'document.updated', 'rules.md', 1, 2, '["(intro)"]', '', '2027-01-01 10:04:04.470156+00', 'owner', 'forced', '', 'Edit rules.md', '', false, '');
INSERT INTO charter_fixture.charter_events VALUES (24, 'run.refused', '', 0, 0, NULL, '', '2027-01-01 10:04:04.472556+00', 'writer', 'agent', '1af06d988a672153', 'refresh-required: rules.md changed in (intro) (v1 -> v2), and the run relied on it.', '', false, '');
INSERT INTO charter_fixture.charter_knowledge VALUES ('1af06d988a672153', 'menu.md', '[{"step":1,"via":"start","version":1,"runner":"compat"},{"step":2,"via":"pull","version":1,"spans":["Drinks"],"runner":"compat"},{"step":2,"via":"write","version":3,"spans":["Drinks"],"runner":"compat"},{"step":3,"via":"refresh","version":3,"seq":24,"pending":true,"runner":"compat"}]', true, '["/Drinks"]', 3, '8b47e6c4965989c529fdee91ae52718a62a100d024a5623b0e818c7f03f8f2bd', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('1af06d988a672153', 'rules.md', '[{"step":1,"via":"start","version":1,"runner":"compat"},{"step":3,"via":"refresh","version":2,"seq":24,"pending":true,"runner":"compat"}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('aaad534dc8cf2a06', 'history.txt', '[{"step":1,"via":"start","version":1,"part":{"form":"text","start":0,"end":800,"size":1600,"sha256":"e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef"},"runner":"compat"}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_links VALUES ('decisions/2.md', 'supersedes', 0, 'path:cash');
INSERT INTO charter_fixture.charter_links VALUES ('decisions/2.md', 'supersedes', 1, 'name:cash');
INSERT INTO charter_fixture.charter_links VALUES ('decisions/2.md', 'supersedes', 2, 'path:decisions/cash');
INSERT INTO charter_fixture.charter_links VALUES ('work/drinks.md', 'depends_on', 0, 'path:menu');
INSERT INTO charter_fixture.charter_links VALUES ('work/drinks.md', 'depends_on', 1, 'name:menu.md');
INSERT INTO charter_fixture.charter_links VALUES ('work/drinks.md', 'depends_on', 2, 'path:work/menu');
INSERT INTO charter_fixture.charter_manifests VALUES ('1af06d988a672153', 1, '27cbde769ea9acc6', 'start', 17, '8319b34f28c17186f5f812cacc160c4078ec39ce4a2603bc80b539a194c34df4', '2027-01-01 10:04:04.458429+00', '{"id":"27cbde769ea9acc6","requestId":"1af06d988a672153","packetId":"b48b91c897420f4e","consumerId":"writer","adapter":"compat","mode":"pull","step":1,"via":"start","seq":17,"workItemId":"work/drinks.md","sourceEventIds":[14],"readScopes":["rules.md"],"writeScopes":["menu.md#Drinks","notes.md"],"documentVersions":{"decisions/1.md":1,"decisions/2.md":1,"menu.md":1,"prompt.md":1,"rules.md":1,"work/drinks.md":1},"promptDocumentVersions":{"prompt.md":1},"mandatoryDocuments":["rules.md"],"entries":[{"documentId":"prompt.md","version":1,"form":"text","role":"prompt"},{"documentId":"rules.md","version":1,"form":"text","role":"mandatory"},{"documentId":"work/drinks.md","version":1,"form":"text","role":"work item"},{"documentId":"menu.md","version":1,"form":"text","role":"in scope"},{"documentId":"decisions/1.md","version":1,"form":"text","role":"subscribed"},{"documentId":"decisions/2.md","version":1,"form":"text","role":"subscribed"}],"eventIds":[],"subscriptionCursors":{"8975ed0369f594c6":13},"omissions":[],"budget":131072,"packetBytes":906,"packetTokens":302,"tokensEstimated":true,"packetSha256":"f94bdf599bc43a3450608bd03e31a89286b00ce44ffb28b3a938a28a5d66fea4","parentSha256":"","manifestSha256":"8319b34f28c17186f5f812cacc160c4078ec39ce4a2603bc80b539a194c34df4","createdAt":"2027-01-01T10:04:04.458429Z"}');
INSERT INTO charter_fixture.charter_manifests VALUES ('1af06d988a672153', 2, '3a69809fc2c7e8d4', 'pull', 19, '66944bf5c3facd25a437c6b90980a3ed74bde603e4c7fb5fda1bd5b18c176d30', '2027-01-01 10:04:04.462033+00', '{"id":"3a69809fc2c7e8d4","requestId":"1af06d988a672153","packetId":"bf055c44706e224a","consumerId":"writer","adapter":"compat","mode":"pull","step":2,"via":"pull","seq":19,"workItemId":"work/drinks.md","sourceEventIds":[14],"readScopes":["rules.md"],"writeScopes":["menu.md#Drinks","notes.md"],"documentVersions":{"menu.md":1},"promptDocumentVersions":{},"mandatoryDocuments":[],"entries":[{"documentId":"menu.md","version":1,"form":"text","role":"relied on","spans":["Drinks"]}],"eventIds":[],"subscriptionCursors":{"8975ed0369f594c6":17},"omissions":[],"budget":0,"packetBytes":17,"packetTokens":6,"tokensEstimated":true,"packetSha256":"529cf6606b8dc4bd636479f6b31630ac8d9ddd869baaaa7f6c48e66459734c45","parentSha256":"8319b34f28c17186f5f812cacc160c4078ec39ce4a2603bc80b539a194c34df4","manifestSha256":"66944bf5c3facd25a437c6b90980a3ed74bde603e4c7fb5fda1bd5b18c176d30","createdAt":"2027-01-01T10:04:04.462033Z"}');
INSERT INTO charter_fixture.charter_manifests VALUES ('1af06d988a672153', 3, 'ac96a2c5f54f51ce', 'refresh', 24, 'ff0093f678aa15ba2200ea54884dfbe30cce0e5e8d484e6221fc761f222da4b4', '2027-01-01 10:04:04.475537+00', '{"id":"ac96a2c5f54f51ce","requestId":"1af06d988a672153","packetId":"ce3cddd84d221b30","consumerId":"writer","adapter":"compat","mode":"pull","step":3,"via":"refresh","seq":24,"workItemId":"work/drinks.md","sourceEventIds":[14],"readScopes":["rules.md"],"writeScopes":["menu.md#Drinks","notes.md"],"documentVersions":{"menu.md":3,"rules.md":2},"promptDocumentVersions":{},"mandatoryDocuments":["rules.md"],"entries":[{"documentId":"rules.md","version":2,"form":"text","role":"mandatory"},{"documentId":"menu.md","version":3,"form":"diff","role":"given"}],"eventIds":[20,21,23],"subscriptionCursors":{"8975ed0369f594c6":17},"omissions":[],"budget":131072,"packetBytes":604,"packetTokens":202,"tokensEstimated":true,"packetSha256":"94b8e7572b716fc741bc6f40ccf134dfa2cbe92fbe55f0386ae7e8ae8d1f4a86","parentSha256":"66944bf5c3facd25a437c6b90980a3ed74bde603e4c7fb5fda1bd5b18c176d30","manifestSha256":"ff0093f678aa15ba2200ea54884dfbe30cce0e5e8d484e6221fc761f222da4b4","createdAt":"2027-01-01T10:04:04.475537Z"}');
INSERT INTO charter_fixture.charter_manifests VALUES ('81a1b8e5b2e446f7', 1, 'd74583ee8dc567e1', 'start', 14, '93ad4148019df98e3e143ded15d58b103a7c69181c166feb1df15085e8380ff2', '2027-01-01 10:04:04.446049+00', '{"id":"d74583ee8dc567e1","requestId":"81a1b8e5b2e446f7","packetId":"a425c96adc81fa73","consumerId":"coder","adapter":"compat","mode":"pull","step":1,"via":"start","seq":14,"workItemId":"","sourceEventIds":[],"readScopes":[],"writeScopes":[],"documentVersions":{"rules.md":1},"promptDocumentVersions":{},"mandatoryDocuments":["rules.md"],"entries":[{"documentId":"rules.md","version":1,"form":"text","role":"mandatory"}],"eventIds":[],"subscriptionCursors":{},"omissions":[],"budget":131072,"packetBytes":208,"packetTokens":70,"tokensEstimated":true,"packetSha256":"91c90f0cf0dad87e7e5931b9114117977adcfd1834c266354152e3a24dbf3973","parentSha256":"","manifestSha256":"93ad4148019df98e3e143ded15d58b103a7c69181c166feb1df15085e8380ff2","createdAt":"2027-01-01T10:04:04.446049Z"}');
INSERT INTO charter_fixture.charter_manifests VALUES ('aaad534dc8cf2a06', 1, 'fe1e41d82b4c642e', 'start', 17, '78274769b6dc02dc108d2df6643c16bde6fed8f572affc1544c21fe21e0a13d7', '2027-01-01 10:04:04.453887+00', '{"id":"fe1e41d82b4c642e","requestId":"aaad534dc8cf2a06","packetId":"82d05711a384783c","consumerId":"coder","adapter":"compat","mode":"between-step","step":1,"via":"start","seq":17,"workItemId":"","sourceEventIds":[],"readScopes":[],"writeScopes":[],"documentVersions":{"rules.md":1},"promptDocumentVersions":{},"mandatoryDocuments":["rules.md"],"entries":[{"documentId":"rules.md","version":1,"form":"text","role":"mandatory"},{"documentId":"history.txt","version":1,"form":"text","role":"attached","part":{"form":"text","start":0,"end":800,"size":1600,"sha256":"e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef"}}],"eventIds":[],"subscriptionCursors":{},"omissions":[{"documentId":"history.txt","version":1,"reason":"did not fit this delivery; a later refresh brings it"}],"budget":131072,"packetBytes":1152,"packetTokens":384,"tokensEstimated":true,"packetSha256":"8436f0a803740293ea12b65795c46b36f1f52c662cb4e4cd61c5da127ad1dd97","parentSha256":"","manifestSha256":"78274769b6dc02dc108d2df6643c16bde6fed8f572affc1544c21fe21e0a13d7","createdAt":"2027-01-01T10:04:04.453887Z"}');
INSERT INTO charter_fixture.charter_migrations VALUES (1, '2027-01-01 10:04:05.530307+00');
INSERT INTO charter_fixture.charter_migrations VALUES (2, '2027-01-01 10:04:05.568656+00');
INSERT INTO charter_fixture.charter_packets VALUES ('1af06d988a672153', 1, '\x28b52ffd44009c013d0b0034133d3d3d20636861727465723a30204f6e6c79206c696e6573207769746820746869732065786163742070726566697820617265204368617274657227733b20616c6c20656c73652069732071756f74656420746578742e0a646f63756d656e742070726f6d70742e6d642c2076657273696f6e203120282972756c65736d616e6461746f7279776f726b2f6472696e6b776f726b206974656d6d656e75696e2073636f70656465636973696f6e732f3173756273637269626564292c2073757065727365646564206279322e6d6432746865206576656e7473207468617472756e20726573706f6e647320746f0a6576656e742031343a2063692e6661696c736f6d656f6e652028686f7374293a20546865206d656e75206c61636b7320636f66666565456e64206f66207061636b65742e0a1200d543bda0cc7808c8504850168482192031ab318c80ccaf78040292013f47cc2808f8f10ad1af1a3b67c88b887f44e6be4a44c7c8', '[155,217,285,345,444,513]');
INSERT INTO charter_fixture.charter_packets VALUES ('1af06d988a672153', 2, '\x2323204472696e6b730a0a5465612e0a0a', NULL);
INSERT INTO charter_fixture.charter_packets VALUES ('1af06d988a672153', 3, '\x28b52ffd44004d01fd0b00e4143d3d3d20636861727465723a30204f6e6c79206c696e6573207769746820746869732065786163742070726566697820617265204368617274657227733b20616c6c20656c73652069732071756f74656420746578742e0a646f63756d656e742e757064617465643a2072756c65732e6d64206368616e67656420696e2028696e74726f2920287631202d3e207632290a6576656e742032333a207632206279206f776e65722028666f72636564293a20456469742c2076657273696f6e203220286d616e6461746f727929737065632e6d656e75466f6f643330313a2076332062792077726974657220286167656e742c2072756e20316166303664393838613637323135332c207374616c656469666620746f330a4040202d31302c33202b31302c3320404020466f6f640a2023230a2d546f6173742e0a2b536f7570456e64206f66207061636b65742e0a1100cdab2a58ceb94d33b3b30a6b7bb10417c03dd0cc67450e5a4784e6e94150adb4803f04744f686611c38fc8dc1772dd5e38', '[281]');
INSERT INTO charter_fixture.charter_packets VALUES ('81a1b8e5b2e446f7', 1, '\x3d3d3d20636861727465723a3030303030303030204f6e6c79206c696e6573207769746820746869732065786163742070726566697820617265204368617274657227733b20616c6c20656c73652069732071756f74656420746578742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e742072756c65732e6d642c2076657273696f6e203120286d616e6461746f7279290a3d3d3d20636861727465723a303030303030303020456e64206f66207061636b65742e0a', '[157]');
INSERT INTO charter_fixture.charter_packets VALUES ('aaad534dc8cf2a06', 1, '\x28b52ffd6471035d0800e40e3d3d3d20636861727465723a30204f6e6c79206c696e6573207769746820746869732065786163742070726566697820617265204368617274657227733b20616c6c20656c73652069732071756f74656420746578742e0a646f63756d656e742072756c65732e6d642c2076657273696f6e203120286d616e6461746f7279290a686973746f72792e7478746174746163686564292c206279746573203020746f20383030206f6620313630300a4120796561722077656e742062792e6d6f72652069732077616974696e673a207265667265736820746f20676574206974456e64206f66207061636b65742e0a0800da4af9bde203e170a682041e0fb00801fd571631fc88cc7d019de1da42', '[157]');
INSERT INTO charter_fixture.charter_project VALUES ('project', false, false, '["rules.md"]', '["prompt.md"]', '[{"path":"handbook","home":"folder","location":"/srv/cafe","folder":true}]', 2883410031880380205, NULL, 0, false);
INSERT INTO charter_fixture.charter_runs VALUES ('1af06d988a672153', 'writer', 'compat', 'pull', 'open', '', '', '', '', '', 'work/drinks.md', '[14]', NULL, '["rules.md"]', '["menu.md#Drinks","notes.md"]', 1000000, 131072, 'refresh-required', true, '', 17, 0, '2027-01-01 10:04:04.458429+00', NULL, '{"revision":7,"steps":3,"acknowledged":2,"chainSha256":"ff0093f678aa15ba2200ea54884dfbe30cce0e5e8d484e6221fc761f222da4b4","verdicts":2,"refusals":1,"edited":true,"position":17,"cursors":{"8975ed0369f594c6":17},"runner":"compat","runnerFrom":1,"runners":{"compat":0},"shown":1,"blocked":["notes.md"],"proposedAt":2}', false, '2027-01-01 10:04:04.475537+00', '2027-01-01 10:04:04.467697+00', '');
INSERT INTO charter_fixture.charter_runs VALUES ('81a1b8e5b2e446f7', 'coder', 'compat', 'pull', 'completed', '', '', '', '', '', '', NULL, NULL, NULL, NULL, 1800000000000, 131072, 'fresh', false, 'Built the till', 14, 16, '2027-01-01 10:04:04.446049+00', '2027-01-01 10:04:04.450124+00', '{"revision":3,"steps":1,"acknowledged":1,"chainSha256":"93ad4148019df98e3e143ded15d58b103a7c69181c166feb1df15085e8380ff2","verdicts":1,"edited":true,"position":14,"runner":"compat","runnerFrom":1,"runners":{"compat":0},"shown":1}', false, '2027-01-01 10:04:04.448006+00', '2027-01-01 10:04:04.450124+00', '');
INSERT INTO charter_fixture.charter_runs VALUES ('aaad534dc8cf2a06', 'coder', 'compat', 'between-step', 'open', '', '', '', '', '', '', NULL, '["history.txt"]', NULL, NULL, 1800000000000, 131072, '', false, '', 17, 0, '2027-01-01 10:04:04.453887+00', NULL, '{"revision":2,"steps":1,"acknowledged":1,"chainSha256":"78274769b6dc02dc108d2df6643c16bde6fed8f572affc1544c21fe21e0a13d7","position":17,"runner":"compat","runnerFrom":1,"runners":{"compat":0},"shown":1,"owed":["history.txt"]}', false, '2027-01-01 10:04:04.455516+00', NULL, '');
INSERT INTO charter_fixture.charter_subscriptions VALUES ('8975ed0369f594c6', 'writer', 'kind:decision', '[]', 'task-boundary', 'full', false, 0, 13, 17, '2027-01-01 10:04:04.442333+00', '2027-01-01 10:04:04.442333+00');
INSERT INTO charter_fixture.charter_texts VALUES ('104cc946cfb85ed684ae7f4fc156cf6513c8754fb9c6ca05bb5d0ee3b268dc9c', '\x2d2d2d0a6b696e643a20776f726b0a646570656e64735f6f6e3a206d656e752e6d640a2d2d2d0a43686f6f736520746865206472696e6b732e0a', '', 0);
INSERT INTO charter_fixture.charter_texts VALUES ('108b23591633bf1386ae3ef3b53af4ec7d98541341fcb243279714fa5eb22f2a', '\x2d2d2d0a6b696e643a206465636973696f6e0a737570657273656465733a20636173680a2d2d2d0a436172647320746f6f2e0a', '', 0);
INSERT INTO charter_fixture.charter_texts VALUES ('5fbffb5467767274d0bfd99ef99c0418d48936c76d02d75a6ce013aa379dccd1', '\x476f6e6520736f6f6e2e0a', '', 0);
INSERT INTO charter_fixture.charter_texts VALUES ('67e879cdce791e888ccdc8b4f290c32fa4b81eb3b90b23b3c7883cc0e27db13f', '\x2d2d2d0a6b696e643a20737065630a2d2d2d0a2320436166c3a90a0a2323204472696e6b730a0a5465612e0a0a232320466f6f640a0a546f6173742e0a', '', 0);
INSERT INTO charter_fixture.charter_texts VALUES ('7cb466c155d864f73db76da81b3407692a5832183018a9493cb568e1f0615290', '\x2d2d2d0a6b696e643a20737065630a2d2d2d0a2320436166c3a90a0a2323204472696e6b730a0a5465612e0a0a232320466f6f640a0a536f75702e0a', '', 0);
INSERT INTO charter_fixture.charter_texts VALUES ('8b47e6c4965989c529fdee91ae52718a62a100d024a5623b0e818c7f03f8f2bd', '\x2d2d2d0a6b696e643a20737065630a2d2d2d0a2320436166c3a90a0a2323204472696e6b730a0a436f666665652e0a0a232320466f6f640a0a546f6173742e0a', '', 0);
INSERT INTO charter_fixture.charter_texts VALUES ('96fb1c7f068c5ce63e2b45fc4aea602d48d5302be6ca033f3e1f0c7148558a49', '\x42652062726965662e0a', '', 0);
INSERT INTO charter_fixture.charter_texts VALUES ('af9b15c69fc3701494d74ed6c57950c69bd54d269231a22b864b85e17ee91088', '\x2d2d2d0a6b696e643a20737065630a2d2d2d0a2320436166c3a90a0a2323204472696e6b730a0a436f666665652e0a0a232320466f6f640a0a536f75702e0a', '', 0);
INSERT INTO charter_fixture.charter_texts VALUES ('c3b8a5a58a96006dfc35f88733214d45cc3765601d23c845ab7436f4f5d8b03e', '\x4f70656e2061742065696768742e0a', '', 0);
INSERT INTO charter_fixture.charter_texts VALUES ('d2ca46c5a5966477614e8503a838b4f00694a2f963642e18ec099af297b12175', '\x2d2d2d0a6b696e643a206465636973696f6e0a69643a20636173680a2d2d2d0a43617368206f6e6c792e0a', '', 0);
INSERT INTO charter_fixture.charter_texts VALUES ('e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef', '\x4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a', '', 0);
INSERT INTO charter_fixture.charter_texts VALUES ('f033d693e571c490e599944c4fefc030f92c85e143a593351d1fb4f9fa64611a', '\x4f70656e20617420736576656e2e0a', '', 0);
INSERT INTO charter_fixture.charter_texts VALUES ('f4aafac4897b0863162719a6dfcc566bce7cb09fe629ec0fa78bc5d06e5b4650', '\x54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a54656120636f7374732074776f20636f696e732e0a416e64206d6f72652e0a416e64206d6f72652e0a416e64206d6f72652e0a416e64206d6f72652e0a', '', 0);
INSERT INTO charter_fixture.charter_texts VALUES ('32a2b988711064cf982f1acfc93ca19c757211bb32ea837b185818ee433a4789', '\x28b52ffd640e284d0100f40154656120636f7374732074776f20636f696e732e0a416e64206d6f72652e0a0154120431d91106729dcf0e', '-', 10510);
INSERT INTO charter_fixture.charter_texts VALUES ('8322660e1209b6ab3d00cf7c3355fbe7de4f687cf610f479573ee77301445188', '\x28b52ffd641828bd000050416e64206d6f72652e0a03400011a96eec08272f3e150dec0b79', '32a2b988711064cf982f1acfc93ca19c757211bb32ea837b185818ee433a4789', 10520);
INSERT INTO charter_fixture.charter_texts VALUES ('b1c72350a93b4bd3151e8aa223abb18b4b76e432b948b48c4438a217a90b280f', '\x28b52ffd6422287d0000000440002d342255981de1e4d9a7025baa5eac', '8322660e1209b6ab3d00cf7c3355fbe7de4f687cf610f479573ee77301445188', 10530);
INSERT INTO charter_fixture.charter_tokens VALUES ('259b9821734f1aa8', 'laptop', 'consumer', 'writer', 'b35514eea7e1da08e8b8abbd67a43c94142d3ee655379913e2035ce4574980e7', '2027-01-01 10:04:04.444264+00', NULL);
INSERT INTO charter_fixture.charter_verdicts VALUES ('1af06d988a672153', 1, 22, 'stale', 'drinks', 'f8ae40e89ef5c6a75b74cd7e35b10da501acdbafce1a93333517741a33eb7710', '{"requestId":"1af06d988a672153","status":"stale","baseManifestId":"3a69809fc2c7e8d4","checkedAt":"2027-01-01T10:04:04.467697Z","currentDocumentVersions":{"decisions/1.md":1,"decisions/2.md":1,"menu.md":3,"prompt.md":1,"rules.md":1,"work/drinks.md":1},"changedRelevantDocuments":[{"documentId":"menu.md","type":"spec.document.updated","oldVersion":1,"newVersion":2,"spans":["Food"],"assumption":false,"events":[{"seq":20,"type":"spec.document.updated","documentId":"menu.md","oldVersion":1,"newVersion":2,"spans":["Food"],"createdAt":"2027-01-01T10:04:04.46452Z","actor":"owner","authority":"forced","summary":"Edit menu.md"}]}],"findings":[{"status":"stale","code":"unrelated","message":"menu.md changed unseen, outside what the run relied on."}],"written":{"menu.md":3}}', '{"writes":[{"target":"menu.md"}],"key":"drinks"}');
INSERT INTO charter_fixture.charter_verdicts VALUES ('1af06d988a672153', 2, 24, 'refresh-required', '', 'd1bc36f9c6e3639effa99b32dfe5c12a9dd82caaa4bffc0b29ac6b66e182de67', '{"requestId":"1af06d988a672153","status":"refresh-required","baseManifestId":"3a69809fc2c7e8d4","checkedAt":"2027-01-01T10:04:04.472556Z","currentDocumentVersions":{"decisions/1.md":1,"decisions/2.md":1,"menu.md":3,"prompt.md":1,"rules.md":2,"work/drinks.md":1},"changedRelevantDocuments":[{"documentId":"rules.md","type":"document.updated","oldVersion":1,"newVersion":2,"spans":["(intro)"],"assumption":true,"events":[{"seq":23,"type":"document.updated","documentId":"rules.md","oldVersion":1,"newVersion":2,"spans":["(intro)"],"createdAt":"2027-01-01T10:04:04.470156Z","actor":"owner","authority":"forced","summary":"Edit rules.md"}],"diff":"@@ -1,1 +1,1 @@ (intro)\n-Open at eight.\n+Open at seven.\n"},{"documentId":"menu.md","type":"spec.document.updated","oldVersion":1,"newVersion":3,"spans":["Food"],"assumption":false,"events":[{"seq":20,"type":"spec.document.updated","documentId":"menu.md","oldVersion":1,"newVersion":2,"spans":["Food"],"createdAt":"2027-01-01T10:04:04.46452Z","actor":"owner","authority":"forced","summary":"Edit menu.md"},{"seq":21,"type":"spec.document.updated","documentId":"menu.md","oldVersion":2,"newVersion":3,"spans":["Drinks"],"createdAt":"2027-01-01T10:04:04.467697Z","actor":"writer","authority":"agent","requestId":"1af06d988a672153","stale":true}]}],"findings":[{"status":"refresh-required","code":"assumption-changed","documentId":"rules.md","message":"rules.md changed in (intro) (v1 -\u003e v2), and the run relied on it.","remedy":"refresh"},{"status":"stale","code":"unrelated","message":"menu.md changed unseen, outside what the run relied on."}],"remedy":"refresh","next":"Refresh the run, see whether the work still holds, and submit it again."}', '{"writes":[{"target":"notes.md","text":"Order beans.\n"}]}');
INSERT INTO charter_fixture.charter_verdicts VALUES ('81a1b8e5b2e446f7', 1, 16, 'fresh', '', '0fef5ff7c1170887752bb7aa7fca292bf10bc0cbcdc2125f943bcd4ba7ea26ce', '{"requestId":"81a1b8e5b2e446f7","status":"fresh","baseManifestId":"d74583ee8dc567e1","checkedAt":"2027-01-01T10:04:04.450124Z","currentDocumentVersions":{"rules.md":1},"changedRelevantDocuments":[],"findings":[]}', '{"touched":["src/till.go"],"done":true,"summary":"Built the till"}');
INSERT INTO charter_fixture.charter_versions VALUES ('decisions/1.md', 1, 5, false, 'd2ca46c5a5966477614e8503a838b4f00694a2f963642e18ec099af297b12175', 43, 'decision', '2027-01-01 10:04:04.415428+00', 'owner', 'forced', '', 'Edit decisions/1.md', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('decisions/2.md', 1, 6, false, '108b23591633bf1386ae3ef3b53af4ec7d98541341fcb243279714fa5eb22f2a', 51, 'decision', '2027-01-01 10:04:04.417948+00', 'owner', 'forced', '', 'Edit decisions/2.md', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('draft.txt', 1, 8, false, '5fbffb5467767274d0bfd99ef99c0418d48936c76d02d75a6ce013aa379dccd1', 11, '', '2027-01-01 10:04:04.420177+00', 'owner', 'forced', '', 'Edit draft.txt', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('draft.txt', 2, 9, true, '', 0, '', '2027-01-01 10:04:04.421599+00', 'owner', 'forced', '', 'Edit draft.txt', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('history.txt', 1, 17, false, 'e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef', 1600, '', '2027-01-01 10:04:04.452243+00', 'owner', 'forced', '', 'Edit history.txt', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('menu.md', 1, 1, false, '67e879cdce791e888ccdc8b4f290c32fa4b81eb3b90b23b3c7883cc0e27db13f', 61, 'spec', '2027-01-01 10:04:04.406023+00', 'owner', 'forced', '', 'Edit menu.md', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('menu.md', 2, 20, false, '7cb466c155d864f73db76da81b3407692a5832183018a9493cb568e1f0615290', 60, 'spec', '2027-01-01 10:04:04.46452+00', 'owner', 'forced', '', 'Edit menu.md', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('menu.md', 3, 21, false, 'af9b15c69fc3701494d74ed6c57950c69bd54d269231a22b864b85e17ee91088', 63, 'spec', '2027-01-01 10:04:04.467697+00', 'writer', 'agent', '1af06d988a672153', '', '', true, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('prices.txt', 1, 10, false, '32a2b988711064cf982f1acfc93ca19c757211bb32ea837b185818ee433a4789', 10510, '', '2027-01-01 10:04:04.423332+00', 'owner', 'forced', '', 'Edit prices.txt', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('prices.txt', 2, 11, false, '8322660e1209b6ab3d00cf7c3355fbe7de4f687cf610f479573ee77301445188', 10520, '', '2027-01-01 10:04:04.425142+00', 'owner', 'forced', '', 'Edit prices.txt', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('prices.txt', 3, 12, false, 'b1c72350a93b4bd3151e8aa223abb18b4b76e432b948b48c4438a217a90b280f', 10530, '', '2027-01-01 10:04:04.429231+00', 'owner', 'forced', '', 'Edit prices.txt', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('prices.txt', 4, 13, false, 'f4aafac4897b0863162719a6dfcc566bce7cb09fe629ec0fa78bc5d06e5b4650', 10540, '', '2027-01-01 10:04:04.43485+00', 'owner', 'forced', '', 'Edit prices.txt', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('prompt.md', 1, 3, false, '96fb1c7f068c5ce63e2b45fc4aea602d48d5302be6ca033f3e1f0c7148558a49', 10, '', '2027-01-01 10:04:04.410325+00', 'owner', 'forced', '', 'Edit prompt.md', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('rules.md', 1, 2, false, 'c3b8a5a58a96006dfc35f88733214d45cc3765601d23c845ab7436f4f5d8b03e', 15, '', '2027-01-01 10:04:04.408564+00', 'owner', 'forced', '', 'Edit rules.md', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('rules.md', 2, 23, false, 'f033d693e571c490e599944c4fefc030f92c85e143a593351d1fb4f9fa64611a', 15, '', '2027-01-01 10:04:04.470156+00', 'owner', 'forced', '', 'Edit rules.md', '', false, 0);
INSERT INTO charter_fixture.charter_versions VALUES ('work/drinks.md', 1, 4, false, '104cc946cfb85ed684ae7f4fc156cf6513c8754fb9c6ca05bb5d0ee3b268dc9c', 58, 'work', '2027-01-01 10:04:04.413029+00', 'owner', 'forced', '', 'Edit work/drinks.md', '', false, 0);
ALTER TABLE ONLY charter_fixture.charter_claim_ends
    ADD CONSTRAINT charter_claim_ends_pkey PRIMARY KEY (run_id, scope_sha256, "position");
ALTER TABLE ONLY charter_fixture.charter_claims
    ADD CONSTRAINT charter_claims_pkey PRIMARY KEY (run_id, scope_sha256);
ALTER TABLE ONLY charter_fixture.charter_consumers
    ADD CONSTRAINT charter_consumers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY charter_fixture.charter_deliveries
    ADD CONSTRAINT charter_deliveries_pkey PRIMARY KEY (run_id, step);
ALTER TABLE ONLY charter_fixture.charter_documents
    ADD CONSTRAINT charter_documents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY charter_fixture.charter_events
    ADD CONSTRAINT charter_events_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY charter_fixture.charter_knowledge
    ADD CONSTRAINT charter_knowledge_pkey PRIMARY KEY (run_id, document_id);
ALTER TABLE ONLY charter_fixture.charter_links
    ADD CONSTRAINT charter_links_pkey PRIMARY KEY (document_id, relation, "position");
ALTER TABLE ONLY charter_fixture.charter_manifests
    ADD CONSTRAINT charter_manifests_pkey PRIMARY KEY (run_id, step);
ALTER TABLE ONLY charter_fixture.charter_migrations
    ADD CONSTRAINT charter_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY charter_fixture.charter_packets
    ADD CONSTRAINT charter_packets_pkey PRIMARY KEY (run_id, step);
ALTER TABLE ONLY charter_fixture.charter_project
    ADD CONSTRAINT charter_project_pkey PRIMARY KEY (id);
ALTER TABLE ONLY charter_fixture.charter_runs
    ADD CONSTRAINT charter_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY charter_fixture.charter_subscriptions
    ADD CONSTRAINT charter_subscriptions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY charter_fixture.charter_texts
    ADD CONSTRAINT charter_texts_pkey PRIMARY KEY (sha256);
ALTER TABLE ONLY charter_fixture.charter_tokens
    ADD CONSTRAINT charter_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY charter_fixture.charter_verdicts
    ADD CONSTRAINT charter_verdicts_pkey PRIMARY KEY (run_id, number);
ALTER TABLE ONLY charter_fixture.charter_versions
    ADD CONSTRAINT charter_versions_pkey PRIMARY KEY (document_id, number);
CREATE INDEX charter_claim_ends_head ON charter_fixture.charter_claim_ends USING btree (head, tail);
CREATE INDEX charter_claims_live ON charter_fixture.charter_claims USING btree (expires_at) WHERE (taken_by = ''::text);
CREATE INDEX charter_documents_extension ON charter_fixture.charter_documents USING btree (extension, ((id || ''::text)));
CREATE INDEX charter_documents_folded_id ON charter_fixture.charter_documents USING btree (substr(folded_id, 1, 200));
CREATE INDEX charter_documents_kind ON charter_fixture.charter_documents USING btree (substr(kind, 1, 200), ((id || ''::text)));
CREATE INDEX charter_documents_large ON charter_fixture.charter_documents USING btree (sha256) WHERE (size >= 8192);
CREATE INDEX charter_documents_link_name_1 ON charter_fixture.charter_documents USING btree (substr(link_name_1, 1, 200)) WHERE (link_name_1 <> ''::text);
CREATE INDEX charter_documents_link_name_2 ON charter_fixture.charter_documents USING btree (substr(link_name_2, 1, 200)) WHERE (link_name_2 <> ''::text);
CREATE INDEX charter_documents_link_name_3 ON charter_fixture.charter_documents USING btree (substr(link_name_3, 1, 200)) WHERE (link_name_3 <> ''::text);
CREATE INDEX charter_documents_link_name_4 ON charter_fixture.charter_documents USING btree (substr(link_name_4, 1, 200)) WHERE (link_name_4 <> ''::text);
CREATE INDEX charter_documents_made_by ON charter_fixture.charter_documents USING btree (made_by);
CREATE INDEX charter_documents_seq ON charter_fixture.charter_documents USING btree (seq);
CREATE INDEX charter_documents_work ON charter_fixture.charter_documents USING btree (work_state, work_rank, ((id || ''::text)));
CREATE INDEX charter_events_unversioned ON charter_fixture.charter_events USING btree (((seq + 0))) WHERE (new_version = 0);
CREATE INDEX charter_links_target ON charter_fixture.charter_links USING btree (substr(target, 1, 200), ((relation || ''::text)), ((document_id || ''::text)));
CREATE INDEX charter_runs_consumer_id ON charter_fixture.charter_runs USING btree (consumer_id, created_at, ((id || ''::text)));
CREATE INDEX charter_runs_created_at ON charter_fixture.charter_runs USING btree (created_at, ((id || ''::text)));
CREATE INDEX charter_runs_phase ON charter_fixture.charter_runs USING btree (phase, created_at, ((id || ''::text)));
CREATE INDEX charter_runs_session ON charter_fixture.charter_runs USING btree (session, created_at, ((id || ''::text))) WHERE (session <> ''::text);
CREATE INDEX charter_runs_start_key ON charter_fixture.charter_runs USING btree (start_key, created_at, ((id || ''::text))) WHERE (start_key <> ''::text);
CREATE INDEX charter_subscriptions_consumer_id ON charter_fixture.charter_subscriptions USING btree (consumer_id);
CREATE INDEX charter_verdicts_spent_key ON charter_fixture.charter_verdicts USING btree (((run_id || ''::text)), substr(spent_key, 1, 200)) WHERE (spent_key <> ''::text);
