-- A backup of format 1 is loaded straight into these tables, so a column that is added here needs a default.

-- +goose Up
-- An engine of format 1 names this column whenever it reads or adds an item. So one that is still running,
-- unseen by upgrade_alone.go, can do neither from here on.
ALTER TABLE items RENAME COLUMN staged TO has_workflow;
-- See upgrade_progress.go.
INSERT INTO settings (name, value) SELECT 'upgrade under way', 'yes' FROM processes LIMIT 1;

-- The items that a dry run would have changed, with their revisions, a page to a row.
-- The row whose last_id is '' has no items. It is written last, and says that the selection is whole.
CREATE TABLE selections (
    id         {{.ID}} NOT NULL,
    last_id    {{.ID}} NOT NULL,
    process    TEXT    NOT NULL,
    created_at BIGINT  NOT NULL,
    revisions  TEXT    NOT NULL,
    PRIMARY KEY (id, last_id)
);
CREATE INDEX selections_by_age ON selections (created_at);

-- See fields_upgrade.go.
INSERT INTO settings (name, value) SELECT DISTINCT 'fields unread: ' || name, 'yes' FROM processes;

-- See filing.go. The rows that are there already are filed when the database is opened.
ALTER TABLE items ADD COLUMN filing {{.ID}} NOT NULL DEFAULT '';
INSERT INTO settings (name, value) SELECT 'items unfiled', 'yes' FROM processes LIMIT 1;

-- An item with an empty filing is only in the first index of each pair.
DROP INDEX items_queue;
CREATE INDEX items_rank_by_filing ON items (process, stage, state, filing, rank, id, next_run)
    WHERE state IN ('pending', 'deferred');
CREATE INDEX items_rank_filed ON items (process, stage, state, rank, id, next_run)
    WHERE state IN ('pending', 'deferred') AND filing <> '';
DROP INDEX items_deferred;
CREATE INDEX items_time_by_filing ON items (process, stage, filing, next_run) WHERE state = 'deferred';
CREATE INDEX items_time_filed ON items (process, stage, next_run) WHERE state = 'deferred' AND filing <> '';

-- See in_order.go.
CREATE INDEX items_by_group ON items (process, stage, lane, id) WHERE lane <> '';

-- See reviews.go. The reviews that wait already get their group when reviews are first listed.
ALTER TABLE items ADD COLUMN review_group {{.ID}} NOT NULL DEFAULT '';
ALTER TABLE items ADD COLUMN review_since BIGINT NOT NULL DEFAULT 0;
CREATE INDEX items_in_review ON items (review_group, review_since, id, state, detail)
    WHERE state = 'held' AND detail = 'review';

-- See item_versions.go. The rows that are there already get their version when it is first asked for.
ALTER TABLE items ADD COLUMN version BIGINT NOT NULL DEFAULT 0;
CREATE INDEX items_without_version ON items (process, version) WHERE version = 0;
-- The items that a migration has refused.
ALTER TABLE jobs ADD COLUMN refusals TEXT NOT NULL DEFAULT '';

-- See rollups.go. A body is sealed text. The rows that are there already are counted once the engine runs.
ALTER TABLE items ADD COLUMN counted BIGINT NOT NULL DEFAULT 0;
ALTER TABLE items ADD COLUMN touchless BIGINT NOT NULL DEFAULT 0;
CREATE INDEX items_uncounted ON items (process, counted) WHERE counted = 0;
CREATE TABLE figure_changes (
    id      {{.ID}} NOT NULL PRIMARY KEY,
    process TEXT    NOT NULL,
    minute  BIGINT  NOT NULL,
    body    TEXT    NOT NULL
) {{.Clustered}};
CREATE TABLE rollups (
    id      {{.ID}} NOT NULL PRIMARY KEY,
    process TEXT    NOT NULL,
    minute  BIGINT  NOT NULL,
    body    TEXT    NOT NULL
) {{.Clustered}};

-- The tags of items in line that their filing leaves out.
CREATE TABLE rare_tags (
    item_id {{.ID}} NOT NULL,
    tag     {{.ID}} NOT NULL,
    process {{.ID}} NOT NULL,
    stage   {{.ID}} NOT NULL,
    PRIMARY KEY (item_id, tag)
) {{.Clustered}};
CREATE INDEX rare_tags_by_tag ON rare_tags (process, stage, tag);

-- The keys that are taken; see keys.go. Those in item_keys are of format 1, and move here when the database is opened.
CREATE TABLE taken_keys (
    process  {{.ID}} NOT NULL,
    likeness {{.ID}} NOT NULL,
    seat     BIGINT  NOT NULL,
    identity TEXT    NOT NULL,
    item_id  TEXT    NOT NULL,
    PRIMARY KEY (process, likeness, seat)
) {{.Clustered}};

-- What the rows of an import bring to items that exist, as sealed text. It counts once the import is committed.
CREATE TABLE offers (
    batch_id {{.ID}} NOT NULL,
    number   BIGINT  NOT NULL,
    item_id  TEXT    NOT NULL,
    body     TEXT    NOT NULL,
    PRIMARY KEY (batch_id, number)
);

-- The digests of the rows that imports have brought to a process without a key.
CREATE TABLE known_rows (
    process  {{.ID}} NOT NULL,
    digest   BIGINT  NOT NULL,
    batch_id {{.ID}} NOT NULL,
    copies   BIGINT  NOT NULL,
    PRIMARY KEY (process, digest, batch_id)
) {{.Clustered}};

-- What engines know of a watched folder or mailbox; see sources.go.
CREATE TABLE sources (
    id          {{.ID}} NOT NULL PRIMARY KEY,
    holder      TEXT    NOT NULL DEFAULT '',
    held_until  BIGINT  NOT NULL DEFAULT 0,
    looked_by   TEXT    NOT NULL DEFAULT '',
    looked_at   BIGINT  NOT NULL DEFAULT 0,
    waiting     BIGINT  NOT NULL DEFAULT 0,
    passed_over BIGINT  NOT NULL DEFAULT 0,
    taken       BIGINT  NOT NULL DEFAULT 0,
    refused     BIGINT  NOT NULL DEFAULT 0,
    validity    BIGINT  NOT NULL DEFAULT 0,
    sharers     TEXT    NOT NULL DEFAULT '',
    last_uid    BIGINT  NOT NULL DEFAULT 0,
    unfinished  TEXT    NOT NULL DEFAULT '{}',
    process     TEXT    NOT NULL,
    problem     TEXT    NOT NULL DEFAULT ''
);

-- The files that sources have taken or refused; see arrivals.go.
CREATE TABLE arrivals (
    id        {{.ID}} NOT NULL PRIMARY KEY,
    source_id {{.ID}} NOT NULL,
    process   TEXT    NOT NULL,
    refused   BIGINT  NOT NULL,
    at        BIGINT  NOT NULL,
    body      TEXT    NOT NULL,
    -- The item or the import that the file has become, or ''.
    outcome_id TEXT   NOT NULL DEFAULT ''
);
CREATE INDEX arrivals_by_source ON arrivals (source_id, refused, at);
CREATE INDEX arrivals_by_age ON arrivals (at);

-- The contents that sources have made items of. They outlast those items.
CREATE TABLE known_files (
    process {{.ID}} NOT NULL,
    digest  {{.ID}} NOT NULL,
    item_id TEXT    NOT NULL,
    PRIMARY KEY (process, digest)
) {{.Clustered}};

-- What an engine must have to carry a message, such as a variable. It is empty if any engine can.
ALTER TABLE outbox ADD COLUMN needs TEXT NOT NULL DEFAULT '';

CREATE INDEX batches_imports ON batches (process, id) WHERE parent_id = '';
ALTER TABLE batches ADD COLUMN unfinished TEXT NOT NULL DEFAULT '';

-- See users.go. A user is never deleted or renamed, so that a name in a timeline keeps its meaning.
CREATE TABLE users (
    name          {{.ID}} NOT NULL PRIMARY KEY,
    role          TEXT    NOT NULL,
    group_names   TEXT    NOT NULL,
    processes     TEXT    NOT NULL,
    email         TEXT    NOT NULL,
    password_hash TEXT    NOT NULL,
    issuer        TEXT    NOT NULL,
    subject       TEXT    NOT NULL,
    created_at    BIGINT  NOT NULL,
    signed_in_at  BIGINT  NOT NULL,
    disabled_at   BIGINT  NOT NULL
);
CREATE UNIQUE INDEX users_by_name ON users (lower(name));
CREATE UNIQUE INDEX users_by_subject ON users (subject, issuer) WHERE subject <> '';

ALTER TABLE tokens ADD COLUMN user_name TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN stages TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN expires_at BIGINT NOT NULL DEFAULT 0;

-- See sessions.go for these three.
CREATE TABLE sessions (
    digest       TEXT   NOT NULL PRIMARY KEY,
    person       TEXT   NOT NULL,
    token_digest TEXT   NOT NULL,
    expires_at   BIGINT NOT NULL
);
CREATE TABLE sign_in_tries (
    name       TEXT   NOT NULL PRIMARY KEY,
    tries      BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE TABLE setup_keys (
    digest     TEXT   NOT NULL PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

-- The format in which a version was stored, since one of format 1 may leave its zone unsaid.
ALTER TABLE processes ADD COLUMN format BIGINT NOT NULL DEFAULT 1;

-- What a schedule's last run has added, and when one was last left out because that was unfinished.
ALTER TABLE schedules ADD COLUMN added TEXT NOT NULL DEFAULT '';
ALTER TABLE schedules ADD COLUMN skipped_at BIGINT NOT NULL DEFAULT 0;

-- A pause's last error, apart from its cause, and the wait that a bot has asked for.
ALTER TABLE gates ADD COLUMN last_error TEXT NOT NULL DEFAULT '';
ALTER TABLE gates ADD COLUMN waits_until BIGINT NOT NULL DEFAULT 0;
ALTER TABLE gates ADD COLUMN waits_with TEXT NOT NULL DEFAULT '';
{{.SplitPauseReasons}};

-- The workflows of format 1 cannot be replayed. A wake with this body ends one, and starts the item's next.
UPDATE outbox SET body = 'format 1' WHERE lane IN ('wake', 'later');
INSERT INTO outbox (lane, ref, due_at, nonce, tries, target, body)
    SELECT 'wake', id, created_at, 0, 0, '', 'format 1' FROM items WHERE has_workflow = 1
    ON CONFLICT DO NOTHING;

-- A bulk action is one entry of the audit log. Each item that it deletes or erases has one that is part of it.
ALTER TABLE audit ADD COLUMN parts BIGINT NOT NULL DEFAULT 0;
ALTER TABLE audit ADD COLUMN part_of {{.ID}} NOT NULL DEFAULT '';
CREATE INDEX audit_by_whole ON audit (part_of, id);
CREATE INDEX audit_by_actor ON audit (part_of, actor, id);
CREATE INDEX audit_by_process ON audit (part_of, process, id);
-- What to hide of a bulk action's note when its entry gets it.
ALTER TABLE jobs ADD COLUMN note_mask TEXT NOT NULL DEFAULT '';

-- What a deletion or an erasure must find by its item; see erase.go.
CREATE INDEX item_files_by_item ON item_files (item_id);
CREATE INDEX duplicates_by_item ON duplicates (item_id);
CREATE INDEX offers_by_item ON offers (item_id);
CREATE INDEX arrivals_by_outcome ON arrivals (outcome_id);
ALTER TABLE receipts ADD COLUMN item_id TEXT NOT NULL DEFAULT '';
UPDATE receipts SET item_id = substr(answer, 8, 36) WHERE answer LIKE '{"id":"%';
CREATE INDEX receipts_by_item ON receipts (item_id) WHERE item_id <> '';

-- See assets.go. The process '' is all of them. The value of a secret one is sealed text.
CREATE TABLE assets (
    id         {{.ID}} NOT NULL PRIMARY KEY,
    name       {{.ID}} NOT NULL,
    process    {{.ID}} NOT NULL,
    secret     BIGINT  NOT NULL,
    value      TEXT    NOT NULL,
    updated_at BIGINT  NOT NULL,
    updated_by TEXT    NOT NULL,
    retired_at BIGINT  NOT NULL
);
CREATE UNIQUE INDEX assets_in_force ON assets (name, process) WHERE retired_at = 0;
CREATE INDEX assets_by_name ON assets (name, retired_at);
ALTER TABLE claims ADD COLUMN assets TEXT NOT NULL DEFAULT '';
ALTER TABLE claims ADD COLUMN attempt BIGINT NOT NULL DEFAULT 0;

-- See logs.go. One row holds some lines of one attempt, as sealed text.
CREATE TABLE logs (
    item_id    {{.ID}} NOT NULL,
    number     BIGINT  NOT NULL,
    claim_id   {{.ID}} NOT NULL,
    claimed_at BIGINT  NOT NULL,
    stage      TEXT    NOT NULL,
    attempt    BIGINT  NOT NULL,
    batch      {{.ID}} NOT NULL,
    -- Where the row begins and ends in all that the attempt has sent, and how many lines are missing just before it.
    from_byte  BIGINT  NOT NULL,
    to_byte    BIGINT  NOT NULL,
    lines      BIGINT  NOT NULL,
    left_out   BIGINT  NOT NULL,
    body       TEXT    NOT NULL,
    PRIMARY KEY (item_id, number)
);
CREATE INDEX logs_by_attempt ON logs (item_id, claim_id, to_byte, batch);
-- The fleet; see bots.go, bot_attempts.go, drains.go and launchers.go.
ALTER TABLE bots ADD COLUMN host TEXT NOT NULL DEFAULT '';
ALTER TABLE bots ADD COLUMN version TEXT NOT NULL DEFAULT '';
ALTER TABLE claims ADD COLUMN outcome TEXT NOT NULL DEFAULT '';
ALTER TABLE claims ADD COLUMN ended_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX claims_by_bot ON claims (bot, claimed_at);
CREATE TABLE drains (
    name       TEXT   NOT NULL,
    process    TEXT   NOT NULL,
    drained_by TEXT   NOT NULL,
    drained_at BIGINT NOT NULL,
    PRIMARY KEY (name, process)
);
CREATE TABLE launchers (
    process    TEXT   NOT NULL,
    stage      TEXT   NOT NULL,
    name       TEXT   NOT NULL,
    seen_at    BIGINT NOT NULL,
    running    BIGINT NOT NULL,
    most       BIGINT NOT NULL,
    crashes    BIGINT NOT NULL,
    last_crash TEXT   NOT NULL,
    next_start BIGINT NOT NULL,
    PRIMARY KEY (process, stage, name)
);

-- See alerts.go for these two.
CREATE TABLE conditions (
    process    {{.ID}} NOT NULL,
    id         {{.ID}} NOT NULL,
    kind       TEXT    NOT NULL,
    stage      TEXT    NOT NULL,
    above      BIGINT  NOT NULL,
    since      BIGINT  NOT NULL,
    message    TEXT    NOT NULL,
    page       TEXT    NOT NULL,
    opened_at  BIGINT  NOT NULL,
    cleared_at BIGINT  NOT NULL,
    flaps      BIGINT  NOT NULL,
    told       TEXT    NOT NULL,
    restored   BIGINT  NOT NULL,
    PRIMARY KEY (process, id)
);
CREATE TABLE mailings (
    process {{.ID}} NOT NULL,
    name    {{.ID}} NOT NULL,
    sent_at BIGINT  NOT NULL,
    PRIMARY KEY (process, name)
);

-- See refusals.go. The words are sealed text.
CREATE TABLE refusals (
    process  {{.ID}} NOT NULL,
    receiver {{.ID}} NOT NULL,
    lane     TEXT    NOT NULL,
    ref      TEXT    NOT NULL,
    since    BIGINT  NOT NULL,
    tried_at BIGINT  NOT NULL,
    cause    TEXT    NOT NULL,
    words    TEXT    NOT NULL,
    PRIMARY KEY (process, receiver)
);

-- See told_reviews.go.
CREATE TABLE told_reviews (
    item_id {{.ID}} NOT NULL PRIMARY KEY,
    since   BIGINT  NOT NULL,
    stamp   TEXT    NOT NULL,
    told    TEXT    NOT NULL
) {{.Clustered}};
-- See error_groups.go.
ALTER TABLE items ADD COLUMN error_pattern TEXT NOT NULL DEFAULT '';
-- Only CountEnded spells this condition, so no list is tempted by the index.
CREATE INDEX items_by_end ON items (process, state, finished_at) WHERE finished_at <> 0;

-- See search_texts.go and search_index.go.
CREATE TABLE search_texts (
    {{if .HasFTS5}}number INTEGER PRIMARY KEY,{{end}}
    item_id {{.ID}} NOT NULL {{if .HasFTS5}}UNIQUE{{else}}PRIMARY KEY{{end}},
    process {{.ID}} NOT NULL,
    version BIGINT  NOT NULL,
    fresh   BIGINT  NOT NULL,
    words   {{.ID}} NOT NULL
);
{{.OweSearchTexts}};
CREATE INDEX search_texts_by_age ON search_texts (process, fresh, version);
{{if .HasFTS5}}
CREATE VIRTUAL TABLE search_index USING fts5(
    words, content = '', contentless_delete = 1, detail = none, tokenize = 'trigram case_sensitive 1'
);
{{end}}
