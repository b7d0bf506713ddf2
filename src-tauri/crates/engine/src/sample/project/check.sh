#!/bin/sh
# Every page needs a title, and every link must lead to a file that exists.
status=0
for page in *.html; do
  problems=""
  grep -q '<title>..*</title>' "$page" || problems="no title"
  for link in $(sed -n 's/.*href="\([^"]*\)".*/\1/p' "$page"); do
    [ -f "$link" ] || problems="$problems broken link to $link"
  done
  echo "$page: ${problems:-ok}"
  [ -z "$problems" ] || status=1
done

# A test is a line in tests/: the word check, its name, and a command that must succeed.
count=0
check() {
  name=$1 count=$((count + 1))
  shift
  if "$@" > /dev/null 2>&1; then echo "ok $count - $name"; else echo "not ok $count - $name" && status=1; fi
}
for tests in tests/*.sh; do
  [ ! -f "$tests" ] || . "./$tests"
done
exit $status
