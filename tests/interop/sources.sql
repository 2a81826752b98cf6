-- Repairs straight from the running cluster's WebHDFS, and with an archive of WALs that HBase has since deleted.
-- stacks: 5.2 4.14
!set phoenix.index.region.observer.enabled false
!set phoenix.mutate.maxSizeBytes 1073741824
!set hbase.master.logcleaner.ttl 1
!set hbase.master.cleaner.interval 1000
-- This writer lets a segment span several HDFS blocks, so that its listed length lags without being zero.
!set hbase.wal.provider filesystem
!set hbase.regionserver.hlog.blocksize 1048576
!set hbase.regionserver.logroll.multiplier 500

-- A small window in a large table: under 5% of the table is fetched, and the repair is that of a local copy.
-- As with any table that has grown over time, the segment that filled it is gone.
CREATE TABLE SHOP.LARGE (ID BIGINT NOT NULL PRIMARY KEY, CUSTOMER VARCHAR, NOTE VARCHAR);
CREATE INDEX LARGE_CUSTOMER ON SHOP.LARGE (CUSTOMER);
!roll
UPSERT INTO SHOP.LARGE VALUES (0, 'a', LPAD('x', 16000, 'y'));
UPSERT INTO SHOP.LARGE SELECT ID + 1, CUSTOMER, TO_CHAR(ID + 1) || SUBSTR(NOTE, 1, 15990) FROM SHOP.LARGE WHERE ID < 1;
UPSERT INTO SHOP.LARGE SELECT ID + 2, CUSTOMER, TO_CHAR(ID + 2) || SUBSTR(NOTE, 1, 15990) FROM SHOP.LARGE WHERE ID < 2;
UPSERT INTO SHOP.LARGE SELECT ID + 4, CUSTOMER, TO_CHAR(ID + 4) || SUBSTR(NOTE, 1, 15990) FROM SHOP.LARGE WHERE ID < 4;
UPSERT INTO SHOP.LARGE SELECT ID + 8, CUSTOMER, TO_CHAR(ID + 8) || SUBSTR(NOTE, 1, 15990) FROM SHOP.LARGE WHERE ID < 8;
UPSERT INTO SHOP.LARGE SELECT ID + 16, CUSTOMER, TO_CHAR(ID + 16) || SUBSTR(NOTE, 1, 15990) FROM SHOP.LARGE WHERE ID < 16;
UPSERT INTO SHOP.LARGE SELECT ID + 32, CUSTOMER, TO_CHAR(ID + 32) || SUBSTR(NOTE, 1, 15990) FROM SHOP.LARGE WHERE ID < 32;
UPSERT INTO SHOP.LARGE SELECT ID + 64, CUSTOMER, TO_CHAR(ID + 64) || SUBSTR(NOTE, 1, 15990) FROM SHOP.LARGE WHERE ID < 64;
UPSERT INTO SHOP.LARGE SELECT ID + 128, CUSTOMER, TO_CHAR(ID + 128) || SUBSTR(NOTE, 1, 15990) FROM SHOP.LARGE WHERE ID < 128;
UPSERT INTO SHOP.LARGE SELECT ID + 256, CUSTOMER, TO_CHAR(ID + 256) || SUBSTR(NOTE, 1, 15990) FROM SHOP.LARGE WHERE ID < 256;
UPSERT INTO SHOP.LARGE SELECT ID + 512, CUSTOMER, TO_CHAR(ID + 512) || SUBSTR(NOTE, 1, 15990) FROM SHOP.LARGE WHERE ID < 512;
UPSERT INTO SHOP.LARGE SELECT ID + 1024, CUSTOMER, TO_CHAR(ID + 1024) || SUBSTR(NOTE, 1, 15990) FROM SHOP.LARGE WHERE ID < 1024;
UPSERT INTO SHOP.LARGE SELECT ID + 2048, CUSTOMER, TO_CHAR(ID + 2048) || SUBSTR(NOTE, 1, 15990) FROM SHOP.LARGE WHERE ID < 2048;
UPSERT INTO SHOP.LARGE SELECT ID + 4096, CUSTOMER, TO_CHAR(ID + 4096) || SUBSTR(NOTE, 1, 15990) FROM SHOP.LARGE WHERE ID < 4096;
!sh hdfs dfs -ls -R ${ROOT}/WALs | grep -o '[^/]*%2C[^/]*$' | grep -v meta | tail -n 1 >filling
!flush SHOP.LARGE SHOP.LARGE_CUSTOMER SYSTEM.CATALOG
!roll
!sh ${INTEROP}/support/wait-deleted ${ROOT} $(<filling)
!disable SHOP.LARGE_CUSTOMER
UPSERT INTO SHOP.LARGE (ID, CUSTOMER) SELECT ID, 'b' FROM SHOP.LARGE WHERE ID IN (1, 900, 2000, 3100, 4200, 5300, 6400, 7500);
DELETE FROM SHOP.LARGE WHERE ID = 8000;
!sh ${INTEROP}/support/webhdfs-root ${ROOT} ${WEBHDFS} >address
!root large
!sh ${REKINDLE} rebuild $(<address) -o large.out --method replay --overlap 1ms --no-stats
!sh ${REKINDLE} rebuild large -o local.out --method replay --overlap 1ms --no-stats && diff -r {large,local}.out/hfiles
!sh fetched=$(jq .inputs[0].fetched_bytes large.out/manifest.json) table=$(du -sb large/data/default/SHOP.LARGE | cut -f1); echo "fetched $fetched of $table bytes"; ((fetched > 0 && fetched * 20 < table))
!sh rm -r large

-- The edits lie in an open segment, beyond the length that the name node lists.
CREATE TABLE SHOP.ORDERS (ID BIGINT NOT NULL PRIMARY KEY, CUSTOMER VARCHAR, TOTAL DECIMAL(10,2), NOTE VARCHAR);
CREATE INDEX BY_CUSTOMER ON SHOP.ORDERS (CUSTOMER) INCLUDE (TOTAL);
!churn SHOP.ORDERS 200 150 1
!disable SHOP.BY_CUSTOMER
UPSERT INTO SHOP.LARGE (ID, NOTE) SELECT ID, NOTE FROM SHOP.LARGE WHERE ID < 100;
!churn SHOP.ORDERS 100 200 2
!sh ${REKINDLE} rebuild $(<address) -o live.out --index SHOP.BY_CUSTOMER --method replay --overlap 1ms
!sh live.out/load.sh --writes-stopped
!scrutinize SHOP ORDERS BY_CUSTOMER

-- HBase deletes the window's segment, and a compaction erases the old versions. Only the archive still has them.
!roll
!sh ${REKINDLE} archive $(<address) -o kept || (($? == 1)) # it may notice that the filling is gone
!flush SHOP.LARGE SHOP.LARGE_CUSTOMER SHOP.ORDERS SHOP.BY_CUSTOMER SYSTEM.CATALOG
!disable SHOP.BY_CUSTOMER
!churn SHOP.ORDERS 100 200 3
!roll
!sh ${REKINDLE} archive $(<address) -o kept && ls kept | grep -v meta | tail -n 2 | head -n 1 >window
!flush SHOP.ORDERS SHOP.BY_CUSTOMER SYSTEM.CATALOG
!compact SHOP.ORDERS
!roll
!sh ${INTEROP}/support/wait-deleted ${ROOT} $(basename $(<window) .zst)
!sh ${INTEROP}/support/exits 3 '' ${REKINDLE} rebuild $(<address) -o refused.out --index SHOP.BY_CUSTOMER --method replay --overlap 1ms
!sh ${REKINDLE} rebuild $(<address) kept -o kept.out --index SHOP.BY_CUSTOMER --method replay --overlap 1ms
!sh kept.out/load.sh --writes-stopped
!scrutinize SHOP ORDERS BY_CUSTOMER
