#!/usr/bin/env bash
# Has Phoenix's own classes evaluate random expressions, and compares rebuild/sql with that. No cluster is started.
# With SEED=1 COUNT=600, the STACK.tsv that this leaves is the one in tests/fixtures/expressions.tar.zst.
# stacks: 5.2 4.14
set -euo pipefail
python3 "$INTEROP/differential/questions.py" "${SEED:-2}" "${COUNT:-8000}" | "$LAB" "$STACK" java ExpressionOracle >"$STACK.tsv"
RECORDED_EXPRESSIONS=$PWD make -s -C "$INTEROP/../.." test TESTS="sql_recorded/phoenix_${STACK/./_}"
