CREATE SCHEMA charter_fixture;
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
    updated_at timestamp with time zone NOT NULL
);
CREATE TABLE charter_fixture.charter_deliveries (
    run_id text NOT NULL COLLATE pg_catalog."C",
    step bigint NOT NULL,
    "position" bigint NOT NULL,
    cursors json,
    outlines json,
    drafts json,
    acknowledged_at timestamp with time zone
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
    seq bigint NOT NULL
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
    stale boolean NOT NULL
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
    body bytea NOT NULL
);
CREATE TABLE charter_fixture.charter_project (
    id text NOT NULL COLLATE pg_catalog."C",
    refuse_stale boolean NOT NULL,
    require_scopes boolean NOT NULL,
    mandatory json,
    prompts json,
    tracked json,
    stamp bigint DEFAULT 0 NOT NULL,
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
    progress json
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
    body bytea NOT NULL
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
    stale boolean NOT NULL
);
INSERT INTO charter_fixture.charter_claims VALUES ('9a82c4dace8a25d6', 'menu.md#Drinks', '8deb5586b876329fdcd63f75b1e0ce8f8329c10565fa37e9a0cb0f18f025baaf', 'writer', false, '2027-01-01 00:34:02.118865+00', '', NULL);
INSERT INTO charter_fixture.charter_claims VALUES ('9a82c4dace8a25d6', 'work/drinks.md', 'd5e8648e2264c408469b45fe65d8e72172e912bd0db6c622723599bf3cafb782', 'writer', true, '2027-01-01 00:34:02.118865+00', '', NULL);
INSERT INTO charter_fixture.charter_consumers VALUES ('coder', NULL, '["src/**"]', false, false, '2027-01-01 00:34:02.003817+00', '2027-01-01 00:34:02.003817+00');
INSERT INTO charter_fixture.charter_consumers VALUES ('writer', '["prompt.md"]', NULL, false, true, '2027-01-01 00:34:01.992154+00', '2027-01-01 00:34:01.992154+00');
INSERT INTO charter_fixture.charter_deliveries VALUES ('954a970d544976f0', 1, 13, NULL, NULL, NULL, '2027-01-01 00:34:02.05215+00');
INSERT INTO charter_fixture.charter_deliveries VALUES ('9a82c4dace8a25d6', 1, 13, '{"8975ed0369f594c6":13}', NULL, NULL, '2027-01-01 00:34:02.071569+00');
INSERT INTO charter_fixture.charter_deliveries VALUES ('9a82c4dace8a25d6', 2, 13, NULL, NULL, NULL, '2027-01-01 00:34:02.090225+00');
INSERT INTO charter_fixture.charter_deliveries VALUES ('9a82c4dace8a25d6', 3, 20, '{"8975ed0369f594c6":20}', NULL, NULL, NULL);
INSERT INTO charter_fixture.charter_deliveries VALUES ('e825c4a983a8e989', 1, 10, NULL, NULL, NULL, '2027-01-01 00:34:02.034385+00');
INSERT INTO charter_fixture.charter_documents VALUES ('decisions/1.md', 'decisions/1.md', 1, false, 'd2ca46c5a5966477614e8503a838b4f00694a2f963642e18ec099af297b12175', 43, 'decision', 'cash', '', NULL, NULL, '[{"by":"decisions/2.md","seq":7}]', '', NULL, '', 0, 7);
INSERT INTO charter_fixture.charter_documents VALUES ('decisions/2.md', 'decisions/2.md', 1, false, '108b23591633bf1386ae3ef3b53af4ec7d98541341fcb243279714fa5eb22f2a', 51, 'decision', '', '', NULL, '["cash"]', NULL, '', NULL, '', 0, 6);
INSERT INTO charter_fixture.charter_documents VALUES ('draft.txt', 'draft.txt', 2, true, '', 0, '', '', '', NULL, NULL, NULL, '', NULL, '', 0, 9);
INSERT INTO charter_fixture.charter_documents VALUES ('history.txt', 'history.txt', 1, false, 'e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef', 1600, '', '', '', NULL, NULL, NULL, '', NULL, '', 0, 13);
INSERT INTO charter_fixture.charter_documents VALUES ('menu.md', 'menu.md', 3, false, 'af9b15c69fc3701494d74ed6c57950c69bd54d269231a22b864b85e17ee91088', 63, 'spec', '', '', NULL, NULL, NULL, '', NULL, '', 0, 17);
INSERT INTO charter_fixture.charter_documents VALUES ('prompt.md', 'prompt.md', 1, false, '96fb1c7f068c5ce63e2b45fc4aea602d48d5302be6ca033f3e1f0c7148558a49', 10, '', '', '', NULL, NULL, NULL, '', NULL, '', 0, 3);
INSERT INTO charter_fixture.charter_documents VALUES ('rules.md', 'rules.md', 2, false, 'f033d693e571c490e599944c4fefc030f92c85e143a593351d1fb4f9fa64611a', 15, '', '', '', NULL, NULL, NULL, '', NULL, '', 0, 19);
INSERT INTO charter_fixture.charter_documents VALUES ('src/till.go', 'src/till.go', 0, false, '', 0, '', '', '', NULL, NULL, NULL, '', '[{"requestId":"e825c4a983a8e989","seq":11}]', '', 0, 11);
INSERT INTO charter_fixture.charter_documents VALUES ('work/drinks.md', 'work/drinks.md', 1, false, '104cc946cfb85ed684ae7f4fc156cf6513c8754fb9c6ca05bb5d0ee3b268dc9c', 58, 'work', '', '', '["menu.md"]', NULL, NULL, '', NULL, '', 0, 4);
INSERT INTO charter_fixture.charter_events VALUES (1, 'spec.document.created', 'menu.md', 0, 1, '["@kind","(title)","Drinks","Food"]', '', '2027-01-01 00:34:01.926611+00', 'owner', 'forced', '', 'Edit menu.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (2, 'document.created', 'rules.md', 0, 1, '["(intro)"]', '', '2027-01-01 00:34:01.935709+00', 'owner', 'forced', '', 'Edit rules.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (3, 'document.created', 'prompt.md', 0, 1, '["(intro)"]', '', '2027-01-01 00:34:01.940831+00', 'owner', 'forced', '', 'Edit prompt.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (4, 'work.document.created', 'work/drinks.md', 0, 1, '["@kind","@depends_on","(intro)"]', '', '2027-01-01 00:34:01.949462+00', 'owner', 'forced', '', 'Edit work/drinks.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (5, 'decision.document.created', 'decisions/1.md', 0, 1, '["@kind","@id","(intro)"]', '', '2027-01-01 00:34:01.956102+00', 'owner', 'forced', '', 'Edit decisions/1.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (6, 'decision.document.created', 'decisions/2.md', 0, 1, '["@kind","@supersedes","(intro)"]', '', '2027-01-01 00:34:01.968592+00', 'owner', 'forced', '', 'Edit decisions/2.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (7, 'decision.superseded', 'decisions/1.md', 0, 0, NULL, '', '2027-01-01 00:34:01.968592+00', 'owner', 'forced', '', 'superseded by decisions/2.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (8, 'document.created', 'draft.txt', 0, 1, '["(text)"]', '', '2027-01-01 00:34:01.979317+00', 'owner', 'forced', '', 'Edit draft.txt', '', false);
INSERT INTO charter_fixture.charter_events VALUES (9, 'document.deleted', 'draft.txt', 1, 2, '["(text)"]', '', '2027-01-01 00:34:01.987865+00', 'owner', 'forced', '', 'Edit draft.txt', '', false);
INSERT INTO charter_fixture.charter_events VALUES (10, 'ci.failed', '', 0, 0, NULL, '', '2027-01-01 00:34:02.020649+00', '', 'host', '', 'The menu lacks coffee', '', false);
INSERT INTO charter_fixture.charter_events VALUES (11, 'work.touched', 'src/till.go', 0, 0, NULL, '', '2027-01-01 00:34:02.037553+00', 'coder', 'agent', 'e825c4a983a8e989', 'Built the till', '', false);
INSERT INTO charter_fixture.charter_events VALUES (12, 'run.completed', '', 0, 0, NULL, '', '2027-01-01 00:34:02.037553+00', 'coder', 'agent', 'e825c4a983a8e989', 'Built the till', '', false);
INSERT INTO charter_fixture.charter_events VALUES (13, 'document.created', 'history.txt', 0, 1, '["(text)"]', '', '2027-01-01 00:34:02.045813+00', 'owner', 'forced', '', 'Edit history.txt', '', false);
INSERT INTO charter_fixture.charter_events VALUES (14, 'work.claimed', 'menu.md', 0, 0, NULL, 'menu.md#Drinks', '2027-01-01 00:34:02.06502+00', 'writer', 'agent', '9a82c4dace8a25d6', '', '', false);
INSERT INTO charter_fixture.charter_events VALUES (15, 'work.claimed', 'work/drinks.md', 0, 0, NULL, 'work/drinks.md', '2027-01-01 00:34:02.06502+00', 'writer', 'agent', '9a82c4dace8a25d6', '', '', false);
INSERT INTO charter_fixture.charter_events VALUES (16, 'spec.document.updated', 'menu.md', 1, 2, '["Food"]', '', '2027-01-01 00:34:02.095942+00', 'owner', 'forced', '', 'Edit menu.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (17, 'spec.document.updated', 'menu.md', 2, 3, '["Drinks"]', '', '2027-01-01 00:34:02.101882+00', 'writer', 'agent', '9a82c4dace8a25d6', '', '', true);
INSERT INTO charter_fixture.charter_events VALUES (18, 'run.accepted', '', 0, 0, NULL, '', '2027-01-01 00:34:02.101882+00', 'writer', 'agent', '9a82c4dace8a25d6', '', '', true);
INSERT INTO charter_fixture.charter_events VALUES (19, 'document.updated', 'rules.md', 1, 2, '["(intro)"]', '', '2027-01-01 00:34:02.105685+00', 'owner', 'forced', '', 'Edit rules.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (20, 'run.refused', '', 0, 0, NULL, '', '2027-01-01 00:34:02.108725+00', 'writer', 'agent', '9a82c4dace8a25d6', 'refresh-required: rules.md changed in (intro) (v1 -> v2), and the run relied on it.', '', false);
INSERT INTO charter_fixture.charter_knowledge VALUES ('954a970d544976f0', 'history.txt', '[{"step":1,"via":"start","version":1,"part":{"form":"text","start":0,"end":800,"size":1600,"sha256":"e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef"}}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('954a970d544976f0', 'rules.md', '[{"step":1,"via":"start","version":1}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('9a82c4dace8a25d6', 'decisions/1.md', '[{"step":1,"via":"start","version":1}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('9a82c4dace8a25d6', 'decisions/2.md', '[{"step":1,"via":"start","version":1}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('9a82c4dace8a25d6', 'menu.md', '[{"step":1,"via":"start","version":1},{"step":2,"via":"pull","version":1,"spans":["Drinks"]},{"step":2,"via":"write","version":3,"spans":["Drinks"]},{"step":3,"via":"refresh","version":3,"seq":20,"pending":true}]', true, '["/Drinks"]', 3, '8b47e6c4965989c529fdee91ae52718a62a100d024a5623b0e818c7f03f8f2bd', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('9a82c4dace8a25d6', 'prompt.md', '[{"step":1,"via":"start","version":1}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('9a82c4dace8a25d6', 'rules.md', '[{"step":1,"via":"start","version":1},{"step":3,"via":"refresh","version":2,"seq":20,"pending":true}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('9a82c4dace8a25d6', 'work/drinks.md', '[{"step":1,"via":"start","version":1}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('e825c4a983a8e989', 'rules.md', '[{"step":1,"via":"start","version":1}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_links VALUES ('decisions/2.md', 'supersedes', 0, 'cash');
INSERT INTO charter_fixture.charter_links VALUES ('work/drinks.md', 'depends_on', 0, 'menu.md');
INSERT INTO charter_fixture.charter_manifests VALUES ('954a970d544976f0', 1, 'b0a880cb457ed491', 'start', 13, 'e59e10175171f65436259d5b2c11946b50f690e5906bfc322fd005c9075280a4', '2027-01-01 00:34:02.049554+00', '{"id":"b0a880cb457ed491","requestId":"954a970d544976f0","packetId":"524ed03f1f1f74ec","consumerId":"coder","adapter":"compat","mode":"between-step","step":1,"via":"start","seq":13,"workItemId":"","sourceEventIds":[],"readScopes":[],"writeScopes":[],"documentVersions":{"rules.md":1},"promptDocumentVersions":{},"mandatoryDocuments":["rules.md"],"entries":[{"documentId":"rules.md","version":1,"form":"text","role":"mandatory"},{"documentId":"history.txt","version":1,"form":"text","role":"attached","part":{"form":"text","start":0,"end":800,"size":1600,"sha256":"e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef"}}],"eventIds":[],"subscriptionCursors":{},"omissions":[{"documentId":"history.txt","version":1,"reason":"did not fit this delivery; a later refresh brings it"}],"budget":131072,"packetBytes":1152,"packetTokens":384,"tokensEstimated":true,"packetSha256":"8436f0a803740293ea12b65795c46b36f1f52c662cb4e4cd61c5da127ad1dd97","parentSha256":"","manifestSha256":"e59e10175171f65436259d5b2c11946b50f690e5906bfc322fd005c9075280a4","createdAt":"2027-01-01T00:34:02.049554Z"}');
INSERT INTO charter_fixture.charter_manifests VALUES ('9a82c4dace8a25d6', 1, '1e2261d5cefab898', 'start', 13, 'dfaed649079c21e58c0b448be41dac1ba666592db9ef642b374662f575d1bdee', '2027-01-01 00:34:02.06502+00', '{"id":"1e2261d5cefab898","requestId":"9a82c4dace8a25d6","packetId":"e09ad10404e95249","consumerId":"writer","adapter":"compat","mode":"pull","step":1,"via":"start","seq":13,"workItemId":"work/drinks.md","sourceEventIds":[10],"readScopes":["rules.md"],"writeScopes":["menu.md#Drinks","notes.md"],"documentVersions":{"decisions/1.md":1,"decisions/2.md":1,"menu.md":1,"prompt.md":1,"rules.md":1,"work/drinks.md":1},"promptDocumentVersions":{"prompt.md":1},"mandatoryDocuments":["rules.md"],"entries":[{"documentId":"prompt.md","version":1,"form":"text","role":"prompt"},{"documentId":"rules.md","version":1,"form":"text","role":"mandatory"},{"documentId":"work/drinks.md","version":1,"form":"text","role":"work item"},{"documentId":"menu.md","version":1,"form":"text","role":"in scope"},{"documentId":"decisions/1.md","version":1,"form":"text","role":"subscribed"},{"documentId":"decisions/2.md","version":1,"form":"text","role":"subscribed"}],"eventIds":[],"subscriptionCursors":{"8975ed0369f594c6":9},"omissions":[],"budget":131072,"packetBytes":906,"packetTokens":302,"tokensEstimated":true,"packetSha256":"25920497d9a3c0095c381035c715ad427a77c7c7ee089c8a4bfe1d8971948019","parentSha256":"","manifestSha256":"dfaed649079c21e58c0b448be41dac1ba666592db9ef642b374662f575d1bdee","createdAt":"2027-01-01T00:34:02.06502Z"}');
INSERT INTO charter_fixture.charter_manifests VALUES ('9a82c4dace8a25d6', 2, '5a8ae4a53bb6cae8', 'pull', 15, 'f9570419880f7f4eaaf9c17d261bd0e6d75b3d0589111c10874dee043f2933ba', '2027-01-01 00:34:02.082501+00', '{"id":"5a8ae4a53bb6cae8","requestId":"9a82c4dace8a25d6","packetId":"d8ff9c207be16f61","consumerId":"writer","adapter":"compat","mode":"pull","step":2,"via":"pull","seq":15,"workItemId":"work/drinks.md","sourceEventIds":[10],"readScopes":["rules.md"],"writeScopes":["menu.md#Drinks","notes.md"],"documentVersions":{"menu.md":1},"promptDocumentVersions":{},"mandatoryDocuments":[],"entries":[{"documentId":"menu.md","version":1,"form":"text","role":"relied on","spans":["Drinks"]}],"eventIds":[],"subscriptionCursors":{"8975ed0369f594c6":13},"omissions":[],"budget":0,"packetBytes":17,"packetTokens":6,"tokensEstimated":true,"packetSha256":"529cf6606b8dc4bd636479f6b31630ac8d9ddd869baaaa7f6c48e66459734c45","parentSha256":"dfaed649079c21e58c0b448be41dac1ba666592db9ef642b374662f575d1bdee","manifestSha256":"f9570419880f7f4eaaf9c17d261bd0e6d75b3d0589111c10874dee043f2933ba","createdAt":"2027-01-01T00:34:02.082501Z"}');
INSERT INTO charter_fixture.charter_manifests VALUES ('9a82c4dace8a25d6', 3, '74f4dd52b6924aba', 'refresh', 20, 'dcc6932225dd4b5c9af128438816bd60a52a8b435b2fcc3ef550fba824f78723', '2027-01-01 00:34:02.117865+00', '{"id":"74f4dd52b6924aba","requestId":"9a82c4dace8a25d6","packetId":"3b73f0c59d98c318","consumerId":"writer","adapter":"compat","mode":"pull","step":3,"via":"refresh","seq":20,"workItemId":"work/drinks.md","sourceEventIds":[10],"readScopes":["rules.md"],"writeScopes":["menu.md#Drinks","notes.md"],"documentVersions":{"menu.md":3,"rules.md":2},"promptDocumentVersions":{},"mandatoryDocuments":["rules.md"],"entries":[{"documentId":"rules.md","version":2,"form":"text","role":"mandatory"},{"documentId":"menu.md","version":3,"form":"diff","role":"given"}],"eventIds":[16,17,19],"subscriptionCursors":{"8975ed0369f594c6":13},"omissions":[],"budget":131072,"packetBytes":604,"packetTokens":202,"tokensEstimated":true,"packetSha256":"9298a71ea5d282578b8671d5e0de303e6252c057bcfd3dcf05da2d8932bbff23","parentSha256":"f9570419880f7f4eaaf9c17d261bd0e6d75b3d0589111c10874dee043f2933ba","manifestSha256":"dcc6932225dd4b5c9af128438816bd60a52a8b435b2fcc3ef550fba824f78723","createdAt":"2027-01-01T00:34:02.117865Z"}');
INSERT INTO charter_fixture.charter_manifests VALUES ('e825c4a983a8e989', 1, '69b7b53430f1ff16', 'start', 10, 'dd5b93930c9c58731a645e09398b3f2375029cc03548bda13c0ba7b505fff0e7', '2027-01-01 00:34:02.025995+00', '{"id":"69b7b53430f1ff16","requestId":"e825c4a983a8e989","packetId":"35a358a4efcabf53","consumerId":"coder","adapter":"compat","mode":"pull","step":1,"via":"start","seq":10,"workItemId":"","sourceEventIds":[],"readScopes":[],"writeScopes":[],"documentVersions":{"rules.md":1},"promptDocumentVersions":{},"mandatoryDocuments":["rules.md"],"entries":[{"documentId":"rules.md","version":1,"form":"text","role":"mandatory"}],"eventIds":[],"subscriptionCursors":{},"omissions":[],"budget":131072,"packetBytes":208,"packetTokens":70,"tokensEstimated":true,"packetSha256":"91c90f0cf0dad87e7e5931b9114117977adcfd1834c266354152e3a24dbf3973","parentSha256":"","manifestSha256":"dd5b93930c9c58731a645e09398b3f2375029cc03548bda13c0ba7b505fff0e7","createdAt":"2027-01-01T00:34:02.025995Z"}');
INSERT INTO charter_fixture.charter_migrations VALUES (1, '2027-01-01 00:34:03.448035+00');
INSERT INTO charter_fixture.charter_packets VALUES ('954a970d544976f0', 1, '\x3d3d3d20636861727465723a3030303030303030204f6e6c79206c696e6573207769746820746869732065786163742070726566697820617265204368617274657227733b20616c6c20656c73652069732071756f74656420746578742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e742072756c65732e6d642c2076657273696f6e203120286d616e6461746f7279290a4f70656e2061742065696768742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e7420686973746f72792e7478742c2076657273696f6e203120286174746163686564292c206279746573203020746f20383030206f6620313630300a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a3d3d3d20636861727465723a3030303030303030206d6f72652069732077616974696e673a207265667265736820746f206765742069740a3d3d3d20636861727465723a303030303030303020456e64206f66207061636b65742e0a');
INSERT INTO charter_fixture.charter_packets VALUES ('9a82c4dace8a25d6', 1, '\x3d3d3d20636861727465723a3030303030303030204f6e6c79206c696e6573207769746820746869732065786163742070726566697820617265204368617274657227733b20616c6c20656c73652069732071756f74656420746578742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e742070726f6d70742e6d642c2076657273696f6e2031202870726f6d7074290a42652062726965662e0a3d3d3d20636861727465723a303030303030303020646f63756d656e742072756c65732e6d642c2076657273696f6e203120286d616e6461746f7279290a4f70656e2061742065696768742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e7420776f726b2f6472696e6b732e6d642c2076657273696f6e20312028776f726b206974656d290a2d2d2d0a6b696e643a20776f726b0a646570656e64735f6f6e3a206d656e752e6d640a2d2d2d0a43686f6f736520746865206472696e6b732e0a3d3d3d20636861727465723a303030303030303020646f63756d656e74206d656e752e6d642c2076657273696f6e20312028696e2073636f7065290a2d2d2d0a6b696e643a20737065630a2d2d2d0a2320436166c3a90a0a2323204472696e6b730a0a5465612e0a0a232320466f6f640a0a546f6173742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e74206465636973696f6e732f312e6d642c2076657273696f6e2031202873756273637269626564292c2073757065727365646564206279206465636973696f6e732f322e6d640a2d2d2d0a6b696e643a206465636973696f6e0a69643a20636173680a2d2d2d0a43617368206f6e6c792e0a3d3d3d20636861727465723a303030303030303020646f63756d656e74206465636973696f6e732f322e6d642c2076657273696f6e2031202873756273637269626564290a2d2d2d0a6b696e643a206465636973696f6e0a737570657273656465733a20636173680a2d2d2d0a436172647320746f6f2e0a3d3d3d20636861727465723a303030303030303020746865206576656e7473207468617420746869732072756e20726573706f6e647320746f0a6576656e742031303a2063692e6661696c656420627920736f6d656f6e652028686f7374293a20546865206d656e75206c61636b7320636f666665650a3d3d3d20636861727465723a303030303030303020456e64206f66207061636b65742e0a');
INSERT INTO charter_fixture.charter_packets VALUES ('9a82c4dace8a25d6', 2, '\x2323204472696e6b730a0a5465612e0a0a');
INSERT INTO charter_fixture.charter_packets VALUES ('9a82c4dace8a25d6', 3, '\x3d3d3d20636861727465723a3030303030303030204f6e6c79206c696e6573207769746820746869732065786163742070726566697820617265204368617274657227733b20616c6c20656c73652069732071756f74656420746578742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e742e757064617465643a2072756c65732e6d64206368616e67656420696e2028696e74726f2920287631202d3e207632290a6576656e742031393a207632206279206f776e65722028666f72636564293a20456469742072756c65732e6d640a3d3d3d20636861727465723a303030303030303020646f63756d656e742072756c65732e6d642c2076657273696f6e203220286d616e6461746f7279290a4f70656e20617420736576656e2e0a3d3d3d20636861727465723a303030303030303020737065632e646f63756d656e742e757064617465643a206d656e752e6d64206368616e67656420696e20466f6f6420287631202d3e207633290a6576656e742031363a207632206279206f776e65722028666f72636564293a2045646974206d656e752e6d640a6576656e742031373a2076332062792077726974657220286167656e742c2072756e20396138326334646163653861323564362c207374616c65290a3d3d3d20636861727465723a3030303030303030206469666620746f2076657273696f6e20330a4040202d31302c33202b31302c3320404020466f6f640a20232320466f6f640a200a2d546f6173742e0a2b536f75702e0a3d3d3d20636861727465723a303030303030303020456e64206f66207061636b65742e0a');
INSERT INTO charter_fixture.charter_packets VALUES ('e825c4a983a8e989', 1, '\x3d3d3d20636861727465723a3030303030303030204f6e6c79206c696e6573207769746820746869732065786163742070726566697820617265204368617274657227733b20616c6c20656c73652069732071756f74656420746578742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e742072756c65732e6d642c2076657273696f6e203120286d616e6461746f7279290a4f70656e2061742065696768742e0a3d3d3d20636861727465723a303030303030303020456e64206f66207061636b65742e0a');
INSERT INTO charter_fixture.charter_project VALUES ('project', false, false, '["rules.md"]', '["prompt.md"]', '[{"path":"handbook","home":"folder","location":"/srv/cafe","folder":true}]', 0);
INSERT INTO charter_fixture.charter_runs VALUES ('954a970d544976f0', 'coder', 'compat', 'between-step', 'open', '', '', '', '', '', '', NULL, '["history.txt"]', NULL, NULL, 1800000000000, 131072, '', false, '', 13, 0, '2027-01-01 00:34:02.049554+00', NULL, '{"revision":2,"steps":1,"acknowledged":1,"chainSha256":"e59e10175171f65436259d5b2c11946b50f690e5906bfc322fd005c9075280a4","position":13,"shown":1,"owed":["history.txt"]}');
INSERT INTO charter_fixture.charter_runs VALUES ('9a82c4dace8a25d6', 'writer', 'compat', 'pull', 'open', '', '', '', '', '', 'work/drinks.md', '[10]', NULL, '["rules.md"]', '["menu.md#Drinks","notes.md"]', 1000000, 131072, 'refresh-required', true, '', 13, 0, '2027-01-01 00:34:02.06502+00', NULL, '{"revision":7,"steps":3,"acknowledged":2,"chainSha256":"dcc6932225dd4b5c9af128438816bd60a52a8b435b2fcc3ef550fba824f78723","verdicts":2,"refusals":1,"edited":true,"position":13,"cursors":{"8975ed0369f594c6":13},"shown":1,"blocked":["notes.md"],"proposedAt":2}');
INSERT INTO charter_fixture.charter_runs VALUES ('e825c4a983a8e989', 'coder', 'compat', 'pull', 'completed', '', '', '', '', '', '', NULL, NULL, NULL, NULL, 1800000000000, 131072, 'fresh', false, 'Built the till', 10, 12, '2027-01-01 00:34:02.025995+00', '2027-01-01 00:34:02.037553+00', '{"revision":3,"steps":1,"acknowledged":1,"chainSha256":"dd5b93930c9c58731a645e09398b3f2375029cc03548bda13c0ba7b505fff0e7","verdicts":1,"edited":true,"position":10,"shown":1}');
INSERT INTO charter_fixture.charter_subscriptions VALUES ('8975ed0369f594c6', 'writer', 'kind:decision', '[]', 'task-boundary', 'full', false, 0, 9, 13, '2027-01-01 00:34:01.995925+00', '2027-01-01 00:34:01.995925+00');
INSERT INTO charter_fixture.charter_texts VALUES ('104cc946cfb85ed684ae7f4fc156cf6513c8754fb9c6ca05bb5d0ee3b268dc9c', '\x2d2d2d0a6b696e643a20776f726b0a646570656e64735f6f6e3a206d656e752e6d640a2d2d2d0a43686f6f736520746865206472696e6b732e0a');
INSERT INTO charter_fixture.charter_texts VALUES ('108b23591633bf1386ae3ef3b53af4ec7d98541341fcb243279714fa5eb22f2a', '\x2d2d2d0a6b696e643a206465636973696f6e0a737570657273656465733a20636173680a2d2d2d0a436172647320746f6f2e0a');
INSERT INTO charter_fixture.charter_texts VALUES ('5fbffb5467767274d0bfd99ef99c0418d48936c76d02d75a6ce013aa379dccd1', '\x476f6e6520736f6f6e2e0a');
INSERT INTO charter_fixture.charter_texts VALUES ('67e879cdce791e888ccdc8b4f290c32fa4b81eb3b90b23b3c7883cc0e27db13f', '\x2d2d2d0a6b696e643a20737065630a2d2d2d0a2320436166c3a90a0a2323204472696e6b730a0a5465612e0a0a232320466f6f640a0a546f6173742e0a');
INSERT INTO charter_fixture.charter_texts VALUES ('7cb466c155d864f73db76da81b3407692a5832183018a9493cb568e1f0615290', '\x2d2d2d0a6b696e643a20737065630a2d2d2d0a2320436166c3a90a0a2323204472696e6b730a0a5465612e0a0a232320466f6f640a0a536f75702e0a');
INSERT INTO charter_fixture.charter_texts VALUES ('8b47e6c4965989c529fdee91ae52718a62a100d024a5623b0e818c7f03f8f2bd', '\x2d2d2d0a6b696e643a20737065630a2d2d2d0a2320436166c3a90a0a2323204472696e6b730a0a436f666665652e0a0a232320466f6f640a0a546f6173742e0a');
INSERT INTO charter_fixture.charter_texts VALUES ('96fb1c7f068c5ce63e2b45fc4aea602d48d5302be6ca033f3e1f0c7148558a49', '\x42652062726965662e0a');
INSERT INTO charter_fixture.charter_texts VALUES ('af9b15c69fc3701494d74ed6c57950c69bd54d269231a22b864b85e17ee91088', '\x2d2d2d0a6b696e643a20737065630a2d2d2d0a2320436166c3a90a0a2323204472696e6b730a0a436f666665652e0a0a232320466f6f640a0a536f75702e0a');
INSERT INTO charter_fixture.charter_texts VALUES ('c3b8a5a58a96006dfc35f88733214d45cc3765601d23c845ab7436f4f5d8b03e', '\x4f70656e2061742065696768742e0a');
INSERT INTO charter_fixture.charter_texts VALUES ('d2ca46c5a5966477614e8503a838b4f00694a2f963642e18ec099af297b12175', '\x2d2d2d0a6b696e643a206465636973696f6e0a69643a20636173680a2d2d2d0a43617368206f6e6c792e0a');
INSERT INTO charter_fixture.charter_texts VALUES ('e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef', '\x4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a');
INSERT INTO charter_fixture.charter_texts VALUES ('f033d693e571c490e599944c4fefc030f92c85e143a593351d1fb4f9fa64611a', '\x4f70656e20617420736576656e2e0a');
INSERT INTO charter_fixture.charter_tokens VALUES ('00ecbd1f33f3fa27', 'laptop', 'consumer', 'writer', '14233f00561e64cb306fcef15f7fc0efa6b5cc0eb68a145b4d63d7c36f267546', '2027-01-01 00:34:02.008796+00', NULL);
INSERT INTO charter_fixture.charter_verdicts VALUES ('9a82c4dace8a25d6', 1, 18, 'stale', 'drinks', 'f8ae40e89ef5c6a75b74cd7e35b10da501acdbafce1a93333517741a33eb7710', '{"requestId":"9a82c4dace8a25d6","status":"stale","baseManifestId":"5a8ae4a53bb6cae8","checkedAt":"2027-01-01T00:34:02.101882Z","currentDocumentVersions":{"decisions/1.md":1,"decisions/2.md":1,"menu.md":3,"prompt.md":1,"rules.md":1,"work/drinks.md":1},"changedRelevantDocuments":[{"documentId":"menu.md","type":"spec.document.updated","oldVersion":1,"newVersion":2,"spans":["Food"],"assumption":false,"events":[{"seq":16,"type":"spec.document.updated","documentId":"menu.md","oldVersion":1,"newVersion":2,"spans":["Food"],"createdAt":"2027-01-01T00:34:02.095942Z","actor":"owner","authority":"forced","summary":"Edit menu.md"}]}],"findings":[{"status":"stale","message":"menu.md changed unseen, outside what the run relied on."}],"written":{"menu.md":3}}', '{"writes":[{"target":"menu.md"}],"key":"drinks"}');
INSERT INTO charter_fixture.charter_verdicts VALUES ('9a82c4dace8a25d6', 2, 20, 'refresh-required', '', 'd1bc36f9c6e3639effa99b32dfe5c12a9dd82caaa4bffc0b29ac6b66e182de67', '{"requestId":"9a82c4dace8a25d6","status":"refresh-required","baseManifestId":"5a8ae4a53bb6cae8","checkedAt":"2027-01-01T00:34:02.108725Z","currentDocumentVersions":{"decisions/1.md":1,"decisions/2.md":1,"menu.md":3,"prompt.md":1,"rules.md":2,"work/drinks.md":1},"changedRelevantDocuments":[{"documentId":"rules.md","type":"document.updated","oldVersion":1,"newVersion":2,"spans":["(intro)"],"assumption":true,"events":[{"seq":19,"type":"document.updated","documentId":"rules.md","oldVersion":1,"newVersion":2,"spans":["(intro)"],"createdAt":"2027-01-01T00:34:02.105685Z","actor":"owner","authority":"forced","summary":"Edit rules.md"}],"diff":"@@ -1,1 +1,1 @@ (intro)\n-Open at eight.\n+Open at seven.\n"},{"documentId":"menu.md","type":"spec.document.updated","oldVersion":1,"newVersion":3,"spans":["Food"],"assumption":false,"events":[{"seq":16,"type":"spec.document.updated","documentId":"menu.md","oldVersion":1,"newVersion":2,"spans":["Food"],"createdAt":"2027-01-01T00:34:02.095942Z","actor":"owner","authority":"forced","summary":"Edit menu.md"},{"seq":17,"type":"spec.document.updated","documentId":"menu.md","oldVersion":2,"newVersion":3,"spans":["Drinks"],"createdAt":"2027-01-01T00:34:02.101882Z","actor":"writer","authority":"agent","requestId":"9a82c4dace8a25d6","stale":true}]}],"findings":[{"status":"refresh-required","documentId":"rules.md","message":"rules.md changed in (intro) (v1 -\u003e v2), and the run relied on it.","remedy":"refresh"},{"status":"stale","message":"menu.md changed unseen, outside what the run relied on."}],"remedy":"refresh","next":"Refresh the run, see whether the work still holds, and submit it again."}', '{"writes":[{"target":"notes.md","text":"Order beans.\n"}]}');
INSERT INTO charter_fixture.charter_verdicts VALUES ('e825c4a983a8e989', 1, 12, 'fresh', '', '0fef5ff7c1170887752bb7aa7fca292bf10bc0cbcdc2125f943bcd4ba7ea26ce', '{"requestId":"e825c4a983a8e989","status":"fresh","baseManifestId":"69b7b53430f1ff16","checkedAt":"2027-01-01T00:34:02.037553Z","currentDocumentVersions":{"rules.md":1},"changedRelevantDocuments":[],"findings":[]}', '{"touched":["src/till.go"],"done":true,"summary":"Built the till"}');
INSERT INTO charter_fixture.charter_versions VALUES ('decisions/1.md', 1, 5, false, 'd2ca46c5a5966477614e8503a838b4f00694a2f963642e18ec099af297b12175', 43, 'decision', '2027-01-01 00:34:01.956102+00', 'owner', 'forced', '', 'Edit decisions/1.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('decisions/2.md', 1, 6, false, '108b23591633bf1386ae3ef3b53af4ec7d98541341fcb243279714fa5eb22f2a', 51, 'decision', '2027-01-01 00:34:01.968592+00', 'owner', 'forced', '', 'Edit decisions/2.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('draft.txt', 1, 8, false, '5fbffb5467767274d0bfd99ef99c0418d48936c76d02d75a6ce013aa379dccd1', 11, '', '2027-01-01 00:34:01.979317+00', 'owner', 'forced', '', 'Edit draft.txt', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('draft.txt', 2, 9, true, '', 0, '', '2027-01-01 00:34:01.987865+00', 'owner', 'forced', '', 'Edit draft.txt', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('history.txt', 1, 13, false, 'e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef', 1600, '', '2027-01-01 00:34:02.045813+00', 'owner', 'forced', '', 'Edit history.txt', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('menu.md', 1, 1, false, '67e879cdce791e888ccdc8b4f290c32fa4b81eb3b90b23b3c7883cc0e27db13f', 61, 'spec', '2027-01-01 00:34:01.926611+00', 'owner', 'forced', '', 'Edit menu.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('menu.md', 2, 16, false, '7cb466c155d864f73db76da81b3407692a5832183018a9493cb568e1f0615290', 60, 'spec', '2027-01-01 00:34:02.095942+00', 'owner', 'forced', '', 'Edit menu.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('menu.md', 3, 17, false, 'af9b15c69fc3701494d74ed6c57950c69bd54d269231a22b864b85e17ee91088', 63, 'spec', '2027-01-01 00:34:02.101882+00', 'writer', 'agent', '9a82c4dace8a25d6', '', '', true);
INSERT INTO charter_fixture.charter_versions VALUES ('prompt.md', 1, 3, false, '96fb1c7f068c5ce63e2b45fc4aea602d48d5302be6ca033f3e1f0c7148558a49', 10, '', '2027-01-01 00:34:01.940831+00', 'owner', 'forced', '', 'Edit prompt.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('rules.md', 1, 2, false, 'c3b8a5a58a96006dfc35f88733214d45cc3765601d23c845ab7436f4f5d8b03e', 15, '', '2027-01-01 00:34:01.935709+00', 'owner', 'forced', '', 'Edit rules.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('rules.md', 2, 19, false, 'f033d693e571c490e599944c4fefc030f92c85e143a593351d1fb4f9fa64611a', 15, '', '2027-01-01 00:34:02.105685+00', 'owner', 'forced', '', 'Edit rules.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('work/drinks.md', 1, 4, false, '104cc946cfb85ed684ae7f4fc156cf6513c8754fb9c6ca05bb5d0ee3b268dc9c', 58, 'work', '2027-01-01 00:34:01.949462+00', 'owner', 'forced', '', 'Edit work/drinks.md', '', false);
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
CREATE INDEX charter_claims_live ON charter_fixture.charter_claims USING btree (expires_at) WHERE (taken_by = ''::text);
CREATE INDEX charter_documents_folded_id ON charter_fixture.charter_documents USING btree (substr(folded_id, 1, 200));
CREATE INDEX charter_documents_kind ON charter_fixture.charter_documents USING btree (substr(kind, 1, 200), ((id || ''::text)));
CREATE INDEX charter_documents_name ON charter_fixture.charter_documents USING btree (substr(name, 1, 200));
CREATE INDEX charter_documents_seq ON charter_fixture.charter_documents USING btree (seq);
CREATE INDEX charter_events_unversioned ON charter_fixture.charter_events USING btree (((seq + 0))) WHERE (new_version = 0);
CREATE INDEX charter_links_target ON charter_fixture.charter_links USING btree (substr(target, 1, 200), ((relation || ''::text)), ((document_id || ''::text)));
CREATE INDEX charter_runs_consumer_id ON charter_fixture.charter_runs USING btree (consumer_id, created_at, ((id || ''::text)));
CREATE INDEX charter_runs_created_at ON charter_fixture.charter_runs USING btree (created_at, ((id || ''::text)));
CREATE INDEX charter_runs_phase ON charter_fixture.charter_runs USING btree (phase, created_at, ((id || ''::text)));
CREATE INDEX charter_runs_session ON charter_fixture.charter_runs USING btree (session, created_at, ((id || ''::text)));
CREATE INDEX charter_subscriptions_consumer_id ON charter_fixture.charter_subscriptions USING btree (consumer_id);
CREATE INDEX charter_verdicts_spent_key ON charter_fixture.charter_verdicts USING btree (((run_id || ''::text)), substr(spent_key, 1, 200)) WHERE (spent_key <> ''::text);
