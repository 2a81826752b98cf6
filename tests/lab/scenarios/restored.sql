-- Tables restored from snapshots, while the WALs still hold the edits that this undid.
-- stack: 5.2
CREATE TABLE RST.QUIET (ID VARCHAR PRIMARY KEY, V VARCHAR, W INTEGER) COMPACTION_ENABLED=false SPLIT ON ('m');
CREATE INDEX QUIET_V ON RST.QUIET (V) INCLUDE (W);
CREATE TABLE RST.FLUSHED (ID VARCHAR PRIMARY KEY, V VARCHAR, W INTEGER) COMPACTION_ENABLED=false;
CREATE INDEX FLUSHED_V ON RST.FLUSHED (V) INCLUDE (W);

!churn RST.QUIET 60 40 2700
!churn RST.FLUSHED 60 40 2701
!snapshot RST.QUIET quiet
!snapshot RST.FLUSHED flushed
!churn RST.QUIET 60 60 2702
!churn RST.FLUSHED 60 60 2703
!flush RST.QUIET RST.FLUSHED
!root unrestored

!disable RST.QUIET_V
!disable RST.FLUSHED_V
!restore RST.QUIET quiet
!restore RST.FLUSHED flushed
!churn RST.QUIET 10 60 2704
!churn RST.FLUSHED 10 60 2705
!flush RST.FLUSHED
!churn RST.FLUSHED 10 60 2706

!now END
!sh echo --until ${END} >args
!root root
!dump before RST.QUIET RST.FLUSHED RST.QUIET_V RST.FLUSHED_V SYSTEM.CATALOG

-- The truth: Phoenix's own build from compacted data.
!disable RST.QUIET_V 0
!disable RST.FLUSHED_V 0
!flush RST.QUIET RST.FLUSHED
!compact RST.QUIET RST.FLUSHED
ALTER INDEX QUIET_V ON RST.QUIET REBUILD;
ALTER INDEX FLUSHED_V ON RST.FLUSHED REBUILD;
!dump after RST.QUIET_V RST.FLUSHED_V

-- A clone under the table's own name has the same regions, whose sequence ids start again.
!disable RST.QUIET_V
!clone RST.QUIET quiet
!churn RST.QUIET 10 60 2707
!now END
!sh mkdir cloned
!root cloned/root
!sh echo --until ${END} >cloned/args
!dump cloned/before RST.QUIET_V
!disable RST.QUIET_V 0
!flush RST.QUIET
!compact RST.QUIET
ALTER INDEX QUIET_V ON RST.QUIET REBUILD;
!dump cloned/after RST.QUIET_V

-- A case has one root, and an archive within it is not opened.
!sh tar -cf others.tar unrestored cloned && rm -r unrestored cloned
