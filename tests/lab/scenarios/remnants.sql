-- What passes for right at first sight: covered values that were set to NULL, and uncovered rows whose timestamps are not
-- their data rows'. The .tsv files hold what queries make of them.
-- stack: 5.2
!set phoenix.global.index.row.age.threshold.to.delete.ms 1
CREATE TABLE RM.PARTS (ID VARCHAR PRIMARY KEY, MAKER VARCHAR, BIN VARCHAR, NOTE VARCHAR);
CREATE INDEX COVERED ON RM.PARTS (MAKER) INCLUDE (BIN, NOTE);
CREATE TABLE RM.TOOLS (ID VARCHAR PRIMARY KEY, MAKER VARCHAR, NOTE VARCHAR);
CREATE UNCOVERED INDEX BARE ON RM.TOOLS (MAKER);
CREATE TABLE RM.VANS (ID VARCHAR PRIMARY KEY, MAKER VARCHAR);
CREATE UNCOVERED INDEX MARKED ON RM.VANS (MAKER);
CREATE TABLE RM.SHEDS (ID VARCHAR PRIMARY KEY, MAKER VARCHAR, NOTE VARCHAR);
CREATE UNCOVERED INDEX SHEDS_BARE ON RM.SHEDS (MAKER);
CREATE TABLE RM.LOANS (ID VARCHAR PRIMARY KEY, MAKER VARCHAR, NOTE VARCHAR) TTL=2000000000;
CREATE INDEX LOANS_BRIEF ON RM.LOANS (MAKER);
UPSERT INTO RM.PARTS VALUES ('bolt', 'Acme', 'gone', 'first');
UPSERT INTO RM.PARTS VALUES ('nut', 'Acme', 'gone', 'first');
UPSERT INTO RM.PARTS (ID, BIN) VALUES ('bolt', NULL);
UPSERT INTO RM.PARTS (ID, BIN) VALUES ('nut', NULL);
UPSERT INTO RM.TOOLS VALUES ('file', 'Acme', 'first');
UPSERT INTO RM.TOOLS VALUES ('saw', 'Acme', 'first');
UPSERT INTO RM.TOOLS (ID, NOTE) VALUES ('file', 'second');
UPSERT INTO RM.VANS VALUES ('red', 'Acme');

-- Dropping a column puts markers in the data rows and leaves these two indexes as they are, and healthy.
UPSERT INTO RM.SHEDS VALUES ('tin', 'Acme', 'first');
UPSERT INTO RM.LOANS VALUES ('van', 'Acme', 'first');
!sleep 100
ALTER TABLE RM.SHEDS DROP COLUMN NOTE;
ALTER TABLE RM.LOANS DROP COLUMN NOTE;
!expect RM.SHEDS_BARE EXPLAIN SELECT ID FROM RM.SHEDS WHERE MAKER = 'Acme'
!expect tin SELECT ID FROM RM.SHEDS WHERE MAKER = 'Acme'
!expect tin SELECT ID FROM RM.SHEDS WHERE MAKER = 'Acme'

!query filtered.tsv SELECT ID FROM RM.PARTS WHERE MAKER = 'Acme' AND BIN = 'gone'
!flush RM.PARTS RM.COVERED RM.TOOLS RM.BARE RM.VANS RM.MARKED
!roll
!sleep 100

!disable RM.COVERED
!disable RM.BARE
UPSERT INTO RM.PARTS (ID, NOTE) VALUES ('nut', 'second');
UPSERT INTO RM.TOOLS (ID, NOTE) VALUES ('saw', 'second');

!root root
!dump before RM.PARTS RM.COVERED RM.TOOLS RM.BARE RM.SHEDS RM.SHEDS_BARE RM.LOANS RM.LOANS_BRIEF SYSTEM.CATALOG
!sh touch replayable

-- A second root, in which a marker hides a row of an uncovered index.
!now T
!delete RM.MARKED Acme\x00red 0 ${T}
!sleep 100
!root marked

-- A query deletes an aged row of an uncovered index that is older or newer than its data row.
ALTER INDEX BARE ON RM.TOOLS REBUILD ASYNC;
ALTER INDEX BARE ON RM.TOOLS ACTIVE;
!now LATER
!put RM.MARKED Acme\x00red 0:\x00\x00\x00\x00 ${LATER} \x01
!sleep 100
!expect RM.BARE EXPLAIN SELECT ID FROM RM.TOOLS WHERE MAKER = 'Acme'
!query older-1.tsv SELECT ID FROM RM.TOOLS WHERE MAKER = 'Acme'
!query older-2.tsv SELECT ID FROM RM.TOOLS WHERE MAKER = 'Acme'
!query older-3.tsv SELECT ID, NOTE FROM RM.TOOLS WHERE MAKER = 'Acme'
!query older-4.tsv SELECT ID, NOTE FROM RM.TOOLS WHERE MAKER = 'Acme'
!query newer-1.tsv SELECT ID FROM RM.VANS WHERE MAKER = 'Acme'
!query newer-2.tsv SELECT ID FROM RM.VANS WHERE MAKER = 'Acme'

-- The truth: Phoenix's own build from compacted data. REBUILD empties a global index first.
!disable RM.COVERED 0
!disable RM.BARE 0
!flush RM.PARTS RM.TOOLS
!compact RM.PARTS RM.TOOLS
ALTER INDEX COVERED ON RM.PARTS REBUILD;
ALTER INDEX BARE ON RM.TOOLS REBUILD;
!dump after RM.COVERED RM.BARE
