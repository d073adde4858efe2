-- The further tables of a store of clusters. docs/formats.md describes them.
-- An entity's side is then its source's name, and a pair has the lower number on the left.

CREATE TABLE members (entity INTEGER PRIMARY KEY, cluster INTEGER NOT NULL, probability REAL NOT NULL);
CREATE INDEX members_by_cluster ON members (cluster);
CREATE INDEX members_by_probability ON members (probability);

-- Where entities were before a step of the history moved them. Clustering again empties it.
CREATE TABLE moves (
    step INTEGER, entity INTEGER, cluster INTEGER NOT NULL, probability REAL NOT NULL, PRIMARY KEY (step, entity)
) WITHOUT ROWID;

CREATE VIEW clusters AS
SELECT side AS source, identifier AS id, cluster, probability FROM members
JOIN entities ON number = entity WHERE is_wanted;
