-- about: Partial updates with odd keys, relative indexes, wrapping and repeated edits.
-- servers: mysql-8.0 mysql-8.4 mysql-9
SET binlog_row_value_options = PARTIAL_JSON;
CREATE TABLE t (id INT PRIMARY KEY, n JSON, j JSON, k JSON, g JSON AS (j->'$.arr') VIRTUAL);
INSERT INTO t (id, j, k) VALUES (1, JSON_OBJECT('', 1, 'a"b', 2, 'a\\b', 3, '😀', 4, 'a.b', 5, '1', 6, 'x\ny', 7, 'arr', JSON_ARRAY(1, 2, 3, JSON_ARRAY(4, 5)), 's', 'some long text', '$', 1, '*', 1, 'a\0', 1, 'pad', REPEAT('p', 900)), JSON_ARRAY(REPEAT('q', 900), 1, 2));
UPDATE t SET j = JSON_SET(j, '$.""', 11, '$."a\\"b"', 12, '$."a\\\\b"', 13, '$."😀"', 14, '$."a.b"', 15, '$."1"', 16, '$."x\\ny"', 17, '$."$"', 2, '$."*"', 2, '$."a\\u0000"', 2);
UPDATE t SET j = JSON_REPLACE(j, '$.arr[last]', 9, '$.arr[last-1]', 8), k = JSON_REMOVE(k, '$[last]');
UPDATE t SET j = JSON_SET(j, '$.s[0]', 'w', '$.arr[0][0][last]', 7);
UPDATE t SET j = JSON_SET(JSON_REMOVE(j, '$.arr[0]', '$.arr[0]'), '$.arr[9]', 1);
UPDATE t SET j = JSON_SET(JSON_REMOVE(j, '$."a.b"'), '$."a.c"', TRUE), k = JSON_SET(k, '$[1]', NULL);
UPDATE t SET j = JSON_SET(j, '$.s', 1.50, '$.pad', DATE'2020-01-01'), n = JSON_SET(n, '$.a', 1);
UPDATE t SET j = JSON_SET(j, '$.nothing.here', 1), id = 2;
UPDATE t SET k = JSON_SET(k, '$[1]', 5), k = JSON_REMOVE(k, '$[1]');
UPDATE t SET k = JSON_SET(k, '$', 5);
UPDATE t SET k = JSON_SET(k, '$[0]', 6);
