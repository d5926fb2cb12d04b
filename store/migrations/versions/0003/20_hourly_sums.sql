-- A payment's fee is counted as unknown at this entry.
CREATE FUNCTION paidonce.is_first_capture(e paidonce.entries) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT e.step = 1 AND e.movement = 'payment' AND e.subject = 'payment'
       AND starts_with(e.debit, 'provider:')
$$;

-- What an entry adds to a month's figures. A `flow` is a change of a provider's account or of
-- `held`, and has that account's name. The other kinds have the name of the entry's source.
CREATE FUNCTION paidonce.shares_of(e paidonce.entries)
RETURNS TABLE (hour timestamptz, kind text, name text, is_adjustment boolean, amount numeric)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT date_trunc('hour', coalesce(e.deferred_to, e.occurred_at) AT TIME ZONE 'UTC')
               AT TIME ZONE 'UTC',
           kind, name, e.deferred_to IS NOT NULL, amount
    FROM (
        SELECT 'flow', e.debit::text, -e.amount
        WHERE starts_with(e.debit, 'provider:') OR e.debit = 'held'
        UNION ALL
        SELECT 'flow', e.credit, e.amount
        WHERE starts_with(e.credit, 'provider:') OR e.credit = 'held'
        UNION ALL
        SELECT 'tax', e.source,
               CASE WHEN e.credit = (SELECT tax_account FROM paidonce.deployment)
                    THEN e.amount ELSE -e.amount END
        WHERE (SELECT tax_account FROM paidonce.deployment) IN (e.debit, e.credit)
          AND e.subject = 'payment' AND e.movement IN ('payment', 'refund', 'dispute')
        UNION ALL
        SELECT 'unknown_fees', e.source, 1
        WHERE paidonce.is_first_capture(e) AND NOT (
            SELECT fee_known FROM paidonce.payments p
            WHERE p.payment_id = e.payment_id AND p.scope = e.scope
        )
    ) shares(kind, name, amount)
$$;

-- The shares of all entries up to `deployment.summed_through`. Only a background job writes here.
CREATE TABLE paidonce.hourly_sums (
    hour          timestamptz NOT NULL,
    kind          paidonce.name NOT NULL,
    name          paidonce.name NOT NULL,
    currency      paidonce.name NOT NULL,
    movement      paidonce.name NOT NULL,
    is_adjustment boolean NOT NULL,
    amount        numeric(78, 0) NOT NULL,
    PRIMARY KEY (hour, kind, name, currency, movement, is_adjustment)
) WITH (fillfactor = 80);
INSERT INTO paidonce.hourly_sums
SELECT hour, kind, name, currency, movement, is_adjustment, sum(share.amount)
FROM paidonce.entries e, paidonce.shares_of(e) share
WHERE e.id <= (SELECT summed_through FROM paidonce.deployment) GROUP BY 1, 2, 3, 4, 5, 6;

-- An entry's shares change when it gets a better date, or its payment's fee becomes known. The
-- changes wait here for that job, so that payments still share no row.
CREATE TABLE paidonce.hourly_changes (
    LIKE paidonce.hourly_sums,
    entry_id bigint NOT NULL,
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY
);

CREATE FUNCTION paidonce.note_new_date() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO paidonce.hourly_changes
    SELECT hour, kind, name, OLD.currency, OLD.movement, is_adjustment, -amount, OLD.id
    FROM paidonce.shares_of(OLD)
    UNION ALL
    SELECT hour, kind, name, NEW.currency, NEW.movement, is_adjustment, amount, NEW.id
    FROM paidonce.shares_of(NEW);
    RETURN NULL;
END $$;
CREATE TRIGGER new_date AFTER UPDATE OF occurred_at, deferred_to ON paidonce.entries
    FOR EACH ROW EXECUTE FUNCTION paidonce.note_new_date();

CREATE FUNCTION paidonce.note_fee() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO paidonce.hourly_changes
    SELECT date_trunc('hour', coalesce(deferred_to, occurred_at), 'UTC'), 'unknown_fees', source,
           currency, movement, deferred_to IS NOT NULL,
           CASE WHEN NEW.fee_known THEN -1 ELSE 1 END, id
    FROM paidonce.entries e
    WHERE payment_id = NEW.payment_id AND scope = NEW.scope AND paidonce.is_first_capture(e);
    RETURN NULL;
END $$;
CREATE TRIGGER fee_learned AFTER UPDATE OF fee_known ON paidonce.payments
    FOR EACH ROW WHEN (OLD.fee_known <> NEW.fee_known) EXECUTE FUNCTION paidonce.note_fee();

-- The few payments whose money is in the account of another source than the first to report them.
-- Postgres expects few rows of `= 1`. Of a bare `<>` it expects all, and would read the ledger.
CREATE INDEX entries_renamed ON paidonce.entries (payment_id, scope)
    WHERE starts_with(debit, 'provider:') AND (debit <> 'provider:' || source)::int = 1
      AND subject = 'payment' AND movement = 'payment';
