-- New readings and states are compressed, so all that SQL needs of a state now has a column.
-- Those that are stored already stay plain JSON.
ALTER TABLE paidonce.inbox ALTER reading TYPE bytea USING convert_to(reading, 'UTF8');

-- The amounts are in the payment's `currency`, and null where they would be zero.
ALTER TABLE paidonce.payments
    ADD version    integer NOT NULL DEFAULT 0,
    ADD earlier    boolean NOT NULL DEFAULT false,  -- it was captured before the cut-over
    ADD is_history boolean NOT NULL DEFAULT false,  -- imported, and unchanged since the cut-over
    ADD fee_known  boolean NOT NULL DEFAULT false,  -- a dispute's fee does not count
    ADD refunded   numeric(78, 0),
    ADD held       numeric(78, 0),
    ADD tax        numeric(78, 0),
    ADD merchant   text;  -- another account than the source's own; empty if it is not named

-- A column's type cannot change while a view reads it. Dropping the view would lose its grants.
CREATE OR REPLACE VIEW paidonce.payments_view AS
SELECT source::text, payment_id::text, status, currency, 0::numeric AS captured,
       0::numeric AS refunded, 0::numeric AS held, order_id::text, customer::text, 0 AS version,
       created_at, updated_at, 0::numeric AS tax, false AS earlier, ''::text AS merchant
FROM paidonce.payments;

-- Postgres cannot read a NUL character from JSON.
CREATE FUNCTION pg_temp.readable(state text) RETURNS json LANGUAGE sql AS $$
    SELECT replace(replace(state, '\\', '\u005c'), '\u0000', '?')::json
$$;
CREATE FUNCTION pg_temp.booked_to(account text, state text, own_currency text) RETURNS numeric
LANGUAGE sql AS $$
    SELECT nullif(sum((accounts ->> account)::numeric), 0)
    FROM json_to_recordset(pg_temp.readable(state) -> 'booked')
        b(movement text, currency text, accounts json)
    WHERE currency = own_currency AND movement <> 'kept_tax'
$$;
CREATE FUNCTION pg_temp.tax(state text, currency text) RETURNS numeric LANGUAGE sql AS $$
    SELECT pg_temp.booked_to(tax_account, state, currency) FROM paidonce.deployment
    WHERE strpos(state, to_json(tax_account) || ':') > 0
$$;
CREATE FUNCTION pg_temp.merchant(state text) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(min(id COLLATE "C"), '')
    FROM json_to_recordset(pg_temp.readable(state) -> 'facts') f(fact text, id text, own boolean)
    WHERE fact = 'Merchant' AND own IS NOT TRUE HAVING count(*) > 0
$$;
-- One statement, so that the table is rewritten once. JSON escapes the quotes in a text, so no
-- text can match the patterns that spare most states from being parsed.
ALTER TABLE paidonce.payments
    ALTER version TYPE integer USING coalesce((pg_temp.readable(state) ->> 'version')::integer, 0),
    ALTER earlier TYPE boolean USING state LIKE '%"earlier":true%',
    ALTER is_history TYPE boolean
        USING state LIKE '%"imported":true%' AND state LIKE '%"quiet":true%',
    ALTER fee_known TYPE boolean USING cardinality(string_to_array(state, '"fact":"Fee"'))
                                     > cardinality(string_to_array(state, '"of_dispute":true')),
    ALTER refunded TYPE numeric(78, 0) USING CASE WHEN state LIKE '%"refunded":%'
        THEN (pg_temp.readable(state) ->> 'refunded')::numeric END,
    ALTER held TYPE numeric(78, 0) USING CASE WHEN holds
        THEN nullif(greatest(pg_temp.booked_to('held', state, currency), 0), 0) END,
    ALTER tax TYPE numeric(78, 0) USING pg_temp.tax(state, currency),
    ALTER merchant TYPE text
        USING CASE WHEN state LIKE '%"fact":"Merchant"%' THEN pg_temp.merchant(state) END,
    ALTER state TYPE bytea USING convert_to(state, 'UTF8');
DROP FUNCTION pg_temp.merchant, pg_temp.tax, pg_temp.booked_to, pg_temp.readable;

CREATE OR REPLACE VIEW paidonce.payments_view AS
SELECT source::text, payment_id::text, status, currency,
       coalesce(amount::numeric, 0) AS captured,
       paidonce.major_units(coalesce(refunded, 0)) AS refunded,
       paidonce.major_units(coalesce(held, 0)) AS held,
       order_id::text, customer::text, version, created_at, updated_at,
       paidonce.major_units(coalesce(tax, 0)) AS tax,
       earlier, nullif(merchant, '') AS merchant
FROM paidonce.payments;
