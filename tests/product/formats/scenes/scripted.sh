# Every scene's agents, check and hooks. A turn is named PURPOSE-TASK. It waits while `holds` has a file of
# its name, and then runs the file of its name in `cues`, if any, before giving the usual answer.
here=${0%/*}
signals=${here%/*/.local/bin}/signals
pause() { n=0; while [ -e "$here/holds/$1" ] && [ $((n+=1)) -lt 600 ]; do sleep 0.2; done; }
say() { echo "$1"; exit; }

case $1 in
check)
  if grep -s bad note-*.txt; then exit 1; fi
  last=$(ls | sed -n 's/^note-\(.*\)\.txt$/\1/p' | tail -n 1)
  pause "check-${last:-nothing}"
  say "TOTAL 40 4 90%" ;;
hook)
  pause "$NODGATE_HOOK-$NODGATE_TASK"
  say "Heard $NODGATE_HOOK." ;;
claude)
  echo '{"type": "system", "subtype": "init", "session_id": "first-conversation"}'
  usage='"modelUsage": {"m": {"inputTokens": 900, "outputTokens": 100, "costUSD": 2}}'
  echo "$@" > "$signals/claude-arguments"
  answer=$(NODGATE_ROLE=builder NODGATE_TASK=paid "$0")
  say "{\"type\": \"result\", \"subtype\": \"success\", $usage, \"structured_output\": $answer}" ;;
esac

turn=${NODGATE_PURPOSE:-$NODGATE_ROLE}-$NODGATE_TASK
round=$NODGATE_ROUND
cat > "$signals/prompt-$turn"
echo "$turn" >> "$signals/calls"
pause "$turn"
pause "$turn-$round"
note="Round $round"
[ ! -e "$here/cues/$turn" ] || . "$here/cues/$turn"

case $NODGATE_PURPOSE in
strategist) say '{"vision_complete": true, "reason": "It is all there."}' ;;
reflector) say '{"lessons": ["Keep notes short."], "vision": "on_course"}' ;;
esac
case $NODGATE_ROLE in
planner) say "{\"spec\": \"A note.\", \"contract\": {\"deliverables\": [\"A note\"], \"acceptance_criteria\": [\"Criterion of $NODGATE_TASK\"]}}" ;;
evaluator) say '{"scores": {"completeness": 4, "quality": 4, "regression": 5, "design": 4}, "feedback": []}' ;;
reviewer) say '{"schema_version": "review-result.v1", "verdict": "APPROVE", "gaps": []}' ;;
advisor) say '{"decision": "PLAN", "summary": "Go slowly."}' ;;
observer) say '{"status": "running", "summary": "Seen.", "recommended_action": ""}' ;;
esac
[ -z "$note" ] || echo "$note" > "note-$NODGATE_TASK.txt"
for rule in dry-violation-none plans-cc-markers-untouched all-declared-symbols-called \
  dod-items-verified-with-evidence no-existing-test-regression; do
  rules="$rules${rules:+,}{\"rule\": \"$rule\", \"verified\": true, \"evidence\": \"Seen.\"}"
done
say "{\"status\": \"completed\", \"summary\": \"Built.\", \"report\": \"Found by $NODGATE_TASK.\", \"self_review\": [$rules]}"
