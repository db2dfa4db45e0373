-- The keyword index, which is derived from the records. A row holds a stretch of the
-- postings of one term, a keyed hash; postings.go has the layout.
CREATE TABLE mem.postings (
    scope bigint  NOT NULL,
    term  bigint  NOT NULL,
    upto  bigint  NOT NULL, -- the last slot of the stretch
    texts integer NOT NULL, -- how many postings the list has
    list  bytea   NOT NULL,
    PRIMARY KEY (scope, term, upto)
) WITH (fillfactor = 80, toast_tuple_target = 8160);
-- A list is rewritten by each write that adds to it, so it is not compressed.
ALTER TABLE mem.postings ALTER list SET STORAGE EXTERNAL, ALTER list SET STATISTICS 0, ALTER term SET STATISTICS 0;
