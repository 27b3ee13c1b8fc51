-- about: Wide characters that end in the byte of a space, and the padding of CHAR.
CREATE TABLE t (a CHAR(4) CHARSET ucs2, b CHAR(4) CHARSET utf16le, c CHAR(4) CHARSET utf32, d CHAR(4) CHARSET utf16, e CHAR(4) CHARSET sjis, f CHAR(4) CHARSET latin1, g BINARY(4), h CHAR(4) CHARSET binary);
INSERT INTO t VALUES ('†', '†', '†', 'Ġ', '　', _latin1 0x41a0, 0x2020, 'a '), ('a\0', 'a\0', 'a\0', ' ', 'a\t', 'a\0', 0x00000020, ''), ('a ', _ucs2 0x2000, _ucs2 0x2000, _ucs2 0x2000, '\\~', 0x818d8f90, '', 0x00);
SET sql_mode = 'PAD_CHAR_TO_FULL_LENGTH';
UPDATE t SET a = 'b';
DELETE FROM t;
