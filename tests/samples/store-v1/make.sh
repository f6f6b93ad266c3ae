#!/bin/bash
# Makes history.db, which has every kind of record in version 1 of the store, and saves what that version's own
# flakelab answers about it. Usage: make.sh PATH_TO_FLAKELAB_0.1.0. It needs pytest and sqlite3.
set -u
old=$1
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$here/project" "$work/shop"
cd "$work/shop" || exit 1
rm -rf .flakelab
git init -q -b main
git config user.name sample
git config user.email sample@example.com
git add -A
git commit -q -m sample

cat >../retried.xml <<'XML'
<testsuites>
  <testsuite name="web" hostname="firefox">
    <testcase classname="shop.CartTest" name="adds" time="0.25"><flakyFailure message="late">at CartTest.java:9</flakyFailure></testcase>
    <testcase classname="shop.CartTest" name="removes"><skipped message="not on this browser"/></testcase>
  </testsuite>
  <testsuite name="web" hostname="chromium">
    <testcase classname="shop.CartTest" name="adds"><failure message="empty cart">at CartTest.java:12</failure></testcase>
    <testcase classname="shop.CartTest" name="removes"/>
  </testsuite>
</testsuites>
XML
printf '1..2\nok 1 - same\nnot ok 2 - same\n' >../namesakes.tap
printf 'SF:shop.py\nDA:1,1\nDA:2,0\nend_of_record\n' >../lcov.info

{
  "$old" rerun test_coin --runs 12 --no-early-exit
  "$old" rerun test_pay --runs 2 --fresh --isolation copy
  "$old" diagnose test_total --budget 120
  "$old" verify test_total --budget 60
  "$old" provoke test_total --after test_shop.py::test_switch --runs 1
  "$old" import ../namesakes.tap --at 2026-01-31
  "$old" import "$here/../reports/bazel/flaky.jsonl" "$here/../reports/bazel/cached.jsonl" --commit 4f2a9c1 --branch main
  "$old" gate ../retried.xml ../namesakes.tap --project web --commit 5f2a9c1 --platform linux --coverage ../lcov.info
  STEADY=1 "$old" run
  "$old" baseline run
  STEADY=1 BUSY=1 "$old" run --retries 1
  "$old" quarantine add test_pay --reason "the gateway is sometimes busy"
  STEADY=1 BUSY=1 "$old" run
  STEADY=1 "$old" run --shard 9999/10000
} >/dev/null

rm -rf "$here/answers" "$here/project/.flakelab"
mkdir "$here/answers"
cp -r .flakelab "$here/project/"
"$old" history --sort name --format json >"$here/answers/history.json"
"$old" runs --format json >"$here/answers/runs.json"
"$old" quarantine list --format json >"$here/answers/quarantine.json"
"$old" export >"$here/answers/export.jsonl"
for run in $(sqlite3 .git/flakelab/history.db 'SELECT uuid FROM runs'); do
  "$old" runs "$run" --format json >"$here/answers/run-$run.json"
done
sqlite3 .git/flakelab/history.db 'PRAGMA wal_checkpoint(TRUNCATE)' >/dev/null
cp .git/flakelab/history.db "$here/history.db"
