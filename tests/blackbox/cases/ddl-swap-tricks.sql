-- about: Columns and tables that trade names and places without changing the table map.
CREATE TABLE t (a INT, b INT, c INT, PRIMARY KEY (a, b));
ALTER TABLE t CHANGE a b INT, CHANGE b c INT, CHANGE c a INT FIRST;
INSERT INTO t VALUES (1, 2, 3);
-- may-fail
ALTER TABLE t DROP b, ADD b INT FIRST;
INSERT INTO t VALUES (4, 5, 6);
ALTER TABLE t MODIFY b INT AFTER c, MODIFY c INT FIRST, ADD d INT AFTER c;
INSERT INTO t VALUES (7, 8, 9, 10);
CREATE TABLE u (d INT, c INT, b INT, a INT);
RENAME TABLE t TO x, u TO t, x TO u;
INSERT INTO t VALUES (11, 12, 13, 14);
INSERT INTO u VALUES (11, 12, 13, 14);
