-- The keyword index, which is derived from the records. A row holds the postings of one
-- term, a keyed hash, in one block of slots; postings.go has the layout of a list.
CREATE TABLE mem.postings (
    scope bigint  NOT NULL,
    term  bigint  NOT NULL,
    block bigint  NOT NULL,
    texts integer NOT NULL, -- how many postings the list has
    list  bytea   NOT NULL,
    PRIMARY KEY (scope, term, block)
) WITH (fillfactor = 80, toast_tuple_target = 8160);
-- A list is rewritten by each write that adds to it, so it is not compressed.
ALTER TABLE mem.postings ALTER list SET STORAGE EXTERNAL, ALTER list SET STATISTICS 0, ALTER term SET STATISTICS 0;
