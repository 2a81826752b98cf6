-- load.sh with a writer running throughout: an output made while maintenance was off is loaded but not activated, a stale
-- one is refused, and the follow-up run that it prints closes the gap, even if load.sh is killed on the way.
-- stacks: 5.2 4.14
-- core: 4.14
!set phoenix.index.region.observer.enabled ${CONSISTENT}
-- Stands for pausing compactions, as the playbook asks: a bulk load can set off a major one.
!set hbase.hstore.compaction.min 100
!set hbase.hstore.compactionThreshold 100
CREATE TABLE SHOP.ORDERS (ID BIGINT NOT NULL PRIMARY KEY, CUSTOMER VARCHAR, TOTAL DECIMAL(10,2), PLACED DATE, NOTE VARCHAR) SALT_BUCKETS=2;
CREATE INDEX BY_CUSTOMER ON SHOP.ORDERS (CUSTOMER, PLACED DESC) INCLUDE (TOTAL);
!churn SHOP.ORDERS 200 300 1
!flush SHOP.ORDERS SHOP.BY_CUSTOMER
!writer SHOP.ORDERS 3000
!disable SHOP.BY_CUSTOMER
!churn SHOP.ORDERS 200 300 2

!root first
!sh ${REKINDLE} rebuild first -o stale
!compact SHOP.BY_CUSTOMER
!sh ${INTEROP}/support/exits 3 'major compaction' stale/load.sh

!now HORIZON
!sleep 2000
!root second
!sh ${REKINDLE} rebuild second -o out --until ${HORIZON} && cp -r out twin
!sh ${INTEROP}/support/exits 1 '--index SHOP.BY_CUSTOMER --since ${HORIZON}' out/load.sh
!expect ^b$ SELECT INDEX_STATE FROM SYSTEM.CATALOG WHERE TABLE_NAME = 'BY_CUSTOMER' AND INDEX_STATE IS NOT NULL
!expect OVER.SHOP.ORDERS EXPLAIN SELECT TOTAL FROM SHOP.ORDERS WHERE CUSTOMER = 'a'
!sh ${INTEROP}/support/exits 3 'state of .* has changed' twin/load.sh --writes-stopped

!now LATER
!sleep 2000
!root third
!sh ${REKINDLE} rebuild third -o follow-up --index SHOP.BY_CUSTOMER --since ${HORIZON} --until ${LATER}
!sh ${INTEROP}/support/exits 137 '' ${INTEROP}/support/kill-when KILL follow-up/load.journal ^loading follow-up/load.sh
!sh follow-up/load.sh
!writer stop
!expect OVER.SHOP.BY_CUSTOMER EXPLAIN SELECT TOTAL FROM SHOP.ORDERS WHERE CUSTOMER = 'a'
!scrutinize SHOP ORDERS BY_CUSTOMER
!call Leftovers
