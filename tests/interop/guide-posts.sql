-- Loaded guide posts replace the old ones, are those that UPDATE STATISTICS writes, and give EXPLAIN our estimates.
-- stacks: 5.2 4.14
!set phoenix.index.region.observer.enabled false
!set local.index.automatic.repair false
!set phoenix.stats.updateFrequency 1
-- A compaction after a load would collect posts of its own.
!set hbase.hstore.compaction.min 20
!set hbase.hstore.compaction.max 20
CREATE TABLE G.ORDERS (K VARCHAR NOT NULL, N INTEGER NOT NULL, X INTEGER, Y VARCHAR CONSTRAINT PK PRIMARY KEY (K, N))
  GUIDE_POSTS_WIDTH=500 SPLIT ON ('a', 'n');
CREATE INDEX BY_Y ON G.ORDERS (Y DESC) INCLUDE (X);
CREATE LOCAL INDEX BY_X ON G.ORDERS (X) INCLUDE (Y);
CREATE TABLE G.SALTED (K INTEGER PRIMARY KEY, Y VARCHAR) SALT_BUCKETS=3, GUIDE_POSTS_WIDTH=300;
!churn G.ORDERS 200 150 1
!churn G.SALTED 150 120 2
UPDATE STATISTICS G.ORDERS SET "phoenix.stats.guidepost.width"=210;
UPDATE STATISTICS G.SALTED SET "phoenix.stats.guidepost.width"=1000000;
!flush G.ORDERS G.BY_Y SYSTEM.STATS
!churn G.ORDERS 100 200 3

-- The old posts go, and so does the empty marker. The comparison must be able to fail.
!root first
!sh ${REKINDLE} stats first -o stats.out --quiet
!query old.tsv SELECT * FROM SYSTEM.STATS
!fails !sh ${INTEROP}/guide-posts/check posts stats.out old.tsv
!sh stats.out/load.sh
!query loaded.tsv SELECT * FROM SYSTEM.STATS
!sh ${INTEROP}/guide-posts/check posts stats.out loaded.tsv

!query plan EXPLAIN SELECT /*+ NO_INDEX */ * FROM G.ORDERS
!sh ${INTEROP}/guide-posts/check plan plan stats.out/stats/G.ORDERS.guideposts
!query plan EXPLAIN SELECT /*+ NO_INDEX */ * FROM G.ORDERS WHERE K LIKE 'a%'
!sh ${INTEROP}/guide-posts/check plan plan stats.out/stats/G.ORDERS.guideposts --range a
!query plan EXPLAIN SELECT /*+ NO_INDEX */ * FROM G.ORDERS WHERE (K >= '1' AND K < 'A') OR (K >= 'b' AND K < 'x')
!sh ${INTEROP}/guide-posts/check plan plan stats.out/stats/G.ORDERS.guideposts --range 1..A --range b..x
!query plan EXPLAIN SELECT /*+ INDEX(G.ORDERS BY_Y) */ X, Y FROM G.ORDERS WHERE Y >= 'a' AND Y < 'x'
!sh ${INTEROP}/guide-posts/check plan plan stats.out/stats/G.BY_Y.guideposts --range a..x
!query plan EXPLAIN SELECT /*+ INDEX(G.ORDERS BY_X) */ X, Y FROM G.ORDERS WHERE X >= 0
!sh ${INTEROP}/guide-posts/check plan plan stats.out/stats/G.ORDERS.guideposts --table G.BY_X --range 0..
!query plan EXPLAIN SELECT * FROM G.SALTED WHERE K >= -100 AND K < 1000000000
!sh ${INTEROP}/guide-posts/check plan plan stats.out/stats/G.SALTED.guideposts --range -100..1000000000

-- Phoenix replaces ours as it would its own, and with the same.
UPDATE STATISTICS G.ORDERS;
UPDATE STATISTICS G.SALTED;
!query phoenix.tsv SELECT * FROM SYSTEM.STATS
!sh ${INTEROP}/guide-posts/check posts stats.out phoenix.tsv

-- A repair brings the posts of the indexes as they then are, and leaves the data's.
!disable G.BY_Y
!disable G.BY_X
!churn G.ORDERS 100 250 4
!root broken
!sh ${REKINDLE} rebuild broken -o replay.out --method replay --overlap 1ms --quiet
!sh replay.out/load.sh --writes-stopped
!query repaired.tsv SELECT * FROM SYSTEM.STATS
!sh ${INTEROP}/guide-posts/check posts replay.out repaired.tsv
!sh diff <(grep -P '^G.ORDERS\t0\t' phoenix.tsv) <(grep -P '^G.ORDERS\t0\t' repaired.tsv)
UPDATE STATISTICS G.ORDERS INDEX;
!query phoenix.tsv SELECT * FROM SYSTEM.STATS
!sh ${INTEROP}/guide-posts/check posts replay.out phoenix.tsv

-- Posts that Phoenix collected after the copy are left alone.
!root last
!sh ${REKINDLE} stats last -o late.out --table G.SALTED --width 170 --quiet
UPDATE STATISTICS G.SALTED SET "phoenix.stats.guidepost.width"=450;
!query newer.tsv SELECT * FROM SYSTEM.STATS
!sh ${INTEROP}/support/exits 0 'not loaded' late.out/load.sh
!query kept.tsv SELECT * FROM SYSTEM.STATS
!sh cmp newer.tsv kept.tsv
