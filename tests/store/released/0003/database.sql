SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA paidonce;
CREATE DOMAIN paidonce.name AS text COLLATE pg_catalog."C";
CREATE FUNCTION paidonce.announce_writing() RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(7368498, 0);
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        PERFORM FROM paidonce.closings FOR SHARE;
    END IF;
    RETURN (SELECT max(ends_at) FROM paidonce.closed_months);
END $$;
CREATE FUNCTION paidonce.close_in_order() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(7368498, 0);
    UPDATE paidonce.closings SET count = count + 1;
    IF NEW.ends_at > now() OR NEW.starts_at <> (SELECT max(ends_at) FROM paidonce.closed_months) THEN
        RAISE check_violation USING MESSAGE = 'months are closed in order, once they have ended';
    END IF;
    RETURN NEW;
END $$;
CREATE FUNCTION paidonce.incarnation() RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT concat_ws(
        ' ', extract(epoch FROM pg_postmaster_start_time()), oid, to_regclass('paidonce.relay')::oid
    ) FROM pg_database WHERE datname = current_database()
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE paidonce.entries (
    id bigint NOT NULL,
    payment_id paidonce.name NOT NULL,
    scope paidonce.name NOT NULL,
    movement paidonce.name NOT NULL,
    currency paidonce.name NOT NULL,
    step integer NOT NULL,
    source paidonce.name NOT NULL,
    debit paidonce.name NOT NULL,
    credit paidonce.name NOT NULL,
    amount numeric(78,0) NOT NULL,
    order_id text,
    cause text NOT NULL,
    occurred_at timestamp with time zone NOT NULL,
    booked_at timestamp with time zone DEFAULT now() NOT NULL,
    subject paidonce.name NOT NULL,
    deferred_to timestamp with time zone,
    CONSTRAINT entries_amount_check CHECK (((amount > (0)::numeric) AND (amount <> 'NaN'::numeric))),
    CONSTRAINT entries_check CHECK (((debit)::text <> (credit)::text)),
    CONSTRAINT entries_check1 CHECK ((deferred_to > occurred_at))
);
CREATE FUNCTION paidonce.is_first_capture(e paidonce.entries) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $$
    SELECT e.step = 1 AND e.movement = 'payment' AND e.subject = 'payment'
       AND starts_with(e.debit, 'provider:')
$$;
CREATE FUNCTION paidonce.keep_the_record() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE check_violation USING MESSAGE = 'the record of who did what is append-only';
END $$;
CREATE FUNCTION paidonce.major_units(amount numeric) RETURNS numeric
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $$SELECT pg_catalog.trim_scale(amount * 1e-18)$$;
CREATE FUNCTION paidonce.note_fee() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO paidonce.hourly_changes
    SELECT date_trunc('hour', coalesce(deferred_to, occurred_at), 'UTC'), 'unknown_fees', source,
           currency, movement, deferred_to IS NOT NULL,
           CASE WHEN NEW.fee_known THEN -1 ELSE 1 END, id
    FROM paidonce.entries e
    WHERE payment_id = NEW.payment_id AND scope = NEW.scope AND paidonce.is_first_capture(e);
    RETURN NULL;
END $$;
CREATE FUNCTION paidonce.note_new_date() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO paidonce.hourly_changes
    SELECT hour, kind, name, OLD.currency, OLD.movement, is_adjustment, -amount, OLD.id
    FROM paidonce.shares_of(OLD)
    UNION ALL
    SELECT hour, kind, name, NEW.currency, NEW.movement, is_adjustment, amount, NEW.id
    FROM paidonce.shares_of(NEW);
    RETURN NULL;
END $$;
CREATE FUNCTION paidonce.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION 'the ledger is append-only; a correction is a new entry';
END $$;
CREATE FUNCTION paidonce.refuse_closed_entries() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    closed_until timestamptz := paidonce.announce_writing();
BEGIN
    IF EXISTS (SELECT FROM changed WHERE coalesce(deferred_to, occurred_at) < closed_until) THEN
        RAISE check_violation USING MESSAGE = 'a closed month never changes';
    END IF;
    RETURN NULL;
END $$;
CREATE FUNCTION paidonce.refuse_reopening() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE check_violation USING MESSAGE = 'a closed month never changes';
END $$;
CREATE FUNCTION paidonce.refuse_write() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION '% is read-only; use the API', TG_TABLE_NAME;
END $$;
CREATE FUNCTION paidonce.shares_of(e paidonce.entries) RETURNS TABLE(hour timestamp with time zone, kind text, name text, is_adjustment boolean, amount numeric)
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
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
CREATE TABLE paidonce.actions (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    by text NOT NULL,
    via text NOT NULL,
    note text,
    action text NOT NULL,
    outcome text NOT NULL,
    source text,
    subject paidonce.name NOT NULL,
    reason text,
    detail text
);
ALTER TABLE paidonce.actions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME paidonce.actions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE paidonce.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE paidonce.alerts (
    id paidonce.name NOT NULL,
    number bigint NOT NULL,
    kind text NOT NULL,
    message text NOT NULL,
    source text,
    payment_id paidonce.name,
    event_id text,
    raised_at timestamp with time zone DEFAULT now() NOT NULL,
    resolved_at timestamp with time zone,
    resolved_by text,
    resolution text,
    told smallint DEFAULT 0 NOT NULL,
    in_shadow_run boolean DEFAULT false NOT NULL
);
ALTER TABLE paidonce.alerts ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME paidonce.alerts_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE paidonce.arrivals (
    source text NOT NULL,
    minute timestamp with time zone NOT NULL,
    count bigint NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE paidonce.balance_items (
    id paidonce.name NOT NULL,
    scope paidonce.name NOT NULL,
    source paidonce.name NOT NULL,
    state text NOT NULL,
    movement text,
    amount numeric(78,0),
    currency text,
    moved_at timestamp with time zone,
    itemised boolean NOT NULL,
    listed boolean DEFAULT false NOT NULL
);
CREATE TABLE paidonce.callback_attempts (
    endpoint text NOT NULL COLLATE pg_catalog."C",
    id bigint NOT NULL,
    key text NOT NULL,
    event_id text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    source text,
    payment_id text COLLATE pg_catalog."C",
    at timestamp with time zone NOT NULL,
    milliseconds integer NOT NULL,
    status integer,
    error text
);
ALTER TABLE paidonce.callback_attempts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME paidonce.callback_attempts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE paidonce.callback_calls (
    id bigint NOT NULL,
    endpoint text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    event_id text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    source text,
    payment_id text COLLATE pg_catalog."C",
    body bytea NOT NULL,
    queued_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone,
    failures integer DEFAULT 0 NOT NULL,
    first_failed_at timestamp with time zone,
    last_error text,
    stopped boolean DEFAULT false NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02');
ALTER TABLE paidonce.callback_calls ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME paidonce.callback_calls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE paidonce.callback_endpoints (
    name text NOT NULL,
    after_batch bigint NOT NULL,
    url text,
    types text[],
    paused boolean DEFAULT false NOT NULL,
    restarts integer DEFAULT 0 NOT NULL,
    owner text,
    leased_until timestamp with time zone DEFAULT now() NOT NULL,
    waiting bigint DEFAULT 0 NOT NULL,
    stopped bigint DEFAULT 0 NOT NULL,
    delivered bigint DEFAULT 0 NOT NULL,
    failures bigint DEFAULT 0 NOT NULL,
    failing_since timestamp with time zone,
    last_error text,
    alert_id text
)
WITH (fillfactor='20');
CREATE TABLE paidonce.callback_positions (
    endpoint text NOT NULL,
    topic text NOT NULL,
    partition integer NOT NULL,
    topic_id text NOT NULL,
    next_offset bigint NOT NULL,
    batch bigint NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE paidonce.callback_resends (
    id bigint NOT NULL,
    endpoint text NOT NULL,
    since timestamp with time zone NOT NULL,
    until timestamp with time zone NOT NULL,
    stretches text
);
ALTER TABLE paidonce.callback_resends ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME paidonce.callback_resends_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE paidonce.claims (
    key paidonce.name NOT NULL,
    "position" integer NOT NULL,
    payment_id paidonce.name NOT NULL,
    scope paidonce.name NOT NULL,
    owns paidonce.name,
    state text NOT NULL,
    kind paidonce.name NOT NULL,
    output bigint,
    recipient paidonce.name
);
CREATE TABLE paidonce.closed_months (
    month date NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    time_zone text NOT NULL,
    closed_by text NOT NULL,
    closed_at timestamp with time zone DEFAULT now() NOT NULL,
    unfinished text[] NOT NULL,
    figures text,
    checksum text,
    CONSTRAINT closed_months_check CHECK ((ends_at > starts_at))
);
CREATE TABLE paidonce.closings (
    count integer NOT NULL
);
CREATE TABLE paidonce.cutovers (
    source paidonce.name NOT NULL,
    live_from timestamp with time zone NOT NULL
);
CREATE TABLE paidonce.orders (
    id paidonce.name NOT NULL,
    amount numeric(78,0),
    currency text NOT NULL,
    account text NOT NULL,
    source text,
    provider_ref paidonce.name,
    status text DEFAULT 'open'::text NOT NULL,
    version integer DEFAULT 0 NOT NULL,
    announced boolean DEFAULT false NOT NULL,
    payer text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    merchant text,
    parts text,
    paid_earlier text,
    queued integer DEFAULT 0 NOT NULL,
    metadata text,
    registered_by text,
    registered_via text,
    CONSTRAINT orders_amount_check CHECK (((amount > (0)::numeric) AND (amount <> 'NaN'::numeric)))
)
WITH (fillfactor='45');
CREATE TABLE paidonce.postings (
    id paidonce.name NOT NULL,
    debit paidonce.name NOT NULL,
    credit paidonce.name NOT NULL,
    amount numeric(78,0) NOT NULL,
    currency paidonce.name NOT NULL,
    reason text,
    allow_overdraft boolean NOT NULL,
    overdraft numeric(78,0) NOT NULL,
    made_at timestamp with time zone NOT NULL,
    made_by text,
    made_via text
);
CREATE VIEW paidonce.decisions_view AS
 SELECT (lpad((actions.id)::text, 12, '0'::text) COLLATE "C") AS id,
    actions.at,
    actions.by,
    actions.via,
    actions.note,
    actions.action,
    actions.outcome,
    actions.source,
    (actions.subject)::text AS subject,
    actions.reason,
    actions.detail,
    false AS routine
   FROM paidonce.actions
UNION ALL
 SELECT ('order:'::text || (orders.id)::text) AS id,
    orders.created_at AS at,
    COALESCE(orders.registered_by, 'unknown'::text) AS by,
    COALESCE(orders.registered_via, 'unknown'::text) AS via,
    NULL::text AS note,
    'order.register'::text AS action,
    'done'::text AS outcome,
    NULL::text AS source,
    (orders.id)::text AS subject,
    NULL::text AS reason,
    NULL::text AS detail,
    true AS routine
   FROM paidonce.orders
UNION ALL
 SELECT ('posting:'::text || (postings.id)::text) AS id,
    postings.made_at AS at,
    COALESCE(postings.made_by, 'unknown'::text) AS by,
    COALESCE(postings.made_via, 'unknown'::text) AS via,
    NULL::text AS note,
    'posting.make'::text AS action,
    'done'::text AS outcome,
    NULL::text AS source,
    (postings.id)::text AS subject,
    postings.reason,
    ((((((((paidonce.major_units(postings.amount))::text || ' '::text) || (postings.currency)::text) || ' from '::text) || (postings.debit)::text) || ' to '::text) || (postings.credit)::text) COLLATE "default") AS detail,
    true AS routine
   FROM paidonce.postings;
CREATE TABLE paidonce.deliveries (
    minute timestamp with time zone NOT NULL,
    source text NOT NULL,
    outcome text NOT NULL,
    lane integer NOT NULL,
    count bigint NOT NULL,
    last_at timestamp with time zone NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE paidonce.deployment (
    only_row boolean DEFAULT true NOT NULL,
    mode text NOT NULL,
    summed_through bigint DEFAULT 0 NOT NULL,
    earlier_account text DEFAULT 'earlier'::text NOT NULL,
    tax_account text DEFAULT 'tax'::text NOT NULL,
    conversion_account text DEFAULT 'conversion'::text NOT NULL,
    suspense_account text DEFAULT 'suspense'::text NOT NULL,
    bank_prefix text DEFAULT 'bank:'::text NOT NULL,
    reserve_prefix text DEFAULT 'reserve:'::text NOT NULL,
    CONSTRAINT deployment_mode_check CHECK ((mode = ANY (ARRAY['live'::text, 'test'::text]))),
    CONSTRAINT deployment_only_row_check CHECK (only_row)
);
ALTER TABLE paidonce.entries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME paidonce.entries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW paidonce.entries_view AS
 SELECT entries.id,
    (entries.debit)::text AS debit,
    (entries.credit)::text AS credit,
    paidonce.major_units(entries.amount) AS amount,
    (entries.currency)::text AS currency,
    (entries.movement)::text AS movement,
    (entries.source)::text AS source,
    (entries.payment_id)::text AS payment_id,
    entries.order_id,
    entries.cause,
    entries.occurred_at,
    entries.booked_at,
    COALESCE(entries.deferred_to, entries.occurred_at) AS counted_at
   FROM paidonce.entries;
CREATE TABLE paidonce.episodes (
    kind text NOT NULL,
    source text NOT NULL,
    alert_id text NOT NULL
);
CREATE TABLE paidonce.expiry (
    only_row boolean DEFAULT true NOT NULL,
    through timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    CONSTRAINT expiry_only_row_check CHECK (only_row)
);
CREATE TABLE paidonce.handbacks (
    source paidonce.name NOT NULL,
    live_until timestamp with time zone NOT NULL
);
CREATE TABLE paidonce.hourly_changes (
    hour timestamp with time zone NOT NULL,
    kind paidonce.name NOT NULL,
    name paidonce.name NOT NULL,
    currency paidonce.name NOT NULL,
    movement paidonce.name NOT NULL,
    is_adjustment boolean NOT NULL,
    amount numeric(78,0) NOT NULL,
    entry_id bigint NOT NULL,
    id bigint NOT NULL
);
ALTER TABLE paidonce.hourly_changes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME paidonce.hourly_changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE paidonce.hourly_sums (
    hour timestamp with time zone NOT NULL,
    kind paidonce.name NOT NULL,
    name paidonce.name NOT NULL,
    currency paidonce.name NOT NULL,
    movement paidonce.name NOT NULL,
    is_adjustment boolean NOT NULL,
    amount numeric(78,0) NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE paidonce.imports (
    source paidonce.name NOT NULL,
    owner text NOT NULL,
    moved_at timestamp with time zone NOT NULL,
    state text NOT NULL
);
CREATE TABLE paidonce.inbox (
    event_id paidonce.name NOT NULL,
    source paidonce.name NOT NULL,
    account paidonce.name NOT NULL,
    event_type text NOT NULL,
    scope paidonce.name NOT NULL,
    payment_id paidonce.name,
    status text NOT NULL,
    origin text NOT NULL,
    deliveries integer NOT NULL,
    attempts integer NOT NULL,
    last_error text,
    received_at timestamp with time zone NOT NULL,
    published text NOT NULL,
    reading bytea,
    sealed bytea,
    reader smallint NOT NULL
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY paidonce.inbox ALTER COLUMN sealed SET STORAGE EXTERNAL;
CREATE TABLE paidonce.invoices (
    id paidonce.name NOT NULL,
    scope paidonce.name NOT NULL,
    source paidonce.name NOT NULL,
    unexplained boolean NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    state text NOT NULL
);
CREATE TABLE paidonce.old_customers (
    id text NOT NULL,
    scope text NOT NULL,
    source text NOT NULL
);
CREATE VIEW paidonce.orders_view AS
 SELECT (orders.id)::text AS order_id,
    orders.status,
    paidonce.major_units(orders.amount) AS amount,
    orders.currency,
    orders.account,
    orders.source,
    (orders.provider_ref)::text AS provider_ref,
    ((orders.payer)::jsonb ->> 2) AS paid_by_source,
    ((orders.payer)::jsonb ->> 1) AS paid_by_payment_id,
    orders.version,
    orders.created_at,
    orders.merchant,
    (COALESCE(orders.metadata, '{}'::text))::jsonb AS metadata
   FROM paidonce.orders;
CREATE TABLE paidonce.outbox (
    id bigint NOT NULL,
    batch bigint,
    count integer NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    events bytea NOT NULL,
    sifted boolean DEFAULT false NOT NULL
);
ALTER TABLE ONLY paidonce.outbox ALTER COLUMN events SET STORAGE EXTERNAL;
ALTER TABLE paidonce.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME paidonce.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE paidonce.overdrafts (
    account paidonce.name NOT NULL,
    currency paidonce.name NOT NULL,
    allowed numeric(78,0) NOT NULL,
    alert_id text
);
CREATE TABLE paidonce.payments (
    payment_id paidonce.name NOT NULL,
    scope paidonce.name NOT NULL,
    source paidonce.name NOT NULL,
    status text NOT NULL,
    order_id paidonce.name,
    customer paidonce.name,
    holds boolean NOT NULL,
    watching text[],
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    state bytea NOT NULL,
    owed_back boolean DEFAULT false NOT NULL,
    waits text,
    place bigint,
    other_ids text[] COLLATE pg_catalog."C",
    amount paidonce.name,
    currency text,
    moved_at timestamp with time zone,
    version integer DEFAULT 0 NOT NULL,
    earlier boolean DEFAULT false NOT NULL,
    is_history boolean DEFAULT false NOT NULL,
    fee_known boolean DEFAULT false NOT NULL,
    refunded numeric(78,0),
    held numeric(78,0),
    tax numeric(78,0),
    merchant text
)
WITH (fillfactor='90');
CREATE VIEW paidonce.payments_view AS
 SELECT (payments.source)::text AS source,
    (payments.payment_id)::text AS payment_id,
    payments.status,
    payments.currency,
    COALESCE((payments.amount)::numeric, (0)::numeric) AS captured,
    paidonce.major_units(COALESCE(payments.refunded, (0)::numeric)) AS refunded,
    paidonce.major_units(COALESCE(payments.held, (0)::numeric)) AS held,
    (payments.order_id)::text AS order_id,
    (payments.customer)::text AS customer,
    payments.version,
    payments.created_at,
    payments.updated_at,
    paidonce.major_units(COALESCE(payments.tax, (0)::numeric)) AS tax,
    payments.earlier,
    NULLIF(payments.merchant, ''::text) AS merchant
   FROM paidonce.payments;
CREATE TABLE paidonce.payout_lines (
    payout_id paidonce.name NOT NULL,
    scope paidonce.name NOT NULL,
    id paidonce.name NOT NULL,
    kind text NOT NULL,
    payment_id text,
    gross numeric(78,0) NOT NULL,
    fee numeric(78,0) NOT NULL,
    currency text NOT NULL,
    moved_at timestamp with time zone NOT NULL
);
CREATE TABLE paidonce.positions (
    partition integer NOT NULL,
    topic_id text NOT NULL,
    next_offset bigint NOT NULL,
    last_hash bytea,
    moved_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE paidonce.published_postings (
    id paidonce.name NOT NULL,
    debit text,
    credit text,
    amount numeric(78,0) NOT NULL,
    currency text NOT NULL,
    overdrew boolean NOT NULL,
    made_at timestamp with time zone NOT NULL
);
CREATE TABLE paidonce.reconciliation_checks (
    id paidonce.name NOT NULL,
    source paidonce.name NOT NULL,
    kind text NOT NULL,
    asked_at timestamp with time zone NOT NULL
);
CREATE TABLE paidonce.reconciliation_cursors (
    source paidonce.name NOT NULL,
    first_seen_at timestamp with time zone NOT NULL,
    events_until timestamp with time zone NOT NULL,
    books_until timestamp with time zone NOT NULL,
    balance_until timestamp with time zone
);
CREATE TABLE paidonce.reconciliation_runs (
    id bigint NOT NULL,
    source paidonce.name NOT NULL,
    kind text NOT NULL,
    dry_run boolean NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    alive_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    outcome text DEFAULT 'running'::text NOT NULL,
    coverage text NOT NULL,
    findings text
);
ALTER TABLE paidonce.reconciliation_runs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME paidonce.reconciliation_runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE paidonce.recovery (
    topic text NOT NULL,
    partition integer NOT NULL,
    next_offset bigint NOT NULL
);
CREATE TABLE paidonce.relay (
    only_row boolean DEFAULT true NOT NULL,
    sent bigint DEFAULT 0 NOT NULL,
    is_open boolean DEFAULT false NOT NULL,
    owner text,
    leased_until timestamp with time zone DEFAULT now() NOT NULL,
    checked text,
    CONSTRAINT relay_only_row_check CHECK (only_row)
);
CREATE TABLE paidonce.schedules (
    name text NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    owner text,
    leased_until timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE paidonce.sessions (
    hash bytea NOT NULL,
    name text NOT NULL,
    via text NOT NULL,
    note text,
    proof text NOT NULL,
    groups text[] NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE paidonce.subscriptions (
    id paidonce.name NOT NULL,
    scope paidonce.name NOT NULL,
    source paidonce.name NOT NULL,
    customer paidonce.name NOT NULL,
    state text NOT NULL,
    user_id paidonce.name,
    event_due_at timestamp with time zone
);
CREATE VIEW paidonce.subscriptions_view AS
 SELECT (t.source)::text AS source,
    (t.id)::text AS subscription_id,
    s.status,
    ((s.status = ANY (ARRAY['trialing'::text, 'active'::text, 'past_due'::text])) AND (s.merchant IS NULL)) AS entitled,
    (t.customer)::text AS customer,
    COALESCE(s.plans, '{}'::text[]) AS plans,
    ('1970-01-01 00:00:00+00'::timestamp with time zone + ((s.period_end || ' microseconds'::text))::interval) AS period_end,
    COALESCE((((t.state)::jsonb ->> 'version'::text))::integer, 0) AS version,
    (t.user_id)::text AS user_id,
    COALESCE(s.items, ( SELECT jsonb_agg(jsonb_build_object('price', price.price, 'quantity', NULL::unknown)) AS jsonb_agg
           FROM unnest(s.plans) price(price)), '[]'::jsonb) AS items,
    ('1970-01-01 00:00:00+00'::timestamp with time zone + ((s.cancel_at || ' microseconds'::text))::interval) AS cancel_at,
    COALESCE(s.collection_paused, false) AS collection_paused
   FROM paidonce.subscriptions t,
    LATERAL jsonb_to_record(((t.state)::jsonb -> 'shown'::text)) s(status text, plans text[], period_end bigint, merchant text, items jsonb, cancel_at bigint, collection_paused boolean);
CREATE TABLE paidonce.sums (
    account paidonce.name NOT NULL,
    currency paidonce.name NOT NULL,
    movement paidonce.name NOT NULL,
    amount numeric(78,0) NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE paidonce.tallied (
    only_row boolean DEFAULT true NOT NULL,
    topic_id text DEFAULT ''::text NOT NULL,
    next_offsets bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    CONSTRAINT tallied_only_row_check CHECK (only_row)
);
CREATE TABLE paidonce.tokens (
    id text NOT NULL,
    name paidonce.name NOT NULL,
    hash bytea NOT NULL,
    scopes text[] NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    created_by text NOT NULL,
    revoked_at timestamp with time zone
);
CREATE TABLE paidonce.told (
    stream paidonce.name NOT NULL,
    state text NOT NULL
);
CREATE TABLE paidonce.totals (
    counter text NOT NULL,
    source text NOT NULL,
    label text NOT NULL,
    value bigint NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE paidonce.user_links (
    id paidonce.name NOT NULL,
    scope paidonce.name NOT NULL,
    state text NOT NULL
);
CREATE VIEW paidonce.users_view AS
 SELECT subscriptions_view.user_id,
    bool_or(subscriptions_view.entitled) AS entitled,
    COALESCE(array_agg(DISTINCT (plan.plan COLLATE "C")) FILTER (WHERE (subscriptions_view.entitled AND (plan.plan IS NOT NULL))), '{}'::text[]) AS plans
   FROM (paidonce.subscriptions_view
     LEFT JOIN LATERAL unnest(subscriptions_view.plans) plan(plan) ON (true))
  WHERE (subscriptions_view.user_id IS NOT NULL)
  GROUP BY subscriptions_view.user_id;
CREATE TABLE paidonce.work (
    id bigint NOT NULL,
    kind text NOT NULL,
    payment_id paidonce.name,
    task text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    leased_until timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    last_error text,
    done_at timestamp with time zone,
    published text,
    turn integer DEFAULT 1 NOT NULL,
    timeouts integer DEFAULT 0 NOT NULL
);
ALTER TABLE paidonce.work ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME paidonce.work_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO paidonce.actions OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-01 08:48:49.867829+00', 'root', 'command', NULL, 'order.cancel', 'done', NULL, 'cancelled', NULL, NULL);
INSERT INTO paidonce.alembic_version VALUES ('0003');
INSERT INTO paidonce.alerts OVERRIDING SYSTEM VALUE VALUES ('8ac2281b214eeda304810e75af338b64', 1, 'event_conflict', 'Event paid came again with other facts, and changed nothing. Ask the provider which is true. If this version is, replay paid#conflict-dfa586fd5c45; otherwise resolve this alert.', 'gateway', 'sale', 'paid#conflict-dfa586fd5c45', '2027-01-01 08:48:49.877052+00', NULL, NULL, NULL, 0, false);
INSERT INTO paidonce.alerts OVERRIDING SYSTEM VALUE VALUES ('f958f0b91917636f258541894a973859', 2, 'amount_mismatch', '25.00 USD is held. Order short is for 30.00 USD: 5.00 USD short. Correct the order, refund the buyer, or release the money.', 'gateway', 'short', NULL, '2027-01-01 08:48:49.877052+00', NULL, NULL, NULL, 0, false);
INSERT INTO paidonce.alerts OVERRIDING SYSTEM VALUE VALUES ('328ff88e1f6e2c1a95fc0c0dfa0c7b70', 3, 'double_credit', 'Payment gateway:d2 claims transfer abababababababababababababababababababababababababababababababab:1 on bitcoin for 0.5 BTC, which payment gateway:d1 owns. It is the same money, so nothing was booked for it. If it was really meant for this payment, reassign it; otherwise resolve this alert.', 'gateway', 'd2', NULL, '2027-01-01 08:48:49.877052+00', NULL, NULL, NULL, 0, false);
INSERT INTO paidonce.alerts OVERRIDING SYSTEM VALUE VALUES ('fcffc4060d17288a6ac5317a2cdf766d', 4, 'unreadable_event', 'Event parked is parked, and nothing is booked for it: `amount` is a JSON number, which could be either unit; send a string: "19.99". Put the cause right, then replay it.', 'gateway', 'sale', 'parked', '2027-01-01 08:48:49.877052+00', NULL, NULL, NULL, 0, false);
INSERT INTO paidonce.claims VALUES ('abababababababababababababababababababababababababababababababab
bip122:000000000019d6689c085ae165831e93', 0, 'd1', 'generic:gateway', 'abababababababababababababababababababababababababababababababab
bip122:000000000019d6689c085ae165831e93
1', '{"key":"abababababababababababababababababababababababababababababababab\nbip122:000000000019d6689c085ae165831e93","position":0,"id":"2700e1e7f686a5d922312718350fa9b5 BTC","scope":"generic:gateway","payment_id":"d1","source":"gateway","currency":"BTC","transfer":{"chain":"bip122:000000000019d6689c085ae165831e93","hash":"abababababababababababababababababababababababababababababababab","index":1},"standing":"owner"}', 'owner gateway BTC o ', 1, NULL);
INSERT INTO paidonce.claims VALUES ('abababababababababababababababababababababababababababababababab
bip122:000000000019d6689c085ae165831e93', 1, 'd2', 'generic:gateway', NULL, '{"key":"abababababababababababababababababababababababababababababababab\nbip122:000000000019d6689c085ae165831e93","position":1,"id":"2700e1e7f686a5d922312718350fa9b5 BTC","scope":"generic:gateway","payment_id":"d2","source":"gateway","currency":"BTC","transfer":{"chain":"bip122:000000000019d6689c085ae165831e93","hash":"abababababababababababababababababababababababababababababababab","index":1},"standing":"duplicate"}', 'duplicate gateway BTC o ', 1, NULL);
INSERT INTO paidonce.claims VALUES ('bank-1
generic:gateway', 0, 'sale', 'generic:gateway', 'bank-1
generic:gateway', '{"key":"bank-1\ngeneric:gateway","position":0,"id":"reference bank-1","scope":"generic:gateway","payment_id":"sale","source":"gateway","currency":"USD","transfer":null,"standing":"owner"}', 'owner gateway USD  ', NULL, NULL);
INSERT INTO paidonce.closings VALUES (0);
INSERT INTO paidonce.deliveries VALUES ('2027-01-01 08:48:00+00', 'gateway', 'conflict', 0, 1, '2027-01-01 08:48:49.573447+00');
INSERT INTO paidonce.deliveries VALUES ('2027-01-01 08:48:00+00', 'gateway', 'new', 0, 7, '2027-01-01 08:48:49.573447+00');
INSERT INTO paidonce.deliveries VALUES ('2027-01-01 08:48:00+00', 'gateway', 'parked', 0, 1, '2027-01-01 08:48:49.573447+00');
INSERT INTO paidonce.deliveries VALUES ('2027-01-01 08:48:00+00', 'shop', 'new', 0, 1, '2027-01-01 08:48:49.573447+00');
INSERT INTO paidonce.deliveries VALUES ('2027-01-01 08:48:00+00', 'shop', 'stale', 0, 1, '2027-01-01 08:48:49.573447+00');
INSERT INTO paidonce.deployment VALUES (true, 'test', 0, 'earlier', 'tax', 'conversion', 'suspense', 'bank:', 'reserve:');
INSERT INTO paidonce.entries OVERRIDING SYSTEM VALUE VALUES (1, 'sale', 'generic:gateway', 'payment', 'USD', 1, 'gateway', 'provider:gateway', 'sales', 50000000000000000000, 'sale', 'webhook:paid', '2027-01-01 08:48:49.573447+00', '2027-01-01 08:48:49.877052+00', 'payment', NULL);
INSERT INTO paidonce.entries OVERRIDING SYSTEM VALUE VALUES (2, 'sale', 'generic:gateway', 'refund', 'USD', 1, 'gateway', 'sales', 'provider:gateway', 10000000000000000000, 'sale', 'webhook:refund', '2027-01-01 08:48:49.573447+00', '2027-01-01 08:48:49.877052+00', 'payment', NULL);
INSERT INTO paidonce.entries OVERRIDING SYSTEM VALUE VALUES (3, 'sale', 'generic:gateway', 'dispute', 'USD', 1, 'gateway', 'sales', 'provider:gateway', 5000000000000000000, 'sale', 'webhook:chargeback', '2027-01-01 08:48:49.573447+00', '2027-01-01 08:48:49.877052+00', 'payment', NULL);
INSERT INTO paidonce.entries OVERRIDING SYSTEM VALUE VALUES (4, 'short', 'generic:gateway', 'payment', 'USD', 1, 'gateway', 'provider:gateway', 'held', 25000000000000000000, 'short', 'webhook:short', '2027-01-01 08:48:49.573447+00', '2027-01-01 08:48:49.877052+00', 'payment', NULL);
INSERT INTO paidonce.entries OVERRIDING SYSTEM VALUE VALUES (5, 'early', 'generic:gateway', 'payment', 'USD', 1, 'gateway', 'provider:gateway', 'held', 7000000000000000000, 'early', 'webhook:early', '2027-01-01 08:48:49.573447+00', '2027-01-01 08:48:49.877052+00', 'payment', NULL);
INSERT INTO paidonce.entries OVERRIDING SYSTEM VALUE VALUES (6, 'd1', 'generic:gateway', 'payment', 'BTC', 1, 'gateway', 'provider:gateway', 'wallet', 500000000000000000, 'top-up', 'webhook:deposit', '2027-01-01 08:48:49.573447+00', '2027-01-01 08:48:49.877052+00', 'payment', NULL);
INSERT INTO paidonce.expiry VALUES (true, '1970-01-01 00:00:00+00');
INSERT INTO paidonce.inbox VALUES ('billed', 'shop', '', 'invoice.paid', 'stripe', NULL, 'processed', 'webhook', 1, 1, NULL, '2027-01-01 08:48:49.573447+00', '', '\x28b52ffd20b6150200b0622e223a7b2231392c22633a226375735f312237397d0f003902e0c296f203c12a7cbd4c4c0c4103f4935e86019649cae480713eb772162dc581b032712b0f1104', '\x504f0002cf4c5e8dbd48eef64050414968fb6ec2a6682faeabe977c20a4ca31015f66c9c69023b22cd15845e6e239562518a62ac8d07b144a81bfed2fb2ef1de90b217b43fa94756be41dcb0c7f0f46b0ab986516a1faea0227198a531fe5254fea45e9c23cc7d14c38e86680858efa3b6eb2259d2a0d8bf36ab9d36dd269a7ada175535b386834fa7edd602d64bbe67446cc0698c36bfd90e94594608ba033e842b18461d5fd3d2b9589b7d1725a2dc5b5f0a498d9bf4889421987238e08b7217967621', 2);
INSERT INTO paidonce.inbox VALUES ('chargeback', 'gateway', '', 'payment.reversed', 'generic:gateway', 'sale', 'processed', 'webhook', 1, 1, NULL, '2027-01-01 08:48:49.573447+00', 'account.debited payment.charged_back', '\x28b52ffd20db65020094026368617267656261636b2e72657665727373616c6573616c6544697370757463625f316c6f7374357d0a00948402a0df1ac21016b3217ce5a2d8111c49a530494ae19998a2c695870002', '\x504f0002cf4c5e8dd5f30feb794fe63013606b7c8b838a76fedc920e198774ccedf0a3975085396412a69a55f5912c953bea160e3df868a6b20743bcb64259a23aefcb7ad85607c57b6e25bb84035b461a2f2a57b466ac35de21a2cb0f407e0042944df57f215f5b1676e4f09e5c782da03d4a8f808adece9b1c5ea8db15e1cb4a5db21a8455e1b8f5d388e51d9c997a75354765de68f586', 2);
INSERT INTO paidonce.inbox VALUES ('deposit', 'gateway', '', 'payment.settled', 'generic:gateway', 'd1', 'processed', 'webhook', 1, 1, NULL, '2027-01-01 08:48:49.573447+00', 'account.credited payment.paid', '\x28b52ffd6097007d0400a4056465706f7369742e736574746c6431746f702d7570323730306531653766363836613564393232333132373138333530666139623535425443626970313232313964363638396330383561653136353833316539336162315d7d100005e459b8cafed4ca5b584e622ae56e20d42803e57a38890e40bff021cccb96092047242592c2c42585575c8ada561e0208', '\x504f0002cf4c5e8d8990cce7762108c93a0c5f108d6cdbf09d2aaa9e9c701fbf96e9a93cbc42176bb87f7742f9bca1e4a5906532e9159630e62d29c3423fe643318871d37516e3da6d7a8ca19e4644be120c2394a89ac7eac294111fa311f94bf541e16b6b15b9684022cca1cf0686b35b86a18aae65165ee27f8e0a347d3688506d3f4636aa891c16b451ddfefd05a7262b635cf24d1f014aaf9e3ae7570b844892d335154f2579d648f84fce901ebf7b7aca99e07b9b4d74d810aa4aca54439e28', 2);
INSERT INTO paidonce.inbox VALUES ('early', 'gateway', '', 'payment.settled', 'generic:gateway', 'early', 'processed', 'webhook', 1, 1, NULL, '2027-01-01 08:48:49.573447+00', 'payment.paid', '\x28b52ffd20cd7d01008861726c792e736574746c6561726c79377d09003b4507750408a0bb7284a84a0a18571160a4f00a4b51d34a590001', '\x504f0002cf4c5e8d1bd3f09bd8be168bc9d369c959675eba75fa93fa15c772606ed758e481fc485379ccbe792e55a74c285917e25ab06bd753baf0c427c81b4a9e7ff0f220c934e9dc2005995b17c6c66a8b647c0a8c9f8a32696b12219da3f76d62ac8114fdca9c616156eb36bbe2eaed4a6c87c55c9032a373f36196dd', 2);
INSERT INTO paidonce.inbox VALUES ('paid', 'gateway', '', 'payment.settled', 'generic:gateway', 'sale', 'processed', 'webhook', 2, 1, NULL, '2027-01-01 08:48:49.573447+00', 'account.credited payment.paid order.paid', '\x28b52ffd20e02d020074022e736574746c73616c6573616c65352c227265666572656e6365223a2262616e6b2d31227d5d7d09009d8ab9e7880f4077df089134529844a4f00a2848c18595870002', '\x504f0002cf4c5e8deb786f45cb9b302504dff79bf20d7592bd3060d3354133a0d84f748c6063a231366e09b1de222196e23d4363cf721d9186e47fcbf18c4a2d10bcd3ab9ed94a95ac0983a2bc0e4f473b9387d99cbce3a15f4da9d484a06d1d33666c89828f78fff97210a6fdad75e9385e44f5d07005eed51ec31e483a445cd07abbba00d3fb2997896d98ae780a398bc44ff8803e', 2);
INSERT INTO paidonce.inbox VALUES ('paid#conflict-dfa586fd5c45', 'gateway', '', 'payment.settled', 'generic:gateway', 'sale', 'conflict', 'webhook', 1, 1, 'it came again with other facts', '2027-01-01 08:48:49.573447+00', '', '\x28b52ffd20cb750100882e736574746c73616c6573616c6534397d090039450773c402808cdf089134529844a4f00a2848c18595870002', '\x504f0002cf4c5e8d00800314471731d2ddd6581531794670c12c8725ce5ec8052f34d05c02f360205c6c73bb03464513ac36894298e4162b1cfaf65b1556752dfd1c084af0e8a38d606ef57e0e44e6e6845c0fb228e032b49ce192316fe0786bc7f8e55daa046b21c3bc202c4f43d347afd813d3f197335628fe069f33f00f4dd54681d9165c69b423', 2);
INSERT INTO paidonce.inbox VALUES ('parked', 'gateway', '', 'payment.settled', 'generic:gateway', 'sale', 'parked', 'webhook', 1, 1, '`amount` is a JSON number, which could be either unit; send a string: "19.99"', '2027-01-01 08:48:49.573447+00', '', NULL, '\x504f0002cf4c5e8dccd0ba7b162a3110c9cccd75cc48b983633c26bafa6aba6dddfa42ab4153f08ffe280d8bd8559e9a34a83774a9f314ea24270fe1e6731c56a62ea7b55fa4db5ff48aa794282bb8d4150973b41242de1cbd327342a8a03a4fdd4bc8796a87d527a81e83a5240628ef960e564eede2553c0b1319770c2b7d81aa00b73779152b', 2);
INSERT INTO paidonce.inbox VALUES ('refund', 'gateway', '', 'payment.refunded', 'generic:gateway', 'sale', 'processed', 'webhook', 1, 1, NULL, '2027-01-01 08:48:49.573447+00', 'account.debited payment.partially_refunded', '\x28b52ffd20dcb50100782e73616c6573616c653131307d5d7d0c00f76b06388f8fe52ca8cae04d95e72047702493c2a492a20371515c4b41e3b5d060e52180', '\x504f0002cf4c5e8d613d20b66158b170810a62494b24c3e49debf4b76b0a96d031fddc01887d17c5619143a757d0a8390b297498154c9cbca14c2f8624803463167b554a7c043824606caa2252ef9c679bd580b21a3d95d965f8c1b394afee4be3b40b44a96927a525218323e8c73b31d2f91babd231a5117a3c16d1b7b438fd233a4d9815e331314bb08d76d584a1', 2);
INSERT INTO paidonce.inbox VALUES ('short', 'gateway', '', 'payment.settled', 'generic:gateway', 'short', 'processed', 'webhook', 1, 1, NULL, '2027-01-01 08:48:49.573447+00', 'payment.paid', '\x28b52ffd20ce8d01009873686f72742e736574746c73686f727432357d09003c450776c402808ce50851951430ae22c048e11596a2d695870802', '\x504f0002cf4c5e8d33413451ea00a9bf5734165ad3525ef6e67986ac60b6f537de1c4cdf62b8b157a3572c31dc546acf5313cf4ce85912e6424c402a7ca50b17ddbeea1e6fe624a5539dcc54214d1cbab23d3c7221826cf6109547455cda10692a53a1ffa36bc24ffa0b5542babcbffe28844c5bf5ebca85af08570ee88107', 2);
INSERT INTO paidonce.inbox VALUES ('subscribed', 'shop', '', 'customer.subscription.created', 'stripe', NULL, 'processed', 'webhook', 1, 1, NULL, '2027-01-01 08:48:49.573447+00', 'subscription.updated', '\x28b52ffd602b00650500540773756273637269626564632e7074696f6e2e222c22223a7b226964223a227375625f31313739616374697665222c31222c22706c616e73223a5b2270726963655f31225d2c22706572696f645f656e642c226974656d73223a5b7b227072696365223a2c227175616e74697479223a6e756c6c7d7d120035d38168f960dedaab572572c4eaa8d8bf5f66806261e4975858060643068672a674f2a14ae4322adf6639633105d22b0f1104', '\x504f0002cf4c5e8d638db43cd9c57fc0e6a0d88806f2cfd3e6a8430b94bab4d80303d95ad22691a0e6ea0e8c2adba23866ca42b495fe821e1c01c6741254c7e1bc8d46a03300b099721f381a1d9f880350801a6a56c5e876b9e729b9cb40a3fb9499187a4864a08ba58984a7116bf095b3718fe6423256b6011aeec01b81ea56ecb478847be8987775a10bad4ec0c9f59bff11ce17ddf673b2a738be96b43d98b454a774dec043f8c3649709f2fe1f6d27015ca9a75545ebc4c80b58c586a84dd9a54b567f7c9ee086bbfcb75a2c731793a9f55c16a2bd67722c708c87286176', 2);
INSERT INTO paidonce.inbox VALUES ('twice', 'gateway', '', 'payment.settled', 'generic:gateway', 'd2', 'processed', 'webhook', 1, 1, NULL, '2027-01-01 08:48:49.573447+00', 'payment.paid', '\x28b52ffd6095006d0400840574776963652e736574746c6432746f702d7570323730306531653766363836613564393232333132373138333530666139623535425443626970313232313964363638396330383561653136353833316539336162315d7d100003e459b4cafed0ca5b584e6228e56e1ed42801e57a34890e40bfe021ccc396090047242591c2c4238557588a5a571e2208', '\x504f0002cf4c5e8d90ab01bac0e07170caab4f48e627bae0ede967236948b2e3108f7f3e145ae3a19051203f6e25019f034dc6db06b2a8be0666bc7868b2d1b52bdc1fa4e2612bdecefa07325fcaa8f3207774bda6c0765184d6bf851d6dcb72aecc6228cce157ad5ab6ca24f6db0751ea42d344b478d5079651ea1ff32ae9e3f981ff087bec47b694896a1d05987684cce688fcafad8bd82384dcb77b6ed6110b4ea68f70e37a94751b32898f2605ee8cbba6af39eb0a99ee66d59e2476f8', 2);
INSERT INTO paidonce.invoices VALUES ('in_1', 'stripe', 'shop', true, '2027-01-01 08:48:49.877052+00', '{"scope":"stripe","id":"in_1","source":"shop","paid":{"id":"in_1","amount":9000000000000000000,"currency":"USD","customer":"cus_1"},"concerns":{"unexplained":{"kind":"invoice_without_payment","message":"Invoice in_1 is paid (9.00 USD), and no payment explains it, so nothing is credited. Unless it was paid outside the provider, enable the payment events on the endpoint: at Stripe, invoice_payment.paid and payment_intent.succeeded.","grace_seconds":600,"since":1798793329573447}}}');
INSERT INTO paidonce.orders VALUES ('cancelled', 5000000000000000000, 'USD', 'sales', NULL, NULL, 'cancelled', 1, false, NULL, '2027-01-01 08:48:49.861045+00', NULL, NULL, NULL, 0, NULL, 'root', 'command');
INSERT INTO paidonce.orders VALUES ('top-up', NULL, 'BTC', 'wallet', NULL, NULL, 'open', 0, false, NULL, '2027-01-01 08:48:49.870725+00', NULL, NULL, NULL, 0, NULL, 'root', 'command');
INSERT INTO paidonce.orders VALUES ('sale', 50000000000000000000, 'USD', 'sales', NULL, NULL, 'paid', 1, true, '["generic:gateway","sale","gateway"]', '2027-01-01 08:48:49.849826+00', NULL, NULL, NULL, 0, NULL, 'root', 'command');
INSERT INTO paidonce.orders VALUES ('short', 30000000000000000000, 'USD', 'sales', NULL, NULL, 'open', 0, false, NULL, '2027-01-01 08:48:49.856731+00', NULL, NULL, NULL, 1, NULL, 'root', 'command');
INSERT INTO paidonce.outbox OVERRIDING SYSTEM VALUE VALUES (1, NULL, 1, '2027-01-01 08:48:49.865085+00', '\x28b52ffd60a000050a0004119193a66f7264657273a963616e63656c6c6564c5018a7b226964223a226638326466653134313137323536626238383864316464356265666532373031222c2274797065223a222e222c227375626a656374223a2274696d65223a22323032372d30312d30315430383a34383a34392e3836353835345a222c2264617461223a7b5f76657273696f6e223a312c22737461747573616d6f756e74223a22352e3030222c2263757272656e6379223a22555344636373616c6573222c22736f75726365223a6e756c6c2c227061796d656e745f6964636175733a7d22706169646f6e6365222c227370656322312e30636f6e74656e746170706c69636174696f6e2f6a736f6e222c22736368656d61317d1100792d0367f3ce5a2654a6ac57fb60b3b5291935c92b2ab1c072887671045bc31a2316303d87bf81c58ee3c251', false);
INSERT INTO paidonce.outbox OVERRIDING SYSTEM VALUE VALUES (2, NULL, 17, '2027-01-01 08:48:49.877052+00', '\x28b52ffd609b1e5d4c00346ddc001193a86163636f756e7473a573616c6573c501a47b226964223a226364666239656162626662323831666261666136353533396664326634613066222c2274797065223a222e6372656469746564222c227375626a656374223a22222c2274696d65223a22323032372d30312d30315430383a34383a34392e3537333434375a222c2264617461223a7b616d35302e3030222c2263757272656e6379223a22555344222c226d6f76656d657061792c22736f75726365223a2267617465776179222c5f73616c65222c226f726465726361757365223a22776562686f6f6b3a70616964222c22696e766f6963656e756c6c736372697074696f6e7d706169646f6e6365222c227370656376657273696f6e223a22312e30636f6e74656e7470706c69636174696f6e2f6a736f6e222c22736368656d61317d93a873ac3a73616c65c5018762343165653035393565623434346537373564323535333038313161353636312e2c227374617475736361707475726564726566756e64a673a47b653661356630343733623738623336623833346163346134633062363733316135396565343965356365353131366638386333323633353039613532313632656465623122a66665366435336136333631346438306435303036623439653330323362646533727469616c6c795f32a86166343564643464343866326530373035636234663532653163616665353835646973707574656368617267656261636b9e3839613434666363306238363733333263663936353737633465633731313032645f3373ad686f7274c5018b346461653730383430636337323561663863396465666664356339653330653532356561726c79c5018a373963643664343866633362363662643139393733643538326362666136386337a677616c6c6574c501a763366433353733376630653533333233646637316364386465366662396662302e354254436431746f702d75706465706f736974aa6431c50183303765623132316530363266313837626563303132653536626366323837366532c50181663264353933613830353761663861336531646362613735336336346633323932327477696365ad73aa73686f703a7375625f31c5021061326264653862373762343161306562366239333062313237336236396639342e7570646173686f7022616374697665222c22656e7469746c6564223a747275652c22637573746f6d6572223a22637573706c616e73223a5b2270726963655f31225d2c22706572696f645f656e64313530303a30305a62757365726974656d73223a5b7b223a7175616e746974797d5d2c2263616e63656c5f61742c22636f6c6c6563706175736564223a66616c7365a6616c65727473d9203861633232383162323134656564613330343831306537356166333338623634c5021e63626330393230383434303730633333653039366433326539316536643831392e726169733837373035326b696576656e745f636f6e666c69636d657373616765223a224576656e7420706169642063616d6520616761696e2077697468206f746865722066616374732c20616e64206368616e676564206e6f7468696e672e2041736b207468652070726f766964657220776869636820697320747275652e2049662074686973202069732c207265706c6179232d6466613538366664356334353b77697365207265736f6c7665a673d9206639353866306239313931373633366632353835343138393461393733383539c501ea326331353030306662353139623530663432363465343734616339383330335f6d69736d61746368205553442069732068656c642e204f726465722020697320666f722033303a202e20436f72726563742c2062757965722c206f722072656c656173656d6f6e65793332386666383865316636653263316139356663306330646661306337623730c5028e3634363737623162613236346433626364323664663036383364616165386636646f75626c655f6432502020636c61696d73207472616e736665722061623a31206f6e20626974636f696e302e35204254432c31206f776e732e20497468652073616d2c20736f2077617320626f6f6b6564697469747265616c6c79206d65616e742c20726561737369676e20697463666663343036306431373238386136616335333137613263646637363664c5021a35383032646334643036663135643238636433663364326131333939353065756e7265616461626c655f6576726b656420726b6564693a2060602069732061204a534f4e206e756d626572636f756c64206265206569756e69743b2073656e64206120737472696e673a205c2231392e39395c222e20507563617573652072696768742c207468656e698117a8c11d2286888c88888888485a8d01b1048418439996ee061240706928a4300c328410840c218410222402428c404a20324332f381e35c526a4ee82221459ba6b3b4ce4325035160a4003989f92dde2ef237917bfa75850b2cf29c9c1c8e1d254c13d5b8e00d95ee55e80b936b8d0db7494d4ebd992c7157443c84e2c9784922870cf4812e67eeca4c5e31052aac876177c5904a19164cb6c3b3839536922a0dce66922f427d80608e08014b2ea2059c054b2a8f6422b7733728784f1a169f2cd486051916af3c86ffe3c4f98cef7b5b8d6dbd6c6b823d7a885d97e8252fb4bca3d488fe0279b28a2fd3217e5f98b7196398841318e1332d44109af99321764a20c1d587b101f748c5b177f0290089e552bb444a7ca8de812f82c955d25d58c0f2998a39b1a86b54721e43700a37b8de9cdab4e803b039de8711d16928c06d594412c0f93572075f4884d32c4ff49503209de341b39e060c54c3e786d647e5a1ecf04f7890e609b1d850c519d8170655342809d6da38a92dd678c24b39be11b3538768c7d6305982ca93407323c7f106019da750c838da0e002dee664e505131445cc1b2887ac476f4be637a20514e4cbd719fc2e018faaf355bf9e80a7349b1c12e7595fceea628c49fe1a6bce6c73352e83803bbbbfa8b153ae59e300e31eaef81c2612f661a7c69ff5c471daccf53426140fbe4c42d60bd778248f4a7662040bd74c02e82e321043a88c65ba3d4f418345518f5829963e334381cc1e131c75af5d1e32d03aa613b539f2e7e1fe9f2f372823280608e41efa80a58a722bf3874c5db56624f91fafe7471bc32aa9fd636e64498314412a97947e3ee93024d7353c39335128c4019f924c34c3066d573f7200872011c225e9f9bec3d507e304807f7c143ee5296f277111ff452c181dd127bb41225487b76757a428b2af4c404d0389bc33ee543b882bcf0aaaa32583a8a925105', false);
INSERT INTO paidonce.payments VALUES ('d1', 'generic:gateway', 'gateway', 'paid', 'top-up', NULL, false, NULL, '2027-01-01 08:48:49.877052+00', '2027-01-01 08:48:49.877052+00', '\x28b52ffd60a6023d0800240a67656e657269633a676174657761796431746f702d7570323730306531653766363836613564393232333132373138333530666139623535425443626970313232313964363638396330383561653136353833316539336162315d2c22636c61696d73223a7b20425443223a6e756c6c7d77616c6c6574425443354254433530302c3137393837393333323935373334343761626162223a5b322c74727542544335242070028984a4f898d6607739068a0654f79e2daf2490db964127648303de24b034039739ac0d9cf2c2033a78bf8cb136b9a83de8051c132af9f32a6d6149621e71370a8d728ff540ba83fb858c9b472780994905a61a105ff025120beaab2bb05f03', false, NULL, NULL, NULL, '0.5', 'BTC', '2027-01-01 08:48:49.573447+00', 1, false, false, false, NULL, NULL, NULL, NULL);
INSERT INTO paidonce.payments VALUES ('d2', 'generic:gateway', 'gateway', 'paid', 'top-up', NULL, false, NULL, '2027-01-01 08:48:49.877052+00', '2027-01-01 08:48:49.877052+00', '\x28b52ffd602c04851200441d67656e657269633a676174657761796432746f702d7570323730306531653766363836613564393232333132373138333530666139623535425443626970313232313964363638396330383561653136353833316539336162315d2c22636c61696d73223a7b20425443223a7b2263657274223a6431222c2277686174223a20616261623a31206f6e20626974636f696e227d7d646f75626c65203a643120646f75626c655f637265646974222c226d657373616765223a224974206973207468652073616d65206d6f6e65792c20736f206e6f7468696e672077617320626f6f6b656420666f722069742e20496620697420776173207265616c6c79206d65616e7420666f722074686973202c20726561737369676e2069743b206f7468657277697365207265736f6c7665207468697320616c6572742e222c2273696e6365223a313739383739333332393537333434372c22616c65723332386666383865316636653263316139356663306330646661306337623730222c226f70656e696e67223a225061796d656e743220636c61696d732020666f7220302e35204254432c20776869636831206f776e732e227d7d735f726169736564223a316162223a5b322c74727542544335746f702d7570227d2a2040022212520c1f2ab10377f763204a453598b32e4c29d0f3e6b9c878c0061d46c4da8a2cb2df219b2030728a3b2e17e9390edf6342d13566a3cca99637410bf7a53d5c5ab07e12267b91041e132afebcda5b5825e6d176a3d828f7500f247670bf90e1cda313c04c920acc3020f8822f2516945e5d81c71a', false, NULL, NULL, NULL, '0.5', 'BTC', '2027-01-01 08:48:49.573447+00', 1, false, false, false, NULL, NULL, NULL, NULL);
INSERT INTO paidonce.payments VALUES ('early', 'generic:gateway', 'gateway', 'paid', 'early', NULL, true, '{"id early","ref early"}', '2027-01-01 08:48:49.877052+00', '2027-01-01 08:48:49.877052+00', '\x28b52ffd600002150900b40c67656e657269633a676174657761796561726c796561726c793768656c64373030302c3137393837393333323935373334343768656c6420555344756e6b6e6f776e2c226d657373616765223a224f72646572206561726c79206973206e6f7420726567697374657265642e205220697420746f206372656469742069742e222c2267726163655f7365636f6e6473223a3630302c2273696e6365223a226f70656e696e67223a22372e3030205553442069732068656c642e227d7d37322c747275376964207265665d7d1d002f79e82446cdcce1962020878c00e82e629349d780229ac800747767e2b8b3cc2c7c711a9a703b991c732f99070dc4c6a03b01c2053c7c4400040a6b0408a0bb6884a88d11268a7a811821b5a0f2ab2bb05803', false, NULL, NULL, NULL, '7', 'USD', '2027-01-01 08:48:49.573447+00', 1, false, false, false, NULL, 7000000000000000000, NULL, NULL);
INSERT INTO paidonce.payments VALUES ('sale', 'generic:gateway', 'gateway', 'charged_back', 'sale', NULL, false, NULL, '2027-01-01 08:48:49.877052+00', '2027-01-01 08:48:49.877052+00', '\x28b52ffd602204c50900940967656e657269633a6761746577617973616c6573616c65352c227265666572656e6365223a2262616e6b2d3131314469737075746362676c6f7374355d2c22636c61696d73223a7b203a6e756c6c7d3535352c313739383739333332393537333434372c312c315d5d2d313164353535322c747275655d2072655f3120636233636861726765645f6261636b3530303030656473616c65227d3e2080628668f201cf6380ff0738f94bf6f3c72d68799ac4873d6906167704c0050b5713cfd7a811782201ec8e2644860921dcdd23e702de6139060a14b70209624077fd9f4332e2bf094bea403285e60a74b77624eaeecfde8c703218db0c77d75febd457ee8607e7d70fe8b7db460db79c6012ad14e906e09e00be3fedcce2b383e719e7409b63357c7077cd245262c200e105612489a07875053e6b', false, NULL, NULL, '{cb_1,re_1}', '50', 'USD', '2027-01-01 08:48:49.573447+00', 3, false, false, false, 10000000000000000000, NULL, NULL, NULL);
INSERT INTO paidonce.payments VALUES ('short', 'generic:gateway', 'gateway', 'paid', 'short', NULL, true, '{"id short","ref short"}', '2027-01-01 08:48:49.877052+00', '2027-01-01 08:48:49.877052+00', '\x28b52ffd600c03550d00441367656e657269633a6761746577617973686f727473686f7274323568656c642c3137393837393333323935373334343768656c6420555344616d6f756e745f6d69736d61746368222c226d657373616765223a224f726465722073686f727420697320666f722033302e3030205553443a20352073686f72742e20436f727265637420746865206f726465722c20726566756e64207468652062757965722c206f722072656c6561736520746865206d6f6e65792e222c2273696e6365223a22616c65726639353866306239313931373633366632353835343138393461393733383539222c226f70656e696e67223a223269732068656c642e227d7d2c22616c657274735f726169736564223a31223a5b322c7472756964207265665d2c226f66333061747d2c22706c616365223a5b225d7d28202042438c39933e6e10ec19788c48d57a087a2a20d1760178ae9fcc98ea2e8612181cb3becb4323c6d9386c84804e76c0621ae04e26ddea79e4a24130e59c45978293b2c7286dc6ad0e3263ccc0cc4308beed800602ce815c85280028b0810b40c66816b53163a2fc0231492da85f5d81f51a', false, 'short', 1798793329573447, NULL, '25', 'USD', '2027-01-01 08:48:49.573447+00', 1, false, false, false, NULL, 25000000000000000000, NULL, NULL);
INSERT INTO paidonce.positions VALUES (0, 'harness', 11, '\x1b0acb1a860392fa065e74e88776c01d', '2027-01-01 08:48:49.886459+00');
INSERT INTO paidonce.reconciliation_cursors VALUES ('gateway', '2027-01-01 08:48:49+00', '2027-01-01 08:48:49+00', '2027-01-01 08:48:49+00', NULL);
INSERT INTO paidonce.reconciliation_cursors VALUES ('shop', '2027-01-01 08:48:49+00', '2027-01-01 08:48:49+00', '2027-01-01 08:48:49+00', NULL);
INSERT INTO paidonce.relay VALUES (true, 0, false, NULL, '2027-01-01 08:48:49.588521+00', '1798793329.434041 16385 16548');
INSERT INTO paidonce.subscriptions VALUES ('sub_1', 'stripe', 'shop', 'cus_1', '{"scope":"stripe","id":"sub_1","sources":["shop"],"shown":{"id":"sub_1","at":1790000000000000,"status":"active","customer":"cus_1","plans":["price_1"],"period_end":1800000000000000,"items":[{"price":"price_1","quantity":null}]},"newest":[{"id":"sub_1","at":1790000000000000,"status":"active","customer":"cus_1","plans":["price_1"],"period_end":1800000000000000,"items":[{"price":"price_1","quantity":null}]}],"version":1,"heard_at":1798793329573447}', NULL, '2027-01-15 08:00:00+00');
INSERT INTO paidonce.tallied VALUES (true, '', '{}');
INSERT INTO paidonce.work OVERRIDING SYSTEM VALUE VALUES (1, 'Settle', 'early', '{"task":"Settle","scope":"generic:gateway","payment_id":"early","cause":"timer"}', '2027-01-01 08:48:49.877052+00', '2027-01-01 08:58:49.573447+00', NULL, 0, NULL, NULL, NULL, 1, 0);
INSERT INTO paidonce.work OVERRIDING SYSTEM VALUE VALUES (2, 'CheckInvoice', NULL, '{"task":"CheckInvoice","scope":"stripe","invoice_id":"in_1"}', '2027-01-01 08:48:49.877052+00', '2027-01-01 08:58:49.573447+00', NULL, 0, NULL, NULL, NULL, 1, 0);
INSERT INTO paidonce.work OVERRIDING SYSTEM VALUE VALUES (3, 'Decision', 'short', '{"task":"Decision","scope":"generic:gateway","payment_id":"short","action":"release","by":"finance","reason":"the shortfall is accepted","order_id":"short","received":{"USD":25000000000000000000},"meant_for":"short"}', '2027-01-01 08:48:49.897878+00', '2027-01-01 08:48:49.897878+00', NULL, 0, NULL, NULL, NULL, 0, 0);
SELECT pg_catalog.setval('paidonce.actions_id_seq', 1, true);
SELECT pg_catalog.setval('paidonce.alerts_number_seq', 4, true);
SELECT pg_catalog.setval('paidonce.callback_attempts_id_seq', 1, false);
SELECT pg_catalog.setval('paidonce.callback_calls_id_seq', 1, false);
SELECT pg_catalog.setval('paidonce.callback_resends_id_seq', 1, false);
SELECT pg_catalog.setval('paidonce.entries_id_seq', 6, true);
SELECT pg_catalog.setval('paidonce.hourly_changes_id_seq', 1, false);
SELECT pg_catalog.setval('paidonce.outbox_id_seq', 2, true);
SELECT pg_catalog.setval('paidonce.reconciliation_runs_id_seq', 1, false);
SELECT pg_catalog.setval('paidonce.work_id_seq', 3, true);
ALTER TABLE ONLY paidonce.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paidonce.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY paidonce.alerts
    ADD CONSTRAINT alerts_number_key UNIQUE (number);
ALTER TABLE ONLY paidonce.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paidonce.arrivals
    ADD CONSTRAINT arrivals_pkey PRIMARY KEY (source, minute);
ALTER TABLE ONLY paidonce.balance_items
    ADD CONSTRAINT balance_items_pkey PRIMARY KEY (id, scope);
ALTER TABLE ONLY paidonce.callback_attempts
    ADD CONSTRAINT callback_attempts_pkey PRIMARY KEY (endpoint, id);
ALTER TABLE ONLY paidonce.callback_calls
    ADD CONSTRAINT callback_calls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paidonce.callback_endpoints
    ADD CONSTRAINT callback_endpoints_pkey PRIMARY KEY (name);
ALTER TABLE ONLY paidonce.callback_positions
    ADD CONSTRAINT callback_positions_pkey PRIMARY KEY (endpoint, topic, partition);
ALTER TABLE ONLY paidonce.callback_resends
    ADD CONSTRAINT callback_resends_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paidonce.claims
    ADD CONSTRAINT claims_owns_key UNIQUE (owns) DEFERRABLE;
ALTER TABLE ONLY paidonce.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (key, "position");
ALTER TABLE ONLY paidonce.closed_months
    ADD CONSTRAINT closed_months_ends_at_key UNIQUE (ends_at);
ALTER TABLE ONLY paidonce.closed_months
    ADD CONSTRAINT closed_months_pkey PRIMARY KEY (month);
ALTER TABLE ONLY paidonce.closings
    ADD CONSTRAINT closings_pkey PRIMARY KEY (count);
ALTER TABLE ONLY paidonce.cutovers
    ADD CONSTRAINT cutovers_pkey PRIMARY KEY (source);
ALTER TABLE ONLY paidonce.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (minute, source, outcome, lane);
ALTER TABLE ONLY paidonce.deployment
    ADD CONSTRAINT deployment_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY paidonce.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paidonce.episodes
    ADD CONSTRAINT episodes_pkey PRIMARY KEY (kind, source);
ALTER TABLE ONLY paidonce.expiry
    ADD CONSTRAINT expiry_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY paidonce.handbacks
    ADD CONSTRAINT handbacks_pkey PRIMARY KEY (source);
ALTER TABLE ONLY paidonce.hourly_changes
    ADD CONSTRAINT hourly_changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paidonce.hourly_sums
    ADD CONSTRAINT hourly_sums_pkey PRIMARY KEY (hour, kind, name, currency, movement, is_adjustment);
ALTER TABLE ONLY paidonce.imports
    ADD CONSTRAINT imports_pkey PRIMARY KEY (source);
ALTER TABLE ONLY paidonce.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (event_id, source, account);
ALTER TABLE ONLY paidonce.invoices
    ADD CONSTRAINT invoices_pkey PRIMARY KEY (id, scope);
ALTER TABLE ONLY paidonce.old_customers
    ADD CONSTRAINT old_customers_pkey PRIMARY KEY (id, scope);
ALTER TABLE ONLY paidonce.entries
    ADD CONSTRAINT one_entry_per_step UNIQUE (payment_id, scope, subject, movement, currency, step);
ALTER TABLE ONLY paidonce.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paidonce.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paidonce.overdrafts
    ADD CONSTRAINT overdrafts_pkey PRIMARY KEY (account, currency);
ALTER TABLE ONLY paidonce.payments
    ADD CONSTRAINT payments_pkey PRIMARY KEY (payment_id, scope);
ALTER TABLE ONLY paidonce.payout_lines
    ADD CONSTRAINT payout_lines_pkey PRIMARY KEY (payout_id, scope, id);
ALTER TABLE ONLY paidonce.positions
    ADD CONSTRAINT positions_pkey PRIMARY KEY (partition);
ALTER TABLE ONLY paidonce.postings
    ADD CONSTRAINT postings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paidonce.published_postings
    ADD CONSTRAINT published_postings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paidonce.reconciliation_checks
    ADD CONSTRAINT reconciliation_checks_pkey PRIMARY KEY (id, source, kind);
ALTER TABLE ONLY paidonce.reconciliation_cursors
    ADD CONSTRAINT reconciliation_cursors_pkey PRIMARY KEY (source);
ALTER TABLE ONLY paidonce.reconciliation_runs
    ADD CONSTRAINT reconciliation_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paidonce.recovery
    ADD CONSTRAINT recovery_pkey PRIMARY KEY (topic, partition);
ALTER TABLE ONLY paidonce.relay
    ADD CONSTRAINT relay_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY paidonce.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY paidonce.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY paidonce.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (id, scope);
ALTER TABLE ONLY paidonce.sums
    ADD CONSTRAINT sums_pkey PRIMARY KEY (account, currency, movement);
ALTER TABLE ONLY paidonce.tallied
    ADD CONSTRAINT tallied_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY paidonce.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paidonce.told
    ADD CONSTRAINT told_pkey PRIMARY KEY (stream);
ALTER TABLE ONLY paidonce.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (counter, source, label);
ALTER TABLE ONLY paidonce.user_links
    ADD CONSTRAINT user_links_pkey PRIMARY KEY (id, scope);
ALTER TABLE ONLY paidonce.work
    ADD CONSTRAINT work_pkey PRIMARY KEY (id);
CREATE INDEX actions_by_subject ON paidonce.actions USING btree (subject, at);
CREATE INDEX actions_by_time ON paidonce.actions USING btree (at);
CREATE INDEX alerts_by_payment ON paidonce.alerts USING btree (payment_id);
CREATE INDEX alerts_open ON paidonce.alerts USING btree (number) WHERE (resolved_at IS NULL);
CREATE INDEX alerts_untold ON paidonce.alerts USING btree (COALESCE(resolved_at, 'infinity'::timestamp with time zone), number) WHERE (told < (1 + ((resolved_at IS NOT NULL))::integer));
CREATE INDEX balance_items_by_time ON paidonce.balance_items USING btree (movement, moved_at) WHERE (movement IS NOT NULL);
CREATE INDEX callback_attempts_by_event ON paidonce.callback_attempts USING btree (event_id);
CREATE INDEX callback_attempts_by_payment ON paidonce.callback_attempts USING btree (payment_id) WHERE (payment_id IS NOT NULL);
CREATE INDEX callback_attempts_failed ON paidonce.callback_attempts USING btree (endpoint, id) WHERE (error IS NOT NULL);
CREATE INDEX callback_calls_again ON paidonce.callback_calls USING btree (endpoint, due_at) WHERE ((due_at IS NOT NULL) AND (failures > 0));
CREATE INDEX callback_calls_by_key ON paidonce.callback_calls USING btree ((((endpoint || ' '::text) || key)), ((id + 0)));
CREATE INDEX callback_calls_by_payment ON paidonce.callback_calls USING btree (payment_id) WHERE (payment_id IS NOT NULL);
CREATE INDEX callback_calls_failed ON paidonce.callback_calls USING btree (endpoint, ((id + 0))) WHERE (failures > 0);
CREATE INDEX callback_calls_in_turn ON paidonce.callback_calls USING btree (((endpoint || ''::text)), ((id + 0)));
CREATE INDEX callback_calls_new ON paidonce.callback_calls USING btree (endpoint, due_at) WHERE ((due_at IS NOT NULL) AND (failures = 0));
CREATE INDEX claims_by_kind ON paidonce.claims USING btree (((((key)::text || ' '::text) || (kind)::text))) WHERE ("position" >= 8);
CREATE INDEX claims_by_output ON paidonce.claims USING btree (((((key)::text || (kind)::text) || (output)::text)), recipient) WHERE ("position" >= 8);
CREATE INDEX claims_by_payment ON paidonce.claims USING btree ((((key)::text || (payment_id)::text))) WHERE ("position" >= 8);
CREATE INDEX claims_by_recipient ON paidonce.claims USING btree (((((key)::text || (kind)::text) || (recipient)::text))) WHERE ("position" >= 8);
CREATE INDEX deliveries_refused ON paidonce.deliveries USING btree (minute) WHERE (outcome <> ALL (ARRAY['new'::text, 'stale'::text, 'duplicate'::text, 'conflict'::text, 'ignored'::text, 'parked'::text]));
CREATE INDEX deliveries_stored ON paidonce.deliveries USING btree (source, minute) WHERE (outcome = ANY (ARRAY['new'::text, 'stale'::text, 'duplicate'::text, 'conflict'::text, 'ignored'::text, 'parked'::text]));
CREATE INDEX deliveries_uncounted ON paidonce.deliveries USING btree (minute) WHERE (lane >= 0);
CREATE INDEX entries_by_credit ON paidonce.entries USING btree (credit, id);
CREATE INDEX entries_by_debit ON paidonce.entries USING btree (debit, id);
CREATE INDEX entries_by_time ON paidonce.entries USING brin (occurred_at);
CREATE INDEX entries_deferred ON paidonce.entries USING btree (deferred_to) WHERE (deferred_to IS NOT NULL);
CREATE INDEX entries_renamed ON paidonce.entries USING btree (payment_id, scope) WHERE (starts_with((debit)::text, 'provider:'::text) AND ((((debit)::text <> ('provider:'::text || (source)::text)))::integer = 1) AND ((subject)::text = 'payment'::text) AND ((movement)::text = 'payment'::text));
CREATE INDEX inbox_by_payment ON paidonce.inbox USING btree (payment_id);
CREATE INDEX inbox_by_time ON paidonce.inbox USING btree (received_at);
CREATE INDEX inbox_unprocessed ON paidonce.inbox USING btree (status, received_at) WHERE (status <> 'processed'::text);
CREATE INDEX invoices_unexplained ON paidonce.invoices USING btree (source, created_at) WHERE unexplained;
CREATE INDEX orders_by_ref ON paidonce.orders USING btree (provider_ref) WHERE (provider_ref IS NOT NULL);
CREATE INDEX orders_by_time ON paidonce.orders USING btree (created_at);
CREATE INDEX outbox_by_batch ON paidonce.outbox USING btree (batch) WHERE (batch IS NOT NULL);
CREATE INDEX payments_by_amount ON paidonce.payments USING btree (amount, COALESCE(moved_at, created_at)) WHERE (amount IS NOT NULL);
CREATE INDEX payments_by_customer ON paidonce.payments USING btree (customer, created_at) WHERE (customer IS NOT NULL);
CREATE INDEX payments_by_date ON paidonce.payments USING btree (COALESCE(moved_at, created_at));
CREATE INDEX payments_by_order ON paidonce.payments USING btree (order_id, created_at) WHERE (order_id IS NOT NULL);
CREATE INDEX payments_by_other_id ON paidonce.payments USING gin (other_ids) WITH (fastupdate='on', gin_pending_list_limit='256') WHERE (other_ids IS NOT NULL);
CREATE INDEX payments_holding ON paidonce.payments USING btree (created_at) WHERE holds;
CREATE INDEX payments_in_line ON paidonce.payments USING btree (((waits || (order_id)::text)), place, scope, payment_id) WHERE (waits IS NOT NULL);
CREATE INDEX payments_unfinished ON paidonce.payments USING btree (source, created_at) WHERE (status = ANY (ARRAY['pending'::text, 'authorized'::text, 'failed'::text]));
CREATE INDEX payments_watching ON paidonce.payments USING gin (watching) WITH (fastupdate=off) WHERE (watching IS NOT NULL);
CREATE INDEX payout_lines_by_time ON paidonce.payout_lines USING btree (payout_id, moved_at, id);
CREATE INDEX postings_by_debit ON paidonce.postings USING btree (debit, currency, ((overdraft < amount)));
CREATE INDEX postings_by_time ON paidonce.postings USING btree (made_at);
CREATE INDEX published_postings_in_order ON paidonce.published_postings USING btree (made_at, overdrew);
CREATE INDEX reconciliation_checks_by_time ON paidonce.reconciliation_checks USING btree (asked_at);
CREATE INDEX reconciliation_runs_by_source ON paidonce.reconciliation_runs USING btree (source, id);
CREATE INDEX sessions_by_expiry ON paidonce.sessions USING btree (expires_at);
CREATE INDEX subscriptions_by_customer ON paidonce.subscriptions USING btree (customer);
CREATE INDEX subscriptions_by_event_due ON paidonce.subscriptions USING btree (source, event_due_at, id) WHERE (event_due_at IS NOT NULL);
CREATE INDEX subscriptions_by_user ON paidonce.subscriptions USING btree (user_id) WHERE (user_id IS NOT NULL);
CREATE UNIQUE INDEX tokens_in_force ON paidonce.tokens USING btree (name) WHERE (revoked_at IS NULL);
CREATE INDEX work_by_event ON paidonce.work USING btree ((((task)::json ->> 'event_id'::text))) WHERE (kind = 'Replay'::text);
CREATE INDEX work_by_former_order ON paidonce.work USING btree ((((task)::json ->> 'meant_for'::text))) WHERE (kind = 'Decision'::text);
CREATE INDEX work_by_order ON paidonce.work USING btree ((((task)::json ->> 'order_id'::text))) WHERE (kind = 'Decision'::text);
CREATE INDEX work_by_payment ON paidonce.work USING btree (payment_id);
CREATE INDEX work_by_turn ON paidonce.work USING btree (turn, due_at, id) WHERE ((done_at IS NULL) AND (kind <> 'Inquire'::text));
CREATE INDEX work_due ON paidonce.work USING btree (due_at) WHERE (done_at IS NULL);
CREATE INDEX work_in_trouble ON paidonce.work USING btree (id) WHERE ((done_at IS NULL) AND (attempts > 0) AND (kind <> 'Inquire'::text));
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON paidonce.actions FOR EACH STATEMENT EXECUTE FUNCTION paidonce.keep_the_record();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OF id, subject, payment_id, scope, movement, currency, step, source, debit, credit, amount, order_id, cause, booked_at OR TRUNCATE ON paidonce.entries FOR EACH STATEMENT EXECUTE FUNCTION paidonce.refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OF id, created_at, registered_by, registered_via OR TRUNCATE ON paidonce.orders FOR EACH STATEMENT EXECUTE FUNCTION paidonce.keep_the_record();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON paidonce.postings FOR EACH STATEMENT EXECUTE FUNCTION paidonce.keep_the_record();
CREATE TRIGGER fee_learned AFTER UPDATE OF fee_known ON paidonce.payments FOR EACH ROW WHEN ((old.fee_known <> new.fee_known)) EXECUTE FUNCTION paidonce.note_fee();
CREATE TRIGGER figures_stay BEFORE UPDATE ON paidonce.closed_months FOR EACH ROW WHEN ((old.figures IS NOT NULL)) EXECUTE FUNCTION paidonce.refuse_reopening();
CREATE TRIGGER in_order BEFORE INSERT ON paidonce.closed_months FOR EACH ROW EXECUTE FUNCTION paidonce.close_in_order();
CREATE TRIGGER new_date AFTER UPDATE OF occurred_at, deferred_to ON paidonce.entries FOR EACH ROW EXECUTE FUNCTION paidonce.note_new_date();
CREATE TRIGGER none_added_to_closed_month AFTER INSERT ON paidonce.entries REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION paidonce.refuse_closed_entries();
CREATE TRIGGER none_moved_from_closed_month AFTER UPDATE ON paidonce.entries REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION paidonce.refuse_closed_entries();
CREATE TRIGGER none_moved_to_closed_month AFTER UPDATE ON paidonce.entries REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION paidonce.refuse_closed_entries();
CREATE TRIGGER read_only INSTEAD OF INSERT OR DELETE OR UPDATE ON paidonce.decisions_view FOR EACH ROW EXECUTE FUNCTION paidonce.refuse_write();
CREATE TRIGGER read_only INSTEAD OF INSERT OR DELETE OR UPDATE ON paidonce.entries_view FOR EACH ROW EXECUTE FUNCTION paidonce.refuse_write();
CREATE TRIGGER read_only INSTEAD OF INSERT OR DELETE OR UPDATE ON paidonce.orders_view FOR EACH ROW EXECUTE FUNCTION paidonce.refuse_write();
CREATE TRIGGER read_only INSTEAD OF INSERT OR DELETE OR UPDATE ON paidonce.payments_view FOR EACH ROW EXECUTE FUNCTION paidonce.refuse_write();
CREATE TRIGGER read_only INSTEAD OF INSERT OR DELETE OR UPDATE ON paidonce.subscriptions_view FOR EACH ROW EXECUTE FUNCTION paidonce.refuse_write();
CREATE TRIGGER read_only INSTEAD OF INSERT OR DELETE OR UPDATE ON paidonce.users_view FOR EACH ROW EXECUTE FUNCTION paidonce.refuse_write();
CREATE TRIGGER stays_closed BEFORE DELETE OR UPDATE OF month, starts_at, ends_at, time_zone, closed_by, closed_at, unfinished OR TRUNCATE ON paidonce.closed_months FOR EACH STATEMENT EXECUTE FUNCTION paidonce.refuse_reopening();
