-- Each method's output, bulk-loaded, leaves every row valid; so it does after a merge inside the window, and after the
-- index was erased, which replay must refuse.
-- stacks: 5.2 4.14
!set phoenix.index.region.observer.enabled false
CREATE TABLE SHOP.ORDERS (ID BIGINT NOT NULL PRIMARY KEY, CUSTOMER VARCHAR, TOTAL DECIMAL(10,2), PLACED DATE, NOTE VARCHAR) SALT_BUCKETS=3;
CREATE INDEX BY_CUSTOMER ON SHOP.ORDERS (CUSTOMER, PLACED DESC) INCLUDE (TOTAL);
!churn SHOP.ORDERS 300 200 1
!flush SHOP.ORDERS SHOP.BY_CUSTOMER
!roll

-- Replay, with HBase's loader alone. Scrutiny must be able to fail.
!disable SHOP.BY_CUSTOMER
!churn SHOP.ORDERS 200 250 2
!root replay
!sh ${REKINDLE} rebuild replay -o replay.out --method replay --overlap 1ms
ALTER INDEX BY_CUSTOMER ON SHOP.ORDERS REBUILD ASYNC;
ALTER INDEX BY_CUSTOMER ON SHOP.ORDERS ACTIVE;
!fails !scrutinize SHOP ORDERS BY_CUSTOMER
!load file://${HERE}/replay.out/hfiles/SHOP.BY_CUSTOMER SHOP.BY_CUSTOMER
!scrutinize SHOP ORDERS BY_CUSTOMER

-- A merge inside the window.
!disable SHOP.BY_CUSTOMER
!churn SHOP.ORDERS 100 250 3
!merge SHOP.ORDERS
!churn SHOP.ORDERS 100 250 4
!root merged
!sh ${REKINDLE} rebuild merged -o merged.out --overlap 1ms
!sh merged.out/load.sh --dry-run --writes-stopped && merged.out/load.sh --writes-stopped
!scrutinize SHOP ORDERS BY_CUSTOMER

-- An index erased after it was disabled. An output from before that is refused too.
!disable SHOP.BY_CUSTOMER
!churn SHOP.ORDERS 50 250 5
!root whole
!sh ${REKINDLE} rebuild whole -o whole.out --overlap 1ms
!truncate SHOP.BY_CUSTOMER
!sh ${INTEROP}/support/exits 3 emptied whole.out/load.sh --writes-stopped
!root erased
!sh ${INTEROP}/support/exits 3 '' ${REKINDLE} rebuild erased -o refused.out --method replay --overlap 1ms
!sh ${REKINDLE} rebuild erased -o erased.out --overlap 1ms && erased.out/load.sh --writes-stopped
!scrutinize SHOP ORDERS BY_CUSTOMER

-- A whole index, into one that has to be emptied first.
!disable SHOP.BY_CUSTOMER
!churn SHOP.ORDERS 100 250 6
!root full
!sh ${REKINDLE} rebuild full -o full.out --method full
!sh ${INTEROP}/support/exits 3 --empty-index full.out/load.sh --writes-stopped
!sh full.out/load.sh --writes-stopped --empty-index
!expect OVER.SHOP.BY_CUSTOMER EXPLAIN SELECT TOTAL FROM SHOP.ORDERS WHERE CUSTOMER = 'a'
!scrutinize SHOP ORDERS BY_CUSTOMER
!call Leftovers
