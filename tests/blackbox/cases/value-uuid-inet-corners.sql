-- about: UUIDs of every version and variant, and addresses with trailing zeros.
-- servers: mariadb
CREATE TABLE t (u UUID, a INET6, b INET4);
INSERT INTO t VALUES ('00000000-0000-0000-0000-000000000000', '::', '0.0.0.0'), ('01234567-89ab-1def-8123-456789ab0000', '::1.2.3.4', '1.0.0.0'), ('01234567-89ab-7def-8123-456789ab2020', '::ffff:0:0', '32.32.32.32'), ('01234567-89ab-4def-0123-456789abcdef', '1:0:0:1:0:0:0:1', NULL), ('01234567-89ab-6def-c123-000000000000', '1:0:1:1:1:1:1:1', NULL), (NULL, '::0.1.0.0', NULL), (NULL, '::ffff', NULL), (NULL, '0:0:0:0:0:1::', NULL);
ALTER TABLE t MODIFY a BINARY(16);
UPDATE t SET b = '1.1.1.1';
