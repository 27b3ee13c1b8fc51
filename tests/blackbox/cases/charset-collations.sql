-- about: Collations with high numbers, and the aliases of utf8.
CREATE TABLE t (a VARCHAR(3) COLLATE utf8_bin, b NCHAR(3), c VARCHAR(3) COLLATE 'UTF8MB4_UNICODE_520_CI', d TEXT COLLATE `latin2_czech_cs`, e VARCHAR(3) COLLATE `binary`, f TEXT(100) CHARSET "UTF8");
INSERT INTO t VALUES ('é', 'é', '😀', 'ř', 'é', 'é');
-- only: mariadb
CREATE TABLE u (a VARCHAR(3) COLLATE uca1400_ai_ci, b VARCHAR(3) COLLATE utf16_uca1400_czech_nopad_as_cs, c CHAR(3) COLLATE latin1_nopad_bin, e ENUM('é') COLLATE ucs2_uca1400_as_ci) COLLATE utf32_uca1400_ai_ci;
-- only: mysql-8.0 mysql-8.4 mysql-9
CREATE TABLE u (a VARCHAR(3) COLLATE utf8mb4_ja_0900_as_cs_ks, b VARCHAR(3) COLLATE utf8mb4_mn_cyrl_0900_as_cs, c CHAR(3) COLLATE utf8mb4_0900_bin, e ENUM('é') COLLATE gb18030_unicode_520_ci);
-- only: mariadb mysql-8.0 mysql-8.4 mysql-9
INSERT INTO u VALUES ('é', 'é', 'é ', 1);
-- only: mariadb
SET old_mode = '';
-- only: mariadb
CREATE TABLE v (a TEXT CHARSET utf8, e ENUM('é', 'b') CHARSET utf8, b VARCHAR(3) CHARSET utf8, c CHAR(70) COLLATE utf8_bin);
-- only: mariadb
INSERT INTO v VALUES ('😀', 1, '😀', '😀');
