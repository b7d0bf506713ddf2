-- A failed check is compared with the branch inside its own job. A task that was waiting for a job of that
-- comparison alone is checked again.
UPDATE tasks
SET task = json_set(json_remove(task, '$.errands[0]'), '$.phase', json('{"Checking": null}'))
WHERE task -> '$.errands[0].Baseline' IS NOT NULL;
