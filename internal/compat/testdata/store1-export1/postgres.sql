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
INSERT INTO charter_fixture.charter_claims VALUES ('d7a82c883feb8039', 'menu.md#Drinks', '8deb5586b876329fdcd63f75b1e0ce8f8329c10565fa37e9a0cb0f18f025baaf', 'writer', false, '2026-12-31 21:15:52.873569+00', '', NULL);
INSERT INTO charter_fixture.charter_claims VALUES ('d7a82c883feb8039', 'work/drinks.md', 'd5e8648e2264c408469b45fe65d8e72172e912bd0db6c622723599bf3cafb782', 'writer', true, '2026-12-31 21:15:52.873569+00', '', NULL);
INSERT INTO charter_fixture.charter_consumers VALUES ('coder', NULL, '["src/**"]', false, false, '2026-12-31 21:15:52.637102+00', '2026-12-31 21:15:52.637102+00');
INSERT INTO charter_fixture.charter_consumers VALUES ('writer', '["prompt.md"]', NULL, false, true, '2026-12-31 21:15:52.632007+00', '2026-12-31 21:15:52.632007+00');
INSERT INTO charter_fixture.charter_deliveries VALUES ('156dd3cb6a9f2739', 1, 13, NULL, NULL, NULL, '2026-12-31 21:15:52.714338+00');
INSERT INTO charter_fixture.charter_deliveries VALUES ('d7a82c883feb8039', 1, 13, '{"8975ed0369f594c6":13}', NULL, NULL, '2026-12-31 21:15:52.767259+00');
INSERT INTO charter_fixture.charter_deliveries VALUES ('d7a82c883feb8039', 2, 13, NULL, NULL, NULL, '2026-12-31 21:15:52.795248+00');
INSERT INTO charter_fixture.charter_deliveries VALUES ('d7a82c883feb8039', 3, 20, '{"8975ed0369f594c6":20}', NULL, NULL, NULL);
INSERT INTO charter_fixture.charter_deliveries VALUES ('d99b9e2bad392a40', 1, 10, NULL, NULL, NULL, '2026-12-31 21:15:52.659783+00');
INSERT INTO charter_fixture.charter_documents VALUES ('decisions/1.md', 'decisions/1.md', 1, false, 'd2ca46c5a5966477614e8503a838b4f00694a2f963642e18ec099af297b12175', 43, 'decision', 'cash', '', NULL, NULL, '[{"by":"decisions/2.md","seq":7}]', '', NULL, 7);
INSERT INTO charter_fixture.charter_documents VALUES ('decisions/2.md', 'decisions/2.md', 1, false, '108b23591633bf1386ae3ef3b53af4ec7d98541341fcb243279714fa5eb22f2a', 51, 'decision', '', '', NULL, '["cash"]', NULL, '', NULL, 6);
INSERT INTO charter_fixture.charter_documents VALUES ('draft.txt', 'draft.txt', 2, true, '', 0, '', '', '', NULL, NULL, NULL, '', NULL, 9);
INSERT INTO charter_fixture.charter_documents VALUES ('history.txt', 'history.txt', 1, false, 'e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef', 1600, '', '', '', NULL, NULL, NULL, '', NULL, 13);
INSERT INTO charter_fixture.charter_documents VALUES ('menu.md', 'menu.md', 3, false, 'af9b15c69fc3701494d74ed6c57950c69bd54d269231a22b864b85e17ee91088', 63, 'spec', '', '', NULL, NULL, NULL, '', NULL, 17);
INSERT INTO charter_fixture.charter_documents VALUES ('prompt.md', 'prompt.md', 1, false, '96fb1c7f068c5ce63e2b45fc4aea602d48d5302be6ca033f3e1f0c7148558a49', 10, '', '', '', NULL, NULL, NULL, '', NULL, 3);
INSERT INTO charter_fixture.charter_documents VALUES ('rules.md', 'rules.md', 2, false, 'f033d693e571c490e599944c4fefc030f92c85e143a593351d1fb4f9fa64611a', 15, '', '', '', NULL, NULL, NULL, '', NULL, 19);
INSERT INTO charter_fixture.charter_documents VALUES ('src/till.go', 'src/till.go', 0, false, '', 0, '', '', '', NULL, NULL, NULL, '', '[{"requestId":"d99b9e2bad392a40","seq":11}]', 11);
INSERT INTO charter_fixture.charter_documents VALUES ('work/drinks.md', 'work/drinks.md', 1, false, '104cc946cfb85ed684ae7f4fc156cf6513c8754fb9c6ca05bb5d0ee3b268dc9c', 58, 'work', '', '', '["menu.md"]', NULL, NULL, '', NULL, 4);
INSERT INTO charter_fixture.charter_events VALUES (1, 'spec.document.created', 'menu.md', 0, 1, '["@kind","(title)","Drinks","Food"]', '', '2026-12-31 21:15:52.540166+00', 'owner', 'forced', '', 'Edit menu.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (2, 'document.created', 'rules.md', 0, 1, '["(intro)"]', '', '2026-12-31 21:15:52.547566+00', 'owner', 'forced', '', 'Edit rules.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (3, 'document.created', 'prompt.md', 0, 1, '["(intro)"]', '', '2026-12-31 21:15:52.550106+00', 'owner', 'forced', '', 'Edit prompt.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (4, 'work.document.created', 'work/drinks.md', 0, 1, '["@kind","@depends_on","(intro)"]', '', '2026-12-31 21:15:52.563741+00', 'owner', 'forced', '', 'Edit work/drinks.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (5, 'decision.document.created', 'decisions/1.md', 0, 1, '["@kind","@id","(intro)"]', '', '2026-12-31 21:15:52.565736+00', 'owner', 'forced', '', 'Edit decisions/1.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (6, 'decision.document.created', 'decisions/2.md', 0, 1, '["@kind","@supersedes","(intro)"]', '', '2026-12-31 21:15:52.571843+00', 'owner', 'forced', '', 'Edit decisions/2.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (7, 'decision.superseded', 'decisions/1.md', 0, 0, NULL, '', '2026-12-31 21:15:52.571843+00', 'owner', 'forced', '', 'superseded by decisions/2.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (8, 'document.created', 'draft.txt', 0, 1, '["(text)"]', '', '2026-12-31 21:15:52.579058+00', 'owner', 'forced', '', 'Edit draft.txt', '', false);
INSERT INTO charter_fixture.charter_events VALUES (9, 'document.deleted', 'draft.txt', 1, 2, '["(text)"]', '', '2026-12-31 21:15:52.597824+00', 'owner', 'forced', '', 'Edit draft.txt', '', false);
INSERT INTO charter_fixture.charter_events VALUES (10, 'ci.failed', '', 0, 0, NULL, '', '2026-12-31 21:15:52.646523+00', '', 'host', '', 'The menu lacks coffee', '', false);
INSERT INTO charter_fixture.charter_events VALUES (11, 'work.touched', 'src/till.go', 0, 0, NULL, '', '2026-12-31 21:15:52.671757+00', 'coder', 'agent', 'd99b9e2bad392a40', 'Built the till', '', false);
INSERT INTO charter_fixture.charter_events VALUES (12, 'run.completed', '', 0, 0, NULL, '', '2026-12-31 21:15:52.671757+00', 'coder', 'agent', 'd99b9e2bad392a40', 'Built the till', '', false);
INSERT INTO charter_fixture.charter_events VALUES (13, 'document.created', 'history.txt', 0, 1, '["(text)"]', '', '2026-12-31 21:15:52.686459+00', 'owner', 'forced', '', 'Edit history.txt', '', false);
INSERT INTO charter_fixture.charter_events VALUES (14, 'work.claimed', 'menu.md', 0, 0, NULL, 'menu.md#Drinks', '2026-12-31 21:15:52.748266+00', 'writer', 'agent', 'd7a82c883feb8039', '', '', false);
INSERT INTO charter_fixture.charter_events VALUES (15, 'work.claimed', 'work/drinks.md', 0, 0, NULL, 'work/drinks.md', '2026-12-31 21:15:52.748266+00', 'writer', 'agent', 'd7a82c883feb8039', '', '', false);
INSERT INTO charter_fixture.charter_events VALUES (16, 'spec.document.updated', 'menu.md', 1, 2, '["Food"]', '', '2026-12-31 21:15:52.804307+00', 'owner', 'forced', '', 'Edit menu.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (17, 'spec.document.updated', 'menu.md', 2, 3, '["Drinks"]', '', '2026-12-31 21:15:52.813775+00', 'writer', 'agent', 'd7a82c883feb8039', '', '', true);
INSERT INTO charter_fixture.charter_events VALUES (18, 'run.accepted', '', 0, 0, NULL, '', '2026-12-31 21:15:52.813775+00', 'writer', 'agent', 'd7a82c883feb8039', '', '', true);
INSERT INTO charter_fixture.charter_events VALUES (19, 'document.updated', 'rules.md', 1, 2, '["(intro)"]', '', '2026-12-31 21:15:52.8264+00', 'owner', 'forced', '', 'Edit rules.md', '', false);
INSERT INTO charter_fixture.charter_events VALUES (20, 'run.refused', '', 0, 0, NULL, '', '2026-12-31 21:15:52.836259+00', 'writer', 'agent', 'd7a82c883feb8039', 'refresh-required: rules.md changed in (intro) (v1 -> v2), and the run relied on it.', '', false);
INSERT INTO charter_fixture.charter_knowledge VALUES ('156dd3cb6a9f2739', 'history.txt', '[{"step":1,"via":"start","version":1,"part":{"form":"text","start":0,"end":800,"size":1600,"sha256":"e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef"}}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('156dd3cb6a9f2739', 'rules.md', '[{"step":1,"via":"start","version":1}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('d7a82c883feb8039', 'decisions/1.md', '[{"step":1,"via":"start","version":1}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('d7a82c883feb8039', 'decisions/2.md', '[{"step":1,"via":"start","version":1}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('d7a82c883feb8039', 'menu.md', '[{"step":1,"via":"start","version":1},{"step":2,"via":"pull","version":1,"spans":["Drinks"]},{"step":2,"via":"write","version":3,"spans":["Drinks"]},{"step":3,"via":"refresh","version":3,"seq":20,"pending":true}]', true, '["/Drinks"]', 3, '8b47e6c4965989c529fdee91ae52718a62a100d024a5623b0e818c7f03f8f2bd', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('d7a82c883feb8039', 'prompt.md', '[{"step":1,"via":"start","version":1}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('d7a82c883feb8039', 'rules.md', '[{"step":1,"via":"start","version":1},{"step":3,"via":"refresh","version":2,"seq":20,"pending":true}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('d7a82c883feb8039', 'work/drinks.md', '[{"step":1,"via":"start","version":1}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_knowledge VALUES ('d99b9e2bad392a40', 'rules.md', '[{"step":1,"via":"start","version":1}]', true, NULL, 0, '', NULL);
INSERT INTO charter_fixture.charter_links VALUES ('decisions/2.md', 'supersedes', 0, 'cash');
INSERT INTO charter_fixture.charter_links VALUES ('work/drinks.md', 'depends_on', 0, 'menu.md');
INSERT INTO charter_fixture.charter_manifests VALUES ('156dd3cb6a9f2739', 1, 'cd1550750e7ef1ea', 'start', 13, '1f4f33a58d31c17278cf99bb550bf664573f5353dc82bdfa022bfcd88cb921cc', '2026-12-31 21:15:52.704661+00', '{"id":"cd1550750e7ef1ea","requestId":"156dd3cb6a9f2739","packetId":"946ce71b76bbcf1d","consumerId":"coder","adapter":"compat","mode":"between-step","step":1,"via":"start","seq":13,"workItemId":"","sourceEventIds":[],"readScopes":[],"writeScopes":[],"documentVersions":{"rules.md":1},"promptDocumentVersions":{},"mandatoryDocuments":["rules.md"],"entries":[{"documentId":"rules.md","version":1,"form":"text","role":"mandatory"},{"documentId":"history.txt","version":1,"form":"text","role":"attached","part":{"form":"text","start":0,"end":800,"size":1600,"sha256":"e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef"}}],"eventIds":[],"subscriptionCursors":{},"omissions":[{"documentId":"history.txt","version":1,"reason":"did not fit this delivery; a later refresh brings it"}],"budget":131072,"packetBytes":1152,"packetTokens":384,"tokensEstimated":true,"packetSha256":"8436f0a803740293ea12b65795c46b36f1f52c662cb4e4cd61c5da127ad1dd97","parentSha256":"","manifestSha256":"1f4f33a58d31c17278cf99bb550bf664573f5353dc82bdfa022bfcd88cb921cc","createdAt":"2026-12-31T21:15:52.704661Z"}');
INSERT INTO charter_fixture.charter_manifests VALUES ('d7a82c883feb8039', 1, '9094a9fd0f1a9239', 'start', 13, 'bb5232b7f7b4234bdf659f6729176be8c1c81285a10caafdb9b28bb308391c73', '2026-12-31 21:15:52.748266+00', '{"id":"9094a9fd0f1a9239","requestId":"d7a82c883feb8039","packetId":"744df3528431ee43","consumerId":"writer","adapter":"compat","mode":"pull","step":1,"via":"start","seq":13,"workItemId":"work/drinks.md","sourceEventIds":[10],"readScopes":["rules.md"],"writeScopes":["menu.md#Drinks","notes.md"],"documentVersions":{"decisions/1.md":1,"decisions/2.md":1,"menu.md":1,"prompt.md":1,"rules.md":1,"work/drinks.md":1},"promptDocumentVersions":{"prompt.md":1},"mandatoryDocuments":["rules.md"],"entries":[{"documentId":"prompt.md","version":1,"form":"text","role":"prompt"},{"documentId":"rules.md","version":1,"form":"text","role":"mandatory"},{"documentId":"work/drinks.md","version":1,"form":"text","role":"work item"},{"documentId":"menu.md","version":1,"form":"text","role":"in scope"},{"documentId":"decisions/1.md","version":1,"form":"text","role":"subscribed"},{"documentId":"decisions/2.md","version":1,"form":"text","role":"subscribed"}],"eventIds":[],"subscriptionCursors":{"8975ed0369f594c6":9},"omissions":[],"budget":131072,"packetBytes":906,"packetTokens":302,"tokensEstimated":true,"packetSha256":"25920497d9a3c0095c381035c715ad427a77c7c7ee089c8a4bfe1d8971948019","parentSha256":"","manifestSha256":"bb5232b7f7b4234bdf659f6729176be8c1c81285a10caafdb9b28bb308391c73","createdAt":"2026-12-31T21:15:52.748266Z"}');
INSERT INTO charter_fixture.charter_manifests VALUES ('d7a82c883feb8039', 2, '564b69aff1b151d2', 'pull', 15, '31467640334b267307188273d5a22304e46427f0833d08bb80bb0c8b744b6243', '2026-12-31 21:15:52.778756+00', '{"id":"564b69aff1b151d2","requestId":"d7a82c883feb8039","packetId":"540d30d39158e479","consumerId":"writer","adapter":"compat","mode":"pull","step":2,"via":"pull","seq":15,"workItemId":"work/drinks.md","sourceEventIds":[10],"readScopes":["rules.md"],"writeScopes":["menu.md#Drinks","notes.md"],"documentVersions":{"menu.md":1},"promptDocumentVersions":{},"mandatoryDocuments":[],"entries":[{"documentId":"menu.md","version":1,"form":"text","role":"relied on","spans":["Drinks"]}],"eventIds":[],"subscriptionCursors":{"8975ed0369f594c6":13},"omissions":[],"budget":0,"packetBytes":17,"packetTokens":6,"tokensEstimated":true,"packetSha256":"529cf6606b8dc4bd636479f6b31630ac8d9ddd869baaaa7f6c48e66459734c45","parentSha256":"bb5232b7f7b4234bdf659f6729176be8c1c81285a10caafdb9b28bb308391c73","manifestSha256":"31467640334b267307188273d5a22304e46427f0833d08bb80bb0c8b744b6243","createdAt":"2026-12-31T21:15:52.778756Z"}');
INSERT INTO charter_fixture.charter_manifests VALUES ('d7a82c883feb8039', 3, 'bcf9d30a936bf047', 'refresh', 20, 'd541e1b19f030a2cb77f326538b98ba3eff6c72b910d5c78cfa450ef2880cbfb', '2026-12-31 21:15:52.872569+00', '{"id":"bcf9d30a936bf047","requestId":"d7a82c883feb8039","packetId":"d510bc74af62f426","consumerId":"writer","adapter":"compat","mode":"pull","step":3,"via":"refresh","seq":20,"workItemId":"work/drinks.md","sourceEventIds":[10],"readScopes":["rules.md"],"writeScopes":["menu.md#Drinks","notes.md"],"documentVersions":{"menu.md":3,"rules.md":2},"promptDocumentVersions":{},"mandatoryDocuments":["rules.md"],"entries":[{"documentId":"rules.md","version":2,"form":"text","role":"mandatory"},{"documentId":"menu.md","version":3,"form":"diff","role":"given"}],"eventIds":[16,17,19],"subscriptionCursors":{"8975ed0369f594c6":13},"omissions":[],"budget":131072,"packetBytes":604,"packetTokens":202,"tokensEstimated":true,"packetSha256":"8eca513a1a42b5c9ebb8ab15c29444744a8af62588292218e12d4210d75cc36a","parentSha256":"31467640334b267307188273d5a22304e46427f0833d08bb80bb0c8b744b6243","manifestSha256":"d541e1b19f030a2cb77f326538b98ba3eff6c72b910d5c78cfa450ef2880cbfb","createdAt":"2026-12-31T21:15:52.872569Z"}');
INSERT INTO charter_fixture.charter_manifests VALUES ('d99b9e2bad392a40', 1, '40b7c3623307376c', 'start', 10, '6c73359d3044e6f3a9f7feefc3a3baf8730b556ac8346058be38b67d8ddfba50', '2026-12-31 21:15:52.650527+00', '{"id":"40b7c3623307376c","requestId":"d99b9e2bad392a40","packetId":"1fa420d790156b7d","consumerId":"coder","adapter":"compat","mode":"pull","step":1,"via":"start","seq":10,"workItemId":"","sourceEventIds":[],"readScopes":[],"writeScopes":[],"documentVersions":{"rules.md":1},"promptDocumentVersions":{},"mandatoryDocuments":["rules.md"],"entries":[{"documentId":"rules.md","version":1,"form":"text","role":"mandatory"}],"eventIds":[],"subscriptionCursors":{},"omissions":[],"budget":131072,"packetBytes":208,"packetTokens":70,"tokensEstimated":true,"packetSha256":"91c90f0cf0dad87e7e5931b9114117977adcfd1834c266354152e3a24dbf3973","parentSha256":"","manifestSha256":"6c73359d3044e6f3a9f7feefc3a3baf8730b556ac8346058be38b67d8ddfba50","createdAt":"2026-12-31T21:15:52.650527Z"}');
INSERT INTO charter_fixture.charter_migrations VALUES (1, '2026-12-31 21:15:55.336267+00');
INSERT INTO charter_fixture.charter_packets VALUES ('156dd3cb6a9f2739', 1, '\x3d3d3d20636861727465723a3030303030303030204f6e6c79206c696e6573207769746820746869732065786163742070726566697820617265204368617274657227733b20616c6c20656c73652069732071756f74656420746578742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e742072756c65732e6d642c2076657273696f6e203120286d616e6461746f7279290a4f70656e2061742065696768742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e7420686973746f72792e7478742c2076657273696f6e203120286174746163686564292c206279746573203020746f20383030206f6620313630300a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a4120796561722077656e742062792e0a3d3d3d20636861727465723a3030303030303030206d6f72652069732077616974696e673a207265667265736820746f206765742069740a3d3d3d20636861727465723a303030303030303020456e64206f66207061636b65742e0a');
INSERT INTO charter_fixture.charter_packets VALUES ('d7a82c883feb8039', 1, '\x3d3d3d20636861727465723a3030303030303030204f6e6c79206c696e6573207769746820746869732065786163742070726566697820617265204368617274657227733b20616c6c20656c73652069732071756f74656420746578742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e742070726f6d70742e6d642c2076657273696f6e2031202870726f6d7074290a42652062726965662e0a3d3d3d20636861727465723a303030303030303020646f63756d656e742072756c65732e6d642c2076657273696f6e203120286d616e6461746f7279290a4f70656e2061742065696768742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e7420776f726b2f6472696e6b732e6d642c2076657273696f6e20312028776f726b206974656d290a2d2d2d0a6b696e643a20776f726b0a646570656e64735f6f6e3a206d656e752e6d640a2d2d2d0a43686f6f736520746865206472696e6b732e0a3d3d3d20636861727465723a303030303030303020646f63756d656e74206d656e752e6d642c2076657273696f6e20312028696e2073636f7065290a2d2d2d0a6b696e643a20737065630a2d2d2d0a2320436166c3a90a0a2323204472696e6b730a0a5465612e0a0a232320466f6f640a0a546f6173742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e74206465636973696f6e732f312e6d642c2076657273696f6e2031202873756273637269626564292c2073757065727365646564206279206465636973696f6e732f322e6d640a2d2d2d0a6b696e643a206465636973696f6e0a69643a20636173680a2d2d2d0a43617368206f6e6c792e0a3d3d3d20636861727465723a303030303030303020646f63756d656e74206465636973696f6e732f322e6d642c2076657273696f6e2031202873756273637269626564290a2d2d2d0a6b696e643a206465636973696f6e0a737570657273656465733a20636173680a2d2d2d0a436172647320746f6f2e0a3d3d3d20636861727465723a303030303030303020746865206576656e7473207468617420746869732072756e20726573706f6e647320746f0a6576656e742031303a2063692e6661696c656420627920736f6d656f6e652028686f7374293a20546865206d656e75206c61636b7320636f666665650a3d3d3d20636861727465723a303030303030303020456e64206f66207061636b65742e0a');
INSERT INTO charter_fixture.charter_packets VALUES ('d7a82c883feb8039', 2, '\x2323204472696e6b730a0a5465612e0a0a');
INSERT INTO charter_fixture.charter_packets VALUES ('d7a82c883feb8039', 3, '\x3d3d3d20636861727465723a3030303030303030204f6e6c79206c696e6573207769746820746869732065786163742070726566697820617265204368617274657227733b20616c6c20656c73652069732071756f74656420746578742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e742e757064617465643a2072756c65732e6d64206368616e67656420696e2028696e74726f2920287631202d3e207632290a6576656e742031393a207632206279206f776e65722028666f72636564293a20456469742072756c65732e6d640a3d3d3d20636861727465723a303030303030303020646f63756d656e742072756c65732e6d642c2076657273696f6e203220286d616e6461746f7279290a4f70656e20617420736576656e2e0a3d3d3d20636861727465723a303030303030303020737065632e646f63756d656e742e757064617465643a206d656e752e6d64206368616e67656420696e20466f6f6420287631202d3e207633290a6576656e742031363a207632206279206f776e65722028666f72636564293a2045646974206d656e752e6d640a6576656e742031373a2076332062792077726974657220286167656e742c2072756e20643761383263383833666562383033392c207374616c65290a3d3d3d20636861727465723a3030303030303030206469666620746f2076657273696f6e20330a4040202d31302c33202b31302c3320404020466f6f640a20232320466f6f640a200a2d546f6173742e0a2b536f75702e0a3d3d3d20636861727465723a303030303030303020456e64206f66207061636b65742e0a');
INSERT INTO charter_fixture.charter_packets VALUES ('d99b9e2bad392a40', 1, '\x3d3d3d20636861727465723a3030303030303030204f6e6c79206c696e6573207769746820746869732065786163742070726566697820617265204368617274657227733b20616c6c20656c73652069732071756f74656420746578742e0a3d3d3d20636861727465723a303030303030303020646f63756d656e742072756c65732e6d642c2076657273696f6e203120286d616e6461746f7279290a4f70656e2061742065696768742e0a3d3d3d20636861727465723a303030303030303020456e64206f66207061636b65742e0a');
INSERT INTO charter_fixture.charter_project VALUES ('project', false, false, '["rules.md"]', '["prompt.md"]', '[{"path":"handbook","home":"folder","location":"/srv/cafe","folder":true}]', 0);
INSERT INTO charter_fixture.charter_runs VALUES ('156dd3cb6a9f2739', 'coder', 'compat', 'between-step', 'open', '', '', '', '', '', '', NULL, '["history.txt"]', NULL, NULL, 1800000000000, 131072, '', false, '', 13, 0, '2026-12-31 21:15:52.704661+00', NULL, '{"revision":2,"steps":1,"acknowledged":1,"chainSha256":"1f4f33a58d31c17278cf99bb550bf664573f5353dc82bdfa022bfcd88cb921cc","position":13,"shown":1,"owed":["history.txt"]}');
INSERT INTO charter_fixture.charter_runs VALUES ('d7a82c883feb8039', 'writer', 'compat', 'pull', 'open', '', '', '', '', '', 'work/drinks.md', '[10]', NULL, '["rules.md"]', '["menu.md#Drinks","notes.md"]', 1000000, 131072, 'refresh-required', true, '', 13, 0, '2026-12-31 21:15:52.748266+00', NULL, '{"revision":7,"steps":3,"acknowledged":2,"chainSha256":"d541e1b19f030a2cb77f326538b98ba3eff6c72b910d5c78cfa450ef2880cbfb","verdicts":2,"refusals":1,"edited":true,"position":13,"cursors":{"8975ed0369f594c6":13},"shown":1,"blocked":["notes.md"],"proposedAt":2}');
INSERT INTO charter_fixture.charter_runs VALUES ('d99b9e2bad392a40', 'coder', 'compat', 'pull', 'completed', '', '', '', '', '', '', NULL, NULL, NULL, NULL, 1800000000000, 131072, 'fresh', false, 'Built the till', 10, 12, '2026-12-31 21:15:52.650527+00', '2026-12-31 21:15:52.671757+00', '{"revision":3,"steps":1,"acknowledged":1,"chainSha256":"6c73359d3044e6f3a9f7feefc3a3baf8730b556ac8346058be38b67d8ddfba50","verdicts":1,"edited":true,"position":10,"shown":1}');
INSERT INTO charter_fixture.charter_subscriptions VALUES ('8975ed0369f594c6', 'writer', 'kind:decision', '[]', 'task-boundary', 'full', false, 0, 9, 13, '2026-12-31 21:15:52.633383+00', '2026-12-31 21:15:52.633383+00');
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
INSERT INTO charter_fixture.charter_tokens VALUES ('c5f8230c45d634e6', 'laptop', 'consumer', 'writer', '5ba8a62215a7ee0eb2b2f3bf772d6cea77827cc834ace38520b7e1cefaad7953', '2026-12-31 21:15:52.638088+00', NULL);
INSERT INTO charter_fixture.charter_verdicts VALUES ('d7a82c883feb8039', 1, 18, 'stale', 'drinks', '9174fd52337a0a64001596b92a89dade7115b4ee464151cd41d24d3414122f36', '{"requestId":"d7a82c883feb8039","status":"stale","baseManifestId":"564b69aff1b151d2","checkedAt":"2026-12-31T21:15:52.813775Z","currentDocumentVersions":{"decisions/1.md":1,"decisions/2.md":1,"menu.md":3,"prompt.md":1,"rules.md":1,"work/drinks.md":1},"changedRelevantDocuments":[{"documentId":"menu.md","type":"spec.document.updated","oldVersion":1,"newVersion":2,"spans":["Food"],"assumption":false,"events":[{"seq":16,"type":"spec.document.updated","documentId":"menu.md","oldVersion":1,"newVersion":2,"spans":["Food"],"createdAt":"2026-12-31T21:15:52.804307Z","actor":"owner","authority":"forced","summary":"Edit menu.md"}]}],"findings":[{"status":"stale","message":"menu.md changed unseen, outside what the run relied on."}],"written":{"menu.md":3}}', '{"writes":[{"target":"menu.md"}],"key":"drinks"}');
INSERT INTO charter_fixture.charter_verdicts VALUES ('d7a82c883feb8039', 2, 20, 'refresh-required', '', '6f9b9c24e69bcff978639f8ee4cd024ec02fb79cc51f4bc095b1678d4d6c11e2', '{"requestId":"d7a82c883feb8039","status":"refresh-required","baseManifestId":"564b69aff1b151d2","checkedAt":"2026-12-31T21:15:52.836259Z","currentDocumentVersions":{"decisions/1.md":1,"decisions/2.md":1,"menu.md":3,"prompt.md":1,"rules.md":2,"work/drinks.md":1},"changedRelevantDocuments":[{"documentId":"rules.md","type":"document.updated","oldVersion":1,"newVersion":2,"spans":["(intro)"],"assumption":true,"events":[{"seq":19,"type":"document.updated","documentId":"rules.md","oldVersion":1,"newVersion":2,"spans":["(intro)"],"createdAt":"2026-12-31T21:15:52.8264Z","actor":"owner","authority":"forced","summary":"Edit rules.md"}],"diff":"@@ -1,1 +1,1 @@ (intro)\n-Open at eight.\n+Open at seven.\n"},{"documentId":"menu.md","type":"spec.document.updated","oldVersion":1,"newVersion":3,"spans":["Food"],"assumption":false,"events":[{"seq":16,"type":"spec.document.updated","documentId":"menu.md","oldVersion":1,"newVersion":2,"spans":["Food"],"createdAt":"2026-12-31T21:15:52.804307Z","actor":"owner","authority":"forced","summary":"Edit menu.md"},{"seq":17,"type":"spec.document.updated","documentId":"menu.md","oldVersion":2,"newVersion":3,"spans":["Drinks"],"createdAt":"2026-12-31T21:15:52.813775Z","actor":"writer","authority":"agent","requestId":"d7a82c883feb8039","stale":true}]}],"findings":[{"status":"refresh-required","documentId":"rules.md","message":"rules.md changed in (intro) (v1 -\u003e v2), and the run relied on it.","remedy":"refresh"},{"status":"stale","message":"menu.md changed unseen, outside what the run relied on."}],"remedy":"refresh","next":"Refresh the run, see whether the work still holds, and submit it again."}', '{"writes":[{"target":"notes.md","text":"Order beans.\n"}]}');
INSERT INTO charter_fixture.charter_verdicts VALUES ('d99b9e2bad392a40', 1, 12, 'fresh', '', '0fef5ff7c1170887752bb7aa7fca292bf10bc0cbcdc2125f943bcd4ba7ea26ce', '{"requestId":"d99b9e2bad392a40","status":"fresh","baseManifestId":"40b7c3623307376c","checkedAt":"2026-12-31T21:15:52.671757Z","currentDocumentVersions":{"rules.md":1},"changedRelevantDocuments":[],"findings":[]}', '{"touched":["src/till.go"],"done":true,"summary":"Built the till"}');
INSERT INTO charter_fixture.charter_versions VALUES ('decisions/1.md', 1, 5, false, 'd2ca46c5a5966477614e8503a838b4f00694a2f963642e18ec099af297b12175', 43, 'decision', '2026-12-31 21:15:52.565736+00', 'owner', 'forced', '', 'Edit decisions/1.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('decisions/2.md', 1, 6, false, '108b23591633bf1386ae3ef3b53af4ec7d98541341fcb243279714fa5eb22f2a', 51, 'decision', '2026-12-31 21:15:52.571843+00', 'owner', 'forced', '', 'Edit decisions/2.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('draft.txt', 1, 8, false, '5fbffb5467767274d0bfd99ef99c0418d48936c76d02d75a6ce013aa379dccd1', 11, '', '2026-12-31 21:15:52.579058+00', 'owner', 'forced', '', 'Edit draft.txt', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('draft.txt', 2, 9, true, '', 0, '', '2026-12-31 21:15:52.597824+00', 'owner', 'forced', '', 'Edit draft.txt', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('history.txt', 1, 13, false, 'e4842f9559f4b227907facbee6a90e9fe227d28512678d37208fda366f49ceef', 1600, '', '2026-12-31 21:15:52.686459+00', 'owner', 'forced', '', 'Edit history.txt', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('menu.md', 1, 1, false, '67e879cdce791e888ccdc8b4f290c32fa4b81eb3b90b23b3c7883cc0e27db13f', 61, 'spec', '2026-12-31 21:15:52.540166+00', 'owner', 'forced', '', 'Edit menu.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('menu.md', 2, 16, false, '7cb466c155d864f73db76da81b3407692a5832183018a9493cb568e1f0615290', 60, 'spec', '2026-12-31 21:15:52.804307+00', 'owner', 'forced', '', 'Edit menu.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('menu.md', 3, 17, false, 'af9b15c69fc3701494d74ed6c57950c69bd54d269231a22b864b85e17ee91088', 63, 'spec', '2026-12-31 21:15:52.813775+00', 'writer', 'agent', 'd7a82c883feb8039', '', '', true);
INSERT INTO charter_fixture.charter_versions VALUES ('prompt.md', 1, 3, false, '96fb1c7f068c5ce63e2b45fc4aea602d48d5302be6ca033f3e1f0c7148558a49', 10, '', '2026-12-31 21:15:52.550106+00', 'owner', 'forced', '', 'Edit prompt.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('rules.md', 1, 2, false, 'c3b8a5a58a96006dfc35f88733214d45cc3765601d23c845ab7436f4f5d8b03e', 15, '', '2026-12-31 21:15:52.547566+00', 'owner', 'forced', '', 'Edit rules.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('rules.md', 2, 19, false, 'f033d693e571c490e599944c4fefc030f92c85e143a593351d1fb4f9fa64611a', 15, '', '2026-12-31 21:15:52.8264+00', 'owner', 'forced', '', 'Edit rules.md', '', false);
INSERT INTO charter_fixture.charter_versions VALUES ('work/drinks.md', 1, 4, false, '104cc946cfb85ed684ae7f4fc156cf6513c8754fb9c6ca05bb5d0ee3b268dc9c', 58, 'work', '2026-12-31 21:15:52.563741+00', 'owner', 'forced', '', 'Edit work/drinks.md', '', false);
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
CREATE INDEX charter_versions_seq ON charter_fixture.charter_versions USING btree (((document_id || ''::text)), seq, ((number + 0)));
