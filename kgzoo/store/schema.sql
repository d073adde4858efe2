-- The tables of every store. docs/formats.md describes them.

CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- An entity keeps its number. One that has gone stays, as not present, while a decision names it.
CREATE TABLE entities (
    number INTEGER PRIMARY KEY,
    side TEXT NOT NULL,
    identifier TEXT NOT NULL,
    is_present INTEGER NOT NULL DEFAULT 0,
    is_wanted INTEGER NOT NULL DEFAULT 0,
    label TEXT NOT NULL,
    names TEXT NOT NULL DEFAULT '[]',
    record TEXT NOT NULL DEFAULT '{}',
    UNIQUE (side, identifier)
);
CREATE INDEX wanted_entities ON entities (side, is_wanted, label) WHERE is_present;

CREATE TABLE search (number INTEGER PRIMARY KEY, side TEXT NOT NULL, name TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX search_by_name ON search (name, side);

CREATE TABLE predicates (
    number INTEGER PRIMARY KEY,
    side TEXT NOT NULL,
    identifier TEXT NOT NULL,
    title TEXT NOT NULL,
    UNIQUE (side, identifier)
);

CREATE TABLE edges (
    subject INTEGER, predicate INTEGER, object INTEGER, PRIMARY KEY (subject, predicate, object)
) WITHOUT ROWID;
CREATE INDEX edges_by_object ON edges (object);
-- `start` and `end` are numbers YYYYMMDD, or 0 if unknown.
CREATE TABLE times (subject INTEGER, predicate INTEGER, object INTEGER, start INTEGER, end INTEGER);

-- `points` holds little-endian float32 log-odds in the order of the fact `features`.
-- A pair that an answer has settled keeps what it had before. A seed has no points.
CREATE TABLE candidates (
    left INTEGER,
    right INTEGER,
    probability REAL NOT NULL,
    is_chosen INTEGER NOT NULL,
    question INTEGER,
    points BLOB,
    PRIMARY KEY (left, right)
) WITHOUT ROWID;
CREATE INDEX candidates_by_right ON candidates (right);
CREATE INDEX chosen_candidates ON candidates (probability, is_chosen) WHERE is_chosen;
CREATE INDEX questions ON candidates (question) WHERE question IS NOT NULL;

-- Little-endian 64-bit entries. The rows of one name make one array.
CREATE TABLE arrays (name TEXT NOT NULL, entries BLOB NOT NULL);

CREATE TABLE seeds (
    left INTEGER, right INTEGER, is_same INTEGER, origin TEXT, time TEXT NOT NULL,
    PRIMARY KEY (left, right, is_same, origin)
) WITHOUT ROWID;
CREATE INDEX seeds_by_right ON seeds (right);

-- Rows are only ever added. Those of one step were given together, and are undone together.
CREATE TABLE history (
    number INTEGER PRIMARY KEY,
    step INTEGER NOT NULL,
    left INTEGER NOT NULL,
    right INTEGER NOT NULL,
    before TEXT,
    answer TEXT,
    origin TEXT NOT NULL,
    time TEXT NOT NULL,
    undoes INTEGER
);
CREATE INDEX history_by_step ON history (step);
CREATE INDEX history_by_pair ON history (left, right);

-- Each pair's last answer. It is dormant while one of its ends has gone.
CREATE TABLE answers (
    left INTEGER,
    right INTEGER,
    answer TEXT NOT NULL,
    origin TEXT NOT NULL,
    time TEXT NOT NULL,
    is_dormant INTEGER NOT NULL,
    PRIMARY KEY (left, right)
) WITHOUT ROWID;
CREATE INDEX answers_by_right ON answers (right);

-- What `align` and `cluster` last gave, and what the last update or learning run changed. All are by identifier.
CREATE TABLE delivered (left TEXT PRIMARY KEY, right TEXT NOT NULL, probability REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE delivered_members (
    side TEXT, identifier TEXT, cluster INTEGER NOT NULL, PRIMARY KEY (side, identifier)
) WITHOUT ROWID;
CREATE TABLE changes (change TEXT NOT NULL, left TEXT NOT NULL, right TEXT NOT NULL, before REAL, after REAL);

-- When the values of an entity with an answer last changed.
CREATE TABLE edited (entity INTEGER PRIMARY KEY, time TEXT NOT NULL);

CREATE VIEW one_to_one AS SELECT value = 'true' AS holds FROM facts WHERE name = 'one_to_one';

CREATE VIEW yeses AS SELECT left, right FROM answers WHERE answer = 'yes' AND NOT is_dormant;

-- Two yeses that claim one entity are both set aside.
CREATE VIEW confirmed AS
SELECT left, right FROM yeses AS own
WHERE NOT EXISTS (SELECT 1 FROM yeses WHERE yeses.left = own.left AND yeses.right != own.right)
AND NOT EXISTS (
    SELECT 1 FROM yeses
    WHERE yeses.right = own.right AND yeses.left != own.left AND (SELECT holds FROM one_to_one)
);

-- The chosen candidates that no answer has settled or overruled.
CREATE VIEW proposals AS
SELECT left, right, probability, question FROM candidates AS own
WHERE is_chosen
AND NOT EXISTS (SELECT 1 FROM answers WHERE answers.left = own.left AND answers.right = own.right AND answer = 'no')
AND NOT EXISTS (SELECT 1 FROM confirmed WHERE confirmed.left = own.left)
AND NOT EXISTS (SELECT 1 FROM confirmed WHERE confirmed.right = own.right AND (SELECT holds FROM one_to_one));

-- Probabilities are cut to four decimals, as in a file of links.
CREATE VIEW pairings AS
SELECT left, right, 1.0 AS probability FROM confirmed
UNION ALL
SELECT left, right, CAST(probability * 1e4 AS INTEGER) / 1e4 FROM proposals;

CREATE VIEW accepted AS
SELECT left, right, probability FROM pairings
WHERE probability >= (SELECT CAST(value AS REAL) FROM facts WHERE name = 'threshold');

CREATE VIEW links AS
SELECT ours.identifier AS left, theirs.identifier AS right, probability FROM accepted
JOIN entities AS ours ON ours.number = accepted.left
JOIN entities AS theirs ON theirs.number = accepted.right;

-- In a store of clusters, an entity's side is its source's name, and a pair has the lower number on the left.
CREATE TABLE members (entity INTEGER PRIMARY KEY, cluster INTEGER NOT NULL, probability REAL NOT NULL);
CREATE INDEX members_by_cluster ON members (cluster);
CREATE INDEX members_by_probability ON members (probability);

-- Where entities were before a step of the history moved them.
CREATE TABLE moves (
    step INTEGER, entity INTEGER, cluster INTEGER NOT NULL, probability REAL NOT NULL, PRIMARY KEY (step, entity)
) WITHOUT ROWID;

CREATE VIEW clusters AS
SELECT side AS source, identifier AS id, cluster, probability FROM members
JOIN entities ON number = entity WHERE is_wanted;
