-- Commands, each with JSON that it must give. This reads a scene's rows before today's program opens them.
SELECT 'report ' || id, json_object('summary', json_remove(summary, '$.state', '$.minutes_left', '$.ended_at'))
FROM runs

UNION ALL
SELECT 'status ' || run, json_object('tasks', json_group_array(json_patch('{}', json_object(
    'id', task -> '$.spec.plan.id',
    'title', task -> '$.spec.plan.title',
    'item', task -> '$.item',
    'messages', task -> '$.messages',
    'jobs', json((SELECT json_group_array(json(value)) FROM json_each(task, '$.jobs') WHERE value ->> 'ended' IS NOT NULL))
))))
FROM (SELECT * FROM tasks ORDER BY run, position) GROUP BY run

UNION ALL
SELECT 'show ' || items.id, json_object('item', json(item), 'body', CASE stored.key
    WHEN 'Consent' THEN json_object('sheet', json_remove(stored.value -> 'sheet', '$.questions'))
    WHEN 'Proposal' THEN json_object('proposal', json_remove(stored.value, '$.dependants', '$.usage'))
    WHEN 'Problem' THEN json_object('failure', json(stored.value))
    WHEN 'Referral' THEN json_object('referral', json(stored.value))
    WHEN 'Fix' THEN json_object('fix', json(stored.value))
    WHEN 'Question' THEN json_object('text', stored.value)
    WHEN 'Notice' THEN json_object('text', stored.value)
    ELSE json_object()
END)
FROM items, json_each(body) AS stored

UNION ALL
SELECT 'receipts ' || run, json_object('receipts', json_group_array(json(receipt)))
FROM (SELECT * FROM receipts WHERE receipt IS NOT NULL ORDER BY number) WHERE run LIKE 'r%' GROUP BY run

UNION ALL
SELECT 'usage --calls 1000', json_object('calls', json_array(json_object(
    'job', job, 'at', at, 'subject', subject, 'role', json(role), 'worker', worker, 'duration_ms', millis
)))
FROM receipts WHERE number = (SELECT max(number) FROM receipts WHERE at IS NOT NULL)

UNION ALL
SELECT 'async-task status ' || id, json_object('spec', workload -> 'spec', 'started_at', workload -> 'started_at')
FROM workloads

UNION ALL
SELECT 'async-task events ' || workload, json_object('events', json_group_array(json(event)))
FROM (SELECT * FROM workload_events ORDER BY number) GROUP BY workload
