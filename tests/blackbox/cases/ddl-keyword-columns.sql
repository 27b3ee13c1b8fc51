-- about: Columns named like keywords that are not reserved.
CREATE TABLE t (period INT, serial INT, comment INT, first INT, after INT, date DATE, text TEXT, enum ENUM('x'), charset INT, engine INT, vector INT, invisible INT, algorithm INT, partitioning INT, hash INT, begin INT, modify INT, validation INT);
INSERT INTO t (period, first, after) VALUES (1, 2, 3);
ALTER TABLE t MODIFY first INT AFTER after, MODIFY modify BIGINT FIRST, DROP vector, DROP partitioning;
INSERT INTO t (period, first, after, modify) VALUES (1, 2, 3, 4);
ALTER TABLE t ADD vector INT AFTER first, ADD columns INT FIRST, CHANGE comment comment INT COMMENT 'first' AFTER hash;
INSERT INTO t (vector, columns, comment) VALUES (1, 2, 3);
ALTER TABLE t DROP COLUMN period, ADD (status INT, password INT, UNIQUE hash (hash));
INSERT INTO t (status, password) VALUES (1, 2);
CREATE TABLE user (user INT, role INT);
INSERT INTO user VALUES (1, 2);
ALTER TABLE user RENAME event;
INSERT INTO event VALUES (3, 4);
TRUNCATE event;
CREATE TABLE tables (a INT);
CREATE TABLE temporary LIKE tables;
INSERT INTO temporary VALUES (1);
DROP TABLES tables, temporary;
