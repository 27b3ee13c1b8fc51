-- about: Database defaults by collation, session setting and across moves.
SET character_set_server = cp1251;
CREATE DATABASE d1;
CREATE DATABASE d2 COLLATE koi8r_general_ci;
CREATE TABLE d1.t (s VARCHAR(5));
SET character_set_database = greek;
CREATE TABLE g (s TEXT);
INSERT INTO g VALUES ('é');
RENAME TABLE d1.t TO d2.t;
ALTER TABLE d2.t ADD u VARCHAR(5);
INSERT INTO d2.t VALUES ('ж', 'ж');
-- only: mysql-5.7 mariadb
ALTER TABLE d2.t CHARACTER SET DEFAULT, ADD v VARCHAR(5);
INSERT INTO d2.t (s, u) VALUES ('ж', 'ж');
-- only: mysql-5.7 mariadb
UPDATE d2.t SET v = 'ж';
USE d2;
ALTER SCHEMA DEFAULT CHARSET = cp866;
CREATE TABLE w (s CHAR(3), b CHAR(3) BINARY, c CHAR(3) COLLATE cp1251_bin);
INSERT INTO w VALUES ('ж', 'ж', 'ж');
ALTER TABLE w RENAME d1.w, CONVERT TO CHARACTER SET DEFAULT;
INSERT INTO d1.w VALUES ('я', 'я', 'я');
ALTER TABLE d1.w MODIFY s CHAR(3), COLLATE koi8u_general_ci;
INSERT INTO d1.w VALUES ('ю', 'ю', 'ю');
-- only: mysql-5.7 mariadb
ALTER DATABASE d1 COLLATE DEFAULT;
CREATE TABLE d1.x (s TEXT);
INSERT INTO d1.x VALUES ('ю');
-- only: mysql-5.7 mariadb
ALTER TABLE d1.w COLLATE DEFAULT;
ALTER TABLE d1.w ADD n TEXT;
UPDATE d1.w SET n = 'ю';
-- only: mysql-5.7 mariadb
CREATE TABLE d1.y (s TEXT) CHARSET koi8r COLLATE DEFAULT;
-- only: mysql-5.7 mariadb
INSERT INTO d1.y VALUES ('ю');
-- only: mysql-5.7 mariadb
CREATE DATABASE d3 CHARSET koi8r COLLATE DEFAULT;
-- only: mysql-5.7 mariadb
CREATE TABLE d3.t (s TEXT);
-- only: mysql-5.7 mariadb
INSERT INTO d3.t VALUES ('ю');
