-- about: DDL in a routine runs under the routine's database, sql_mode and character set.
CREATE DATABASE other CHARACTER SET latin1;
SET sql_mode = 'ANSI';
CREATE PROCEDURE other.p() BEGIN CREATE TABLE "t" ("é" REAL, s VARCHAR(5), e ENUM('ü', 'b')); ALTER TABLE t ADD n INT FIRST; END;
CREATE PROCEDURE other.q() BEGIN DECLARE n INT DEFAULT 7; CREATE TABLE u SELECT n, n + 1, 'é' AS s; END;
SET sql_mode = '';
SET NAMES latin1;
CALL other.p();
SET NAMES utf8mb4;
INSERT INTO other.t VALUES (1, 0.1, 'é', 1);
