-- about: Labels that are numbers, duplicates, hex, blank or in wide character sets.
SET sql_mode = '';
CREATE TABLE t (a ENUM('2', '1', '0', ''), b ENUM('a', 'A', 'a '), c ENUM(0x41, x'c3a9', b'1000010'), d SET('', 'a', ' b'), e ENUM('é', '中') CHARSET ucs2, f SET('é', '😀') CHARSET utf16, g ENUM('a ', 'b') CHARSET binary, h ENUM('é', '中', '😀') CHARSET latin1, i ENUM('a,b', 'x\0y', '\%\_'), j ENUM('😀', 'z') CHARSET utf32, k ENUM('a\t', 'b\n') );
INSERT INTO t VALUES (1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1), (2, 2, 2, 3, 2, 3, 2, 2, 2, 2, 2), (4, 3, 3, 7, 0, 2, 0, 3, 3, 0, 0);
ALTER TABLE t ADD z INT, FORCE;
INSERT INTO t VALUES (1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1), (2, 2, 2, 3, 2, 3, 2, 2, 2, 2, 2, 1);
CREATE TABLE u LIKE t;
INSERT INTO u SELECT * FROM t;
