-- A backdated write lands under a delete marker that a major compaction has since dropped. Only the WALs are kept.
-- stack: 5.2
!set phoenix.index.region.observer.enabled false
CREATE TABLE SHOP.ORDERS (ID VARCHAR PRIMARY KEY, CUSTOMER VARCHAR) COLUMN_ENCODED_BYTES=0;
CREATE INDEX BY_CUSTOMER ON SHOP.ORDERS (CUSTOMER);
UPSERT INTO SHOP.ORDERS VALUES ('kept', 'ann');
UPSERT INTO SHOP.ORDERS VALUES ('again', 'bob');
!now EARLY
!sleep 10
DELETE FROM SHOP.ORDERS WHERE ID = 'again';
!flush SHOP.ORDERS
!compact SHOP.ORDERS
!disable SHOP.BY_CUSTOMER
!put SHOP.ORDERS again 0:CUSTOMER ${EARLY} cyd
!put SHOP.ORDERS again 0:_0 ${EARLY} x
!expect cyd SELECT /*+ NO_INDEX */ CUSTOMER FROM SHOP.ORDERS

!root root
!sh find root -mindepth 1 -maxdepth 1 ! -name WALs ! -name oldWALs -exec rm -r {} +
!dump before SHOP.ORDERS SHOP.BY_CUSTOMER
!sh touch may-refuse

-- The truth: Phoenix's own build into an empty table.
!disable SHOP.BY_CUSTOMER 0
!truncate SHOP.BY_CUSTOMER
ALTER INDEX BY_CUSTOMER ON SHOP.ORDERS REBUILD;
!dump after SHOP.BY_CUSTOMER
