-- about: Labels pass through the client's and the connection's character sets before they reach the column's.
SET character_set_connection = latin1;
CREATE TABLE a (é INT, e ENUM('ü', '中'));
INSERT INTO a VALUES (1, 1), (2, 2);
SET character_set_connection = utf8;
CREATE TABLE b (e ENUM('é😀', 'b'), s SET('😀') CHARSET utf16);
INSERT INTO b VALUES (1, 1);
SET character_set_connection = binary;
CREATE TABLE c (e ENUM('é', 'b'), l ENUM('é', 'b') CHARSET latin1);
INSERT INTO c VALUES (1, 1);
SET NAMES utf8;
CREATE TABLE d (e ENUM('é😀', 'b'), l ENUM('é😀') CHARSET latin1);
INSERT INTO d VALUES (1, 1);
SET character_set_connection = utf16;
CREATE TABLE e (e ENUM('é', 'b'), s SET('a', 'ü') CHARSET latin1);
INSERT INTO e VALUES (1, 3);
SET NAMES sjis;
-- encoding: shift_jis
CREATE TABLE f (表 INT COMMENT 'ソ', e ENUM('表', 'ソ\\'), `能` INT);
INSERT INTO f VALUES (1, 1, 1), (2, 2, 2);
