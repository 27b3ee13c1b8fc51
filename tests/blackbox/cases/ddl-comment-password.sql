-- about: A table statement that speaks of passwords, or holds one, still gets its ddl event.
CREATE TABLE t (id INT PRIMARY KEY);
ALTER TABLE t ADD pw VARCHAR(60) COMMENT 'hash of the password "salted"';
INSERT INTO t VALUES (1, 'x');
CREATE TABLE u (password VARCHAR(20), CHECK (password = '' OR LENGTH(password) > 3));
INSERT INTO u VALUES ('');
CREATE TABLE f (a INT) CONNECTION 'mysql://u:x@h/d/t';
INSERT INTO f VALUES (1);
