-- A new ingress may have run beside a processor of release 0.1, which cannot open sealed records of
-- the second format, and parks them. They are read again now.
INSERT INTO paidonce.work (kind, task)
SELECT 'Replay', json_build_object(
    'task', 'Replay', 'source', source, 'account', account, 'event_id', event_id,
    'by', 'the upgrade', 'may_supersede', false
)
FROM paidonce.inbox WHERE status = 'parked' AND substr(sealed, 1, 4) = 'PO\000\002'::bytea
ORDER BY received_at;

-- Such a processor names no reader, so from here on it stops rather than park any more.
ALTER TABLE paidonce.inbox ALTER reader DROP DEFAULT;
