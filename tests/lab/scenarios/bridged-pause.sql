-- A row's writes lie more than the TTL of 31 years apart, with a delete marker halfway. Phoenix 5.2.1 shows the old value.
-- stack: 5.2
CREATE TABLE SHOP.ORDERS (ID VARCHAR PRIMARY KEY, CUSTOMER VARCHAR, NOTE VARCHAR, STATE VARCHAR)
  COLUMN_ENCODED_BYTES=0, TTL=1000000000;
CREATE INDEX BY_CUSTOMER ON SHOP.ORDERS (CUSTOMER);
!put SHOP.ORDERS bridged 0:CUSTOMER 1000 ann
!put SHOP.ORDERS bridged 0:_0 1000 x
!delete SHOP.ORDERS bridged 0:NOTE 900000000000
!put SHOP.ORDERS apart 0:CUSTOMER 1000 bob
!put SHOP.ORDERS apart 0:_0 1000 x
!disable SHOP.BY_CUSTOMER
UPSERT INTO SHOP.ORDERS (ID, STATE) VALUES ('apart', 'open');
UPSERT INTO SHOP.ORDERS (ID, STATE) VALUES ('bridged', 'open');
!expect ann SELECT /*+ NO_INDEX */ * FROM SHOP.ORDERS
!query shown.tsv SELECT /*+ NO_INDEX */ * FROM SHOP.ORDERS

!root root
!dump before SHOP.ORDERS SHOP.BY_CUSTOMER
!sh touch may-refuse

-- The truth: Phoenix's own build into an empty table.
!disable SHOP.BY_CUSTOMER 0
ALTER INDEX BY_CUSTOMER ON SHOP.ORDERS REBUILD;
!dump after SHOP.BY_CUSTOMER
