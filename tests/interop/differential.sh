#!/usr/bin/env bash
# Random schemas, indexes and writes on real Phoenix. Every method's output must give the index that Phoenix builds
# from scratch. SEEDS picks other seeds; a case that fails stays in its folder.
# stacks: 5.2 4.14
# core: 5.2
set -euo pipefail
seeds=${SEEDS:-2 3 5} tables=8 indexes=5
[[ ! $CORE ]] || seeds=${SEEDS:-1} tables=2 indexes=2

for seed in $seeds; do
  mkdir "seed-$seed"
  (
    cd "seed-$seed"
    python3 "$INTEROP/differential/scenario.py" "$STACK" "$seed" "$tables" "$indexes" >scenario.sql
    "$LAB" "$STACK" run scenario.sql .
    for listing in after/*.cells; do
      [[ $STACK == 4.* && $listing == *_I* ]] || continue
      awk -f "$INTEROP/differential/unhide.awk" "$listing" "$listing" >mended && mv mended "$listing"
    done
    read -r -a arguments <args
    "$REKINDLE" rebuild root -o replay --method replay --overlap 1ms "${arguments[@]}"
    "$REKINDLE" rebuild root -o reconcile --method reconcile "${arguments[@]}"
    "$REKINDLE" rebuild root -o full --method full "${arguments[@]}"
    "${LAB%/*}/judge" . replay . reconcile
    "${LAB%/*}/judge" --empty . full
    echo "seed $seed: $(grep -c '^!disable .* 0$' scenario.sql) indexes right by every method"
  )
  rm -r "seed-$seed"
done
