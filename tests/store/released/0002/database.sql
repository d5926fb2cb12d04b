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
CREATE FUNCTION paidonce.keep_the_record() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE check_violation USING MESSAGE = 'the record of who did what is append-only';
END $$;
CREATE FUNCTION paidonce.major_units(amount numeric) RETURNS numeric
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $$SELECT pg_catalog.trim_scale(amount * 1e-18)$$;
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
SET default_tablespace = '';
SET default_table_access_method = heap;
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
    reading text,
    sealed bytea,
    reader smallint DEFAULT 1 NOT NULL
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
    state text NOT NULL,
    owed_back boolean DEFAULT false NOT NULL,
    waits text,
    place bigint,
    other_ids text[] COLLATE pg_catalog."C",
    amount paidonce.name,
    currency text,
    moved_at timestamp with time zone
)
WITH (fillfactor='90');
CREATE VIEW paidonce.payments_view AS
 SELECT (p.source)::text AS source,
    (p.payment_id)::text AS payment_id,
    p.status,
    s.currency,
    paidonce.major_units(COALESCE(s.captured, (0)::numeric)) AS captured,
    paidonce.major_units(COALESCE(s.refunded, (0)::numeric)) AS refunded,
    paidonce.major_units(
        CASE
            WHEN p.holds THEN GREATEST((0)::numeric, ( SELECT sum(((b.accounts ->> 'held'::text))::numeric) AS sum
               FROM jsonb_to_recordset(s.booked) b(currency text, accounts jsonb)
              WHERE (b.currency = s.currency)))
            ELSE (0)::numeric
        END) AS held,
    (p.order_id)::text AS order_id,
    (p.customer)::text AS customer,
    COALESCE(s.version, 0) AS version,
    p.created_at,
    p.updated_at,
    paidonce.major_units(COALESCE(( SELECT sum(((b.accounts ->> ( SELECT deployment.tax_account
                   FROM paidonce.deployment)))::numeric) AS sum
           FROM jsonb_to_recordset(s.booked) b(movement text, currency text, accounts jsonb)
          WHERE ((b.currency = s.currency) AND (b.movement <> 'kept_tax'::text))), (0)::numeric)) AS tax,
    COALESCE(s.earlier, false) AS earlier,
    ( SELECT min(f.id) AS min
           FROM jsonb_to_recordset(s.facts) f(fact text, id text, own boolean)
          WHERE ((f.fact = 'Merchant'::text) AND (f.own IS NOT TRUE))) AS merchant
   FROM paidonce.payments p,
    LATERAL jsonb_to_record((replace(replace(p.state, '\\'::text, '\u005c'::text), '\u0000'::text, '?'::text))::jsonb) s(currency text, captured numeric, refunded numeric, booked jsonb, version integer, earlier boolean, facts jsonb);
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
INSERT INTO paidonce.actions OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-01 07:40:20.735476+00', 'root', 'command', NULL, 'order.cancel', 'done', NULL, 'cancelled', NULL, NULL);
INSERT INTO paidonce.alembic_version VALUES ('0002');
INSERT INTO paidonce.alerts OVERRIDING SYSTEM VALUE VALUES ('8ac2281b214eeda304810e75af338b64', 1, 'event_conflict', 'Event paid came again with other facts, and changed nothing. Ask the provider which is true. If this version is, replay paid#conflict-dfa586fd5c45; otherwise resolve this alert.', 'gateway', 'sale', 'paid#conflict-dfa586fd5c45', '2027-01-01 07:40:20.756197+00', NULL, NULL, NULL, 0, false);
INSERT INTO paidonce.alerts OVERRIDING SYSTEM VALUE VALUES ('f958f0b91917636f258541894a973859', 2, 'amount_mismatch', '25.00 USD is held. Order short is for 30.00 USD: 5.00 USD short. Correct the order, refund the buyer, or release the money.', 'gateway', 'short', NULL, '2027-01-01 07:40:20.756197+00', NULL, NULL, NULL, 0, false);
INSERT INTO paidonce.alerts OVERRIDING SYSTEM VALUE VALUES ('328ff88e1f6e2c1a95fc0c0dfa0c7b70', 3, 'double_credit', 'Payment gateway:d2 claims transfer abababababababababababababababababababababababababababababababab:1 on bitcoin for 0.5 BTC, which payment gateway:d1 owns. It is the same money, so nothing was booked for it. If it was really meant for this payment, reassign it; otherwise resolve this alert.', 'gateway', 'd2', NULL, '2027-01-01 07:40:20.756197+00', NULL, NULL, NULL, 0, false);
INSERT INTO paidonce.alerts OVERRIDING SYSTEM VALUE VALUES ('fcffc4060d17288a6ac5317a2cdf766d', 4, 'unreadable_event', 'Event parked is parked, and nothing is booked for it: `amount` is a JSON number, which could be either unit; send a string: "19.99". Put the cause right, then replay it.', 'gateway', 'sale', 'parked', '2027-01-01 07:40:20.756197+00', NULL, NULL, NULL, 0, false);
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
INSERT INTO paidonce.deliveries VALUES ('2027-01-01 07:40:00+00', 'gateway', 'conflict', 0, 1, '2027-01-01 07:40:20.260269+00');
INSERT INTO paidonce.deliveries VALUES ('2027-01-01 07:40:00+00', 'gateway', 'new', 0, 7, '2027-01-01 07:40:20.260269+00');
INSERT INTO paidonce.deliveries VALUES ('2027-01-01 07:40:00+00', 'gateway', 'parked', 0, 1, '2027-01-01 07:40:20.260269+00');
INSERT INTO paidonce.deliveries VALUES ('2027-01-01 07:40:00+00', 'shop', 'new', 0, 1, '2027-01-01 07:40:20.260269+00');
INSERT INTO paidonce.deliveries VALUES ('2027-01-01 07:40:00+00', 'shop', 'stale', 0, 1, '2027-01-01 07:40:20.260269+00');
INSERT INTO paidonce.deployment VALUES (true, 'test', 0, 'earlier', 'tax', 'conversion', 'suspense', 'bank:', 'reserve:');
INSERT INTO paidonce.entries OVERRIDING SYSTEM VALUE VALUES (1, 'sale', 'generic:gateway', 'payment', 'USD', 1, 'gateway', 'provider:gateway', 'sales', 50000000000000000000, 'sale', 'webhook:paid', '2027-01-01 07:40:20.260269+00', '2027-01-01 07:40:20.756197+00', 'payment', NULL);
INSERT INTO paidonce.entries OVERRIDING SYSTEM VALUE VALUES (2, 'sale', 'generic:gateway', 'refund', 'USD', 1, 'gateway', 'sales', 'provider:gateway', 10000000000000000000, 'sale', 'webhook:refund', '2027-01-01 07:40:20.260269+00', '2027-01-01 07:40:20.756197+00', 'payment', NULL);
INSERT INTO paidonce.entries OVERRIDING SYSTEM VALUE VALUES (3, 'sale', 'generic:gateway', 'dispute', 'USD', 1, 'gateway', 'sales', 'provider:gateway', 5000000000000000000, 'sale', 'webhook:chargeback', '2027-01-01 07:40:20.260269+00', '2027-01-01 07:40:20.756197+00', 'payment', NULL);
INSERT INTO paidonce.entries OVERRIDING SYSTEM VALUE VALUES (4, 'short', 'generic:gateway', 'payment', 'USD', 1, 'gateway', 'provider:gateway', 'held', 25000000000000000000, 'short', 'webhook:short', '2027-01-01 07:40:20.260269+00', '2027-01-01 07:40:20.756197+00', 'payment', NULL);
INSERT INTO paidonce.entries OVERRIDING SYSTEM VALUE VALUES (5, 'early', 'generic:gateway', 'payment', 'USD', 1, 'gateway', 'provider:gateway', 'held', 7000000000000000000, 'early', 'webhook:early', '2027-01-01 07:40:20.260269+00', '2027-01-01 07:40:20.756197+00', 'payment', NULL);
INSERT INTO paidonce.entries OVERRIDING SYSTEM VALUE VALUES (6, 'd1', 'generic:gateway', 'payment', 'BTC', 1, 'gateway', 'provider:gateway', 'wallet', 500000000000000000, 'top-up', 'webhook:deposit', '2027-01-01 07:40:20.260269+00', '2027-01-01 07:40:20.756197+00', 'payment', NULL);
INSERT INTO paidonce.expiry VALUES (true, '1970-01-01 00:00:00+00');
INSERT INTO paidonce.inbox VALUES ('billed', 'shop', '', 'invoice.paid', 'stripe', NULL, 'processed', 'webhook', 1, 1, NULL, '2027-01-01 07:40:20.260269+00', '', '{"event_id":"billed","event_type":"invoice.paid","invoice":{"id":"in_1","amount":9000000000000000000,"currency":"USD","customer":"cus_1"},"live":false,"occurred_at":1790000000000000}', '\x504f0001cf4c5e8d5358cff02bcd3c00ed3b6d8c72c3d056d49764b854e8abf32a7f2a5f7888e4af0a09a2702e0643463b479d210a771cba619deb75a7bc3cb70efe3314c94370fad59d34010ac1bdb06301bb3a8a48d2f93e7ce3976fe8c40ac42bd9f369eac4fa0952fece11b3cc40aa9cdd4f0bee2667691e356db2845799fa71884d473fd1dd762ccff17702e6a9d8c80480c0a51fed6cdd55586f2a399f54ba66e2a74f2f2900cc8a44dd790d9555604f172f3bb385f89c35e655f5c16a4a402f2ed2daa5ce6f280fb2e966eb26909c70581c79daac6e5a00d6dc06732683038755460fbdd0c672461ab5d4bd578bac6dbb60115db683133e19aa36f1cfbef0', 2);
INSERT INTO paidonce.inbox VALUES ('chargeback', 'gateway', '', 'payment.reversed', 'generic:gateway', 'sale', 'processed', 'webhook', 1, 1, NULL, '2027-01-01 07:40:20.260269+00', 'account.debited payment.charged_back', '{"event_id":"chargeback","event_type":"payment.reversed","payment_id":"sale","facts":[{"fact":"NamesOrder","order_id":"sale"},{"fact":"Dispute","id":"cb_1","stage":"lost","amount":5000000000000000000,"currency":"USD"}]}', '\x504f0001cf4c5e8dec1ceaf4d5c0ae9a3f7b70691e2b4400b44bef226eaa5930592646b7dfe644c53ece50bb0021a5056281650353759267108cbddf10537e4dc8f4bfffb7434584ce5c53e080b4d81b838021a466a693b741203cce2ebec31f868d1c0be5258e6198c000bb46891b551e4ffa83b0e01c542cc9762315ac2ce6757c1cbddcda7a428a9732b5889d150295b1ae4648e89ed2caccf0df0e52c5fe4049bacc5b41ad73fb24f953fa0da043875a6e9369309f424fbcce8fa87c198b', 2);
INSERT INTO paidonce.inbox VALUES ('deposit', 'gateway', '', 'payment.settled', 'generic:gateway', 'd1', 'processed', 'webhook', 1, 1, NULL, '2027-01-01 07:40:20.260269+00', 'account.credited payment.paid', '{"event_id":"deposit","event_type":"payment.settled","payment_id":"d1","facts":[{"fact":"NamesOrder","order_id":"top-up"},{"fact":"Capture","id":"2700e1e7f686a5d922312718350fa9b5","amount":500000000000000000,"currency":"BTC","transfer":{"chain":"bip122:000000000019d6689c085ae165831e93","hash":"abababababababababababababababababababababababababababababababab","index":1},"on_chain":true}],"announces":true}', '\x504f0001cf4c5e8d26a0946fdc8ceb3e2926f6c1b9798fa06f05f2a9000824428d365cc58d6ec08428ade6b611e6442cbb95f66f2bdab54b9954998de9b2f7c9719eb0a04b9b4fbd95fb220196e4bd07e4be0f1171e6cd3c43ba5d0a5dbb377a01f7f2b7bbedcbb941de1466bad9d30f95e24153d0781a5764ef8d71699701b33a0d4425c78776ba10aa47a9e79a82732da52404c940ad033d7ed49d25b72809d2b12a91c937a5d0323213ba5b72bb3f550a04f27d47186c3fb74b32f5996f9605be59f6cd314cdc8cf543f9d13a19c923a25b40f081158df99d7d99ceb52170f43cbd7973384ed57b3566227d', 2);
INSERT INTO paidonce.inbox VALUES ('early', 'gateway', '', 'payment.settled', 'generic:gateway', 'early', 'processed', 'webhook', 1, 1, NULL, '2027-01-01 07:40:20.260269+00', 'payment.paid', '{"event_id":"early","event_type":"payment.settled","payment_id":"early","facts":[{"fact":"NamesOrder","order_id":"early"},{"fact":"Captured","total":7000000000000000000,"currency":"USD"}],"announces":true}', '\x504f0001cf4c5e8d7723a223a339d777cc28f6c9d677cf48a12fefd9bb0fafc791859904d8fe20d9facfdeb55c1b8d8f67ce65b967fe510af847b92f60ec0357581e2109665321e610e519689dfb8f5eca2cc9e947c051d7888304fb4f81102ce30353a43d6a86b44828f82ab5a958f2fe433d4c18c99e592e54a9cc429794d27e99687d7fe624ad884fd519a6062e6f42abb94b3a52f248169a5cbc65e15651bacc1676a924', 2);
INSERT INTO paidonce.inbox VALUES ('paid', 'gateway', '', 'payment.settled', 'generic:gateway', 'sale', 'processed', 'webhook', 2, 1, NULL, '2027-01-01 07:40:20.260269+00', 'account.credited payment.paid order.paid', '{"event_id":"paid","event_type":"payment.settled","payment_id":"sale","facts":[{"fact":"NamesOrder","order_id":"sale"},{"fact":"Captured","total":50000000000000000000,"currency":"USD","reference":"bank-1"}],"announces":true}', '\x504f0001cf4c5e8db9eee6a88f81ca35413e46811726398a69d48117f18edaf40477e0d3811522d96a79f00c04794a21370cae7b84867c15a427e905e19de1fbc7ca25feaaa909dff51e02e5845620447f154da3c9086440dd8c4ee84e628422d172fe5c204bb05e13a36b2adf128c33addf2145dbaa244796b60379fbb93e166edc834652d0be7430ded5556407b758b25ebb8c9bdb5d63001a99dd71b0ab77f9a1d5e9305792b63012a8d46928df83875b02a66fecc5491c71cde0d8cb', 2);
INSERT INTO paidonce.inbox VALUES ('paid#conflict-dfa586fd5c45', 'gateway', '', 'payment.settled', 'generic:gateway', 'sale', 'conflict', 'webhook', 1, 1, 'it came again with other facts', '2027-01-01 07:40:20.260269+00', '', '{"event_id":"paid","event_type":"payment.settled","payment_id":"sale","facts":[{"fact":"NamesOrder","order_id":"sale"},{"fact":"Captured","total":49000000000000000000,"currency":"USD"}],"announces":true}', '\x504f0001cf4c5e8d9f5081875e496293fc1d3eaa8af71b5dd0e31d75afbbda871a9309bcfac3111a09bca8d1d1da3dceb100dda7a88a996b8f3852d46874b3948e0ed7c2e30ce81d76a3547003000fd272a62aab24d6b1c9497f14e2d70220e529d7e0e781f9b2f217c68e3231cf4af2906187149f1c78741f49d6ff7d0f82806c639c033d899238ee82355a5a88ee04fe5d2e6e8af33a232914101f3cca31c0d1d862c42bc36b7c5f', 2);
INSERT INTO paidonce.inbox VALUES ('parked', 'gateway', '', 'payment.settled', 'generic:gateway', 'sale', 'parked', 'webhook', 1, 1, '`amount` is a JSON number, which could be either unit; send a string: "19.99"', '2027-01-01 07:40:20.260269+00', '', NULL, '\x504f0001cf4c5e8d6eb052339101d68ff969e5c5cc594abff41f297e5007afd300073e126ddd32a51fa007235e8240aa04f07d47d2a899a7178323d7e1cbf947a5369687cdd39a4e7b6314879ce53d48d9db153baed1e265b5c585b23d7ed1727aed254205bc1cc1218b384757a841ad54e9406dff74c8f029b5caea626395d3ba1f274c1f219140265bb26c04be062b88100b0b6e4bd0c17ce899d6e999fd619e391c14', 2);
INSERT INTO paidonce.inbox VALUES ('refund', 'gateway', '', 'payment.refunded', 'generic:gateway', 'sale', 'processed', 'webhook', 1, 1, NULL, '2027-01-01 07:40:20.260269+00', 'account.debited payment.partially_refunded', '{"event_id":"refund","event_type":"payment.refunded","payment_id":"sale","facts":[{"fact":"NamesOrder","order_id":"sale"},{"fact":"Refund","id":"re_1","state":"succeeded","amount":10000000000000000000,"currency":"USD"}]}', '\x504f0001cf4c5e8dd8c27afd945ddd8e2055b75d64c1f47cfee0353003b6283368d61129f5c2a69c443d02f192938e5d0bd92e1ea80b505aa78683f5f0f1bb59fed7bb0b06141083976214ee197f203edd1775e439d375509aa86b22e9dfd65de30f7558ee3580629062a595b11b49e8681a7e3a46d94e86eca374f1849f9b47e75fae9faa70a1c50dce4f046deb9f1b535ab23f02c4bf041624262e82698e9b5ebdd14b26bb67c27f50780507297b7d5e3e6e36692a63', 2);
INSERT INTO paidonce.inbox VALUES ('short', 'gateway', '', 'payment.settled', 'generic:gateway', 'short', 'processed', 'webhook', 1, 1, NULL, '2027-01-01 07:40:20.260269+00', 'payment.paid', '{"event_id":"short","event_type":"payment.settled","payment_id":"short","facts":[{"fact":"NamesOrder","order_id":"short"},{"fact":"Captured","total":25000000000000000000,"currency":"USD"}],"announces":true}', '\x504f0001cf4c5e8de7b85ba6c751f20a3209d4b3de0c9eaf74c372100290b89c79c799ba64af6d2d9fe92c84c29af5ea8815e55606310eb8e27fb4a6329ec8da5004867da7285934523459e20361a18a446992143bb3968b8df8d14c3d1f1c43f4ecc6281fefffe8d90745903eabfd72de1be56b437ac72ae32cc0dfefe977a0963170d5f1db9a5950d88f21519c7d5a3bb9b4c4d6585f1d4ed06f78ca50652f3e690c81949caa', 2);
INSERT INTO paidonce.inbox VALUES ('subscribed', 'shop', '', 'customer.subscription.created', 'stripe', NULL, 'processed', 'webhook', 1, 1, NULL, '2027-01-01 07:40:20.260269+00', 'subscription.updated', '{"event_id":"subscribed","event_type":"customer.subscription.created","subscription":{"id":"sub_1","at":1790000000000000,"status":"active","customer":"cus_1","plans":["price_1"],"period_end":1800000000000000,"items":[{"price":"price_1","quantity":null}]},"live":false,"occurred_at":1790000000000000}', '\x504f0001cf4c5e8d9dc29c8d152e1fca0dcd254dddf9d17d9a7fad43ba6ce4bd02bd2ec9c6bba6ccbec9c47f300579239118e894c3bd3bcd5427b477837af63d3d0fdbc1028012569693bf0a77bb2deaaa6204f7da912003da81fd5daf9e4936233e6b0a71ced714364fa8fd99aa50bdbd39fc4dc6bca073aa432bfef78728edc192e608b62c8c0c5c2b8a0d0619418086012bb758c015fa27c576f6551a1bfc9061f2741603879750fa76839f8be1fb7376d75cf0815e295a4c7e3e858b320219c7d57e5402b070ea1d521daa75bd6cc85cc9bd7d0f04c16d20a2837f3929d0c369a4c176b4c9b8c1af17428d559b28267ef47cef40cdca9feb178e06e2ed1975c71b40e5b277137daf24fb5b767d0df14bebeee3018e9b5376be6c5319', 2);
INSERT INTO paidonce.inbox VALUES ('twice', 'gateway', '', 'payment.settled', 'generic:gateway', 'd2', 'processed', 'webhook', 1, 1, NULL, '2027-01-01 07:40:20.260269+00', 'payment.paid', '{"event_id":"twice","event_type":"payment.settled","payment_id":"d2","facts":[{"fact":"NamesOrder","order_id":"top-up"},{"fact":"Capture","id":"2700e1e7f686a5d922312718350fa9b5","amount":500000000000000000,"currency":"BTC","transfer":{"chain":"bip122:000000000019d6689c085ae165831e93","hash":"abababababababababababababababababababababababababababababababab","index":1},"on_chain":true}],"announces":true}', '\x504f0001cf4c5e8d8fd001ed3f159d522014de1736a53231bfed1b8a084e14c40fe6a1529a5d1caabb529e01c293f6a8b68e38572543d355d2ea5cc87046396668f44e4dc1631a5c2c966107b294bc042d839195d03aeeb2d23e04e8f44e3af1dfef081a93585826d91ed3125d741802bfdf82621e873e32ff9b0ea3ef66369e88e23af4c0da24f94ee4a1a7d197115addb8c311f80bbbb7e17d35009b7c13130b4c8f1632a7d177f56187ed55d9fd0e6edd4ada3ac8ae7dd71a84a7527c8fad40cd02494d954438267ea6a549d44a850bec4f9b58280fa9377458068b2c658722c1c96ed3cba1eb87', 2);
INSERT INTO paidonce.invoices VALUES ('in_1', 'stripe', 'shop', true, '2027-01-01 07:40:20.756197+00', '{"scope":"stripe","id":"in_1","source":"shop","paid":{"id":"in_1","amount":9000000000000000000,"currency":"USD","customer":"cus_1"},"concerns":{"unexplained":{"kind":"invoice_without_payment","message":"Invoice in_1 is paid (9.00 USD), and no payment explains it, so nothing is credited. Unless it was paid outside the provider, enable the payment events on the endpoint: at Stripe, invoice_payment.paid and payment_intent.succeeded.","grace_seconds":600,"since":1798789220260269}}}');
INSERT INTO paidonce.orders VALUES ('cancelled', 5000000000000000000, 'USD', 'sales', NULL, NULL, 'cancelled', 1, false, NULL, '2027-01-01 07:40:20.717097+00', NULL, NULL, NULL, 0, NULL, 'root', 'command');
INSERT INTO paidonce.orders VALUES ('top-up', NULL, 'BTC', 'wallet', NULL, NULL, 'open', 0, false, NULL, '2027-01-01 07:40:20.742286+00', NULL, NULL, NULL, 0, NULL, 'root', 'command');
INSERT INTO paidonce.orders VALUES ('short', 30000000000000000000, 'USD', 'sales', NULL, NULL, 'open', 0, false, NULL, '2027-01-01 07:40:20.70499+00', NULL, NULL, NULL, 1, NULL, 'root', 'command');
INSERT INTO paidonce.orders VALUES ('sale', 50000000000000000000, 'USD', 'sales', NULL, NULL, 'paid', 1, true, '["generic:gateway","sale","gateway"]', '2027-01-01 07:40:20.687186+00', NULL, NULL, NULL, 0, NULL, 'root', 'command');
INSERT INTO paidonce.outbox OVERRIDING SYSTEM VALUE VALUES (1, NULL, 1, '2027-01-01 07:40:20.729943+00', '\x28b52ffd60a000050a0004119193a66f7264657273a963616e63656c6c6564c5018a7b226964223a226638326466653134313137323536626238383864316464356265666532373031222c2274797065223a222e222c227375626a656374223a2274696d65223a22323032372d30312d30315430373a34303a32302e3733313737395a222c2264617461223a7b5f76657273696f6e223a312c22737461747573616d6f756e74223a22352e3030222c2263757272656e6379223a22555344636373616c6573222c22736f75726365223a6e756c6c2c227061796d656e745f6964636175733a7d22706169646f6e6365222c227370656322312e30636f6e74656e746170706c69636174696f6e2f6a736f6e222c22736368656d61317d1100792d0367f3ce5a2654a6ac57fb60b3b5291935c92b2ab1c072887671045bc31a2316303d87bf81c58ee3c251', false);
INSERT INTO paidonce.outbox OVERRIDING SYSTEM VALUE VALUES (2, NULL, 17, '2027-01-01 07:40:20.756197+00', '\x28b52ffd609b1e654c00746ddc001193a86163636f756e7473a573616c6573c501a47b226964223a226364666239656162626662323831666261666136353533396664326634613066222c2274797065223a222e6372656469746564222c227375626a656374223a22222c2274696d65223a22323032372d30312d30315430373a34303a32302e3236303236395a222c2264617461223a7b616d35302e3030222c2263757272656e6379223a22555344222c226d6f76656d657061792c22736f75726365223a2267617465776179222c5f73616c65222c226f726465726361757365223a22776562686f6f6b3a70616964222c22696e766f6963656e756c6c736372697074696f6e7d706169646f6e6365222c227370656376657273696f6e223a22312e30636f6e74656e7470706c69636174696f6e2f6a736f6e222c22736368656d61317d93a873ac3a73616c65c5018762343165653035393565623434346537373564323535333038313161353636312e2c227374617475736361707475726564726566756e64a673a47b653661356630343733623738623336623833346163346134633062363733316135396565343965356365353131366638386333323633353039613532313632656465623122a66665366435336136333631346438306435303036623439653330323362646533727469616c6c795f32a86166343564643464343866326530373035636234663532653163616665353835646973707574656368617267656261636b9e3839613434666363306238363733333263663936353737633465633731313032645f3373ad686f7274c5018b346461653730383430636337323561663863396465666664356339653330653532356561726c79c5018a373963643664343866633362363662643139393733643538326362666136386337a677616c6c6574c501a763366433353733376630653533333233646637316364386465366662396662302e354254436431746f702d75706465706f736974aa6431c50183303765623132316530363266313837626563303132653536626366323837366532c50181663264353933613830353761663861336531646362613735336336346633323932327477696365ad73aa73686f703a7375625f31c5021061326264653862373762343161306562366239333062313237336236396639342e7570646173686f7022616374697665222c22656e7469746c6564223a747275652c22637573746f6d6572223a22637573706c616e73223a5b2270726963655f31225d2c22706572696f645f656e6431355430383a30303a30305a62757365726974656d73223a5b7b223a7175616e746974797d5d2c2263616e63656c5f61742c22636f6c6c6563706175736564223a66616c7365a6616c65727473d9203861633232383162323134656564613330343831306537356166333338623634c5021e63626330393230383434303730633333653039366433326539316536643831392e726169733735363139376b696576656e745f636f6e666c69636d657373616765223a224576656e7420706169642063616d6520616761696e2077697468206f746865722066616374732c20616e64206368616e676564206e6f7468696e672e2041736b207468652070726f766964657220776869636820697320747275652e2049662074686973202069732c207265706c6179232d6466613538366664356334353b77697365207265736f6c7665a673d9206639353866306239313931373633366632353835343138393461393733383539c501ea326331353030306662353139623530663432363465343734616339383330335f6d69736d61746368205553442069732068656c642e204f726465722020697320666f722033303a202e20436f72726563742c2062757965722c206f722072656c656173656d6f6e65793332386666383865316636653263316139356663306330646661306337623730c5028e3634363737623162613236346433626364323664663036383364616165386636646f75626c655f6432502020636c61696d73207472616e736665722061623a31206f6e20626974636f696e302e35204254432c31206f776e732e20497468652073616d2c20736f2077617320626f6f6b6564697469747265616c6c79206d65616e742c20726561737369676e20697463666663343036306431373238386136616335333137613263646637363664c5021a35383032646334643036663135643238636433663364326131333939353065756e7265616461626c655f6576726b656420726b6564693a2060602069732061204a534f4e206e756d626572636f756c64206265206569756e69743b2073656e64206120737472696e673a205c2231392e39395c222e20507563617573652072696768742c207468656e698116a8c11d2286888c88888888485a8d01b1048418439996ee061208d35048611864082108194208214448048418819440648664e60181e35c526a4ee82221459bafb3b4e0a1d299283052809cc4fc16ef14f99bc83dfdbac20516794e4e0ec78e12a6896a5cf0864aff2ab485e9b5c684db4093d3de4c56dc15e10f49f164bd24c1210331a1cb99bb3293574c810aeb61d85d31a452860593edf0ec60a58da44a83b399a48b531fa0cd1145c09243f482b37449dd2399e876ce0705ef499be29385dab020c3e295c7f07f9c389f817d6fabb1ad976d3fd8a301b1ec12a3e4c596f7941ad55f204f5ff16512e2b784b936fb86a33881113ed34204a1193f2162a40492587d181b708f941c7b009f02907c2eb64b34c487ea1d3811c4af92ce2e3e93c613ac75c532f71505a7d082ebbd539b883e0c9be37d18119d8602dc964524019c5f2377f0854438cdf2445f3900d2391e34eb69c040357c6e687d2ae7650776c2eb34678845852a84c1be307025809260dd8e9372618d27bc94e31b313b7588766c0d9325a83c093437721c6f10d0790a858ca3ed00d0e26ee604151543c4152c8ba8476c47ef3b8a0712e5c4d41bf7290c8ea1ff5ab3958fae3097141bec5257c9ef6e8a42fc196eca6b7e3c23858e33b0bbab3f583153ee09e310a3fe1e281cf662a6c197f6cf75d4c1fa3c251406b44f4edc02d67b2788447f6a0602d44b07ec22381e42a08368bc354a4d8f41538951219839364e83c3111c1e73ac551f3dde32a01ab633f5e9e2f7912e3f2f27280308e618f48eaa80752af28b4357bc6d25f614a9df4f0fc70ca3fa696d634e84bd2127949a6734be3f292a3437353c59a3c5085c914f32d40463577d720f822017c021e2f5b9c9de03e5078374701f3ce42e65297f17f1412f151cd82db1472b5182b4e757a761b458a1a72580b6b339f6291b6229688557b52a83d251a88d2a', false);
INSERT INTO paidonce.payments VALUES ('d1', 'generic:gateway', 'gateway', 'paid', 'top-up', NULL, false, NULL, '2027-01-01 07:40:20.756197+00', '2027-01-01 07:40:20.756197+00', '{"scope":"generic:gateway","id":"d1","sources":["gateway"],"facts":[{"fact":"NamesOrder","order_id":"top-up"},{"fact":"Capture","id":"2700e1e7f686a5d922312718350fa9b5","amount":500000000000000000,"currency":"BTC","transfer":{"chain":"bip122:000000000019d6689c085ae165831e93","hash":"abababababababababababababababababababababababababababababababab","index":1},"on_chain":true}],"claims":{"2700e1e7f686a5d922312718350fa9b5 BTC":null},"credits":[{"account":"wallet","currency":"BTC","amount":500000000000000000,"order_id":"top-up"}],"booked":[{"movement":"payment","currency":"BTC","steps":1,"accounts":{"wallet":500000000000000000},"dated":[[500000000000000000,1798789220260269,1,1]]}],"timing":{"moments":{"capture abababababababababababababababababababababababababababababababab":[1798789220260269,2,true]},"live":true,"heard_live":true},"version":1,"status":"paid","currency":"BTC","captured":500000000000000000,"order_id":"top-up"}', false, NULL, NULL, NULL, '0.5', 'BTC', '2027-01-01 07:40:20.260269+00');
INSERT INTO paidonce.payments VALUES ('d2', 'generic:gateway', 'gateway', 'paid', 'top-up', NULL, false, NULL, '2027-01-01 07:40:20.756197+00', '2027-01-01 07:40:20.756197+00', '{"scope":"generic:gateway","id":"d2","sources":["gateway"],"facts":[{"fact":"NamesOrder","order_id":"top-up"},{"fact":"Capture","id":"2700e1e7f686a5d922312718350fa9b5","amount":500000000000000000,"currency":"BTC","transfer":{"chain":"bip122:000000000019d6689c085ae165831e93","hash":"abababababababababababababababababababababababababababababababab","index":1},"on_chain":true}],"claims":{"2700e1e7f686a5d922312718350fa9b5 BTC":{"certain":true,"source":"gateway","payment_id":"d1","what":"transfer abababababababababababababababababababababababababababababababab:1 on bitcoin"}},"concerns":{"double gateway:d1 2700e1e7f686a5d922312718350fa9b5":{"kind":"double_credit","message":"It is the same money, so nothing was booked for it. If it was really meant for this payment, reassign it; otherwise resolve this alert.","since":1798789220260269,"alert_id":"328ff88e1f6e2c1a95fc0c0dfa0c7b70","opening":"Payment gateway:d2 claims transfer abababababababababababababababababababababababababababababababab:1 on bitcoin for 0.5 BTC, which payment gateway:d1 owns."}},"alerts_raised":1,"timing":{"moments":{"capture abababababababababababababababababababababababababababababababab":[1798789220260269,2,true]},"live":true,"heard_live":true},"version":1,"status":"paid","currency":"BTC","captured":500000000000000000,"order_id":"top-up"}', false, NULL, NULL, NULL, '0.5', 'BTC', '2027-01-01 07:40:20.260269+00');
INSERT INTO paidonce.payments VALUES ('early', 'generic:gateway', 'gateway', 'paid', 'early', NULL, true, '{"id early","ref early"}', '2027-01-01 07:40:20.756197+00', '2027-01-01 07:40:20.756197+00', '{"scope":"generic:gateway","id":"early","sources":["gateway"],"facts":[{"fact":"NamesOrder","order_id":"early"},{"fact":"Captured","total":7000000000000000000,"currency":"USD"}],"booked":[{"movement":"payment","currency":"USD","steps":1,"accounts":{"held":7000000000000000000},"dated":[[7000000000000000000,1798789220260269,1,1]]}],"concerns":{"held USD":{"kind":"unknown_order","message":"Order early is not registered. Register it to credit it.","grace_seconds":600,"since":1798789220260269,"opening":"7.00 USD is held."}},"timing":{"moments":{"capture of 7000000000000000000":[1798789220260269,2,true]},"live":true,"heard_live":true},"version":1,"status":"paid","currency":"USD","captured":7000000000000000000,"order_id":"early","watching":["id early","ref early"]}', false, NULL, NULL, NULL, '7', 'USD', '2027-01-01 07:40:20.260269+00');
INSERT INTO paidonce.payments VALUES ('sale', 'generic:gateway', 'gateway', 'charged_back', 'sale', NULL, false, NULL, '2027-01-01 07:40:20.756197+00', '2027-01-01 07:40:20.756197+00', '{"scope":"generic:gateway","id":"sale","sources":["gateway"],"facts":[{"fact":"NamesOrder","order_id":"sale"},{"fact":"Captured","total":50000000000000000000,"currency":"USD","reference":"bank-1"},{"fact":"Refund","id":"re_1","state":"succeeded","amount":10000000000000000000,"currency":"USD"},{"fact":"Dispute","id":"cb_1","stage":"lost","amount":5000000000000000000,"currency":"USD"}],"claims":{"reference bank-1":null},"credits":[{"account":"sales","currency":"USD","amount":50000000000000000000,"order_id":"sale","pays_order":true}],"booked":[{"movement":"payment","currency":"USD","steps":1,"accounts":{"sales":50000000000000000000},"dated":[[50000000000000000000,1798789220260269,1,1]]},{"movement":"refund","currency":"USD","steps":1,"accounts":{"sales":-10000000000000000000},"dated":[[10000000000000000000,1798789220260269,1,1]]},{"movement":"dispute","currency":"USD","steps":1,"accounts":{"sales":-5000000000000000000},"dated":[[5000000000000000000,1798789220260269,1,1]]}],"timing":{"moments":{"capture of 50000000000000000000":[1798789220260269,2,true],"refund re_1":[1798789220260269,2,true],"dispute cb_1":[1798789220260269,2,true]},"live":true,"heard_live":true},"version":3,"status":"charged_back","currency":"USD","captured":50000000000000000000,"refunded":10000000000000000000,"order_id":"sale"}', false, NULL, NULL, '{cb_1,re_1}', '50', 'USD', '2027-01-01 07:40:20.260269+00');
INSERT INTO paidonce.payments VALUES ('short', 'generic:gateway', 'gateway', 'paid', 'short', NULL, true, '{"id short","ref short"}', '2027-01-01 07:40:20.756197+00', '2027-01-01 07:40:20.756197+00', '{"scope":"generic:gateway","id":"short","sources":["gateway"],"facts":[{"fact":"NamesOrder","order_id":"short"},{"fact":"Captured","total":25000000000000000000,"currency":"USD"}],"booked":[{"movement":"payment","currency":"USD","steps":1,"accounts":{"held":25000000000000000000},"dated":[[25000000000000000000,1798789220260269,1,1]]}],"concerns":{"held USD":{"kind":"amount_mismatch","message":"Order short is for 30.00 USD: 5.00 USD short. Correct the order, refund the buyer, or release the money.","since":1798789220260269,"alert_id":"f958f0b91917636f258541894a973859","opening":"25.00 USD is held."}},"alerts_raised":1,"timing":{"moments":{"capture of 25000000000000000000":[1798789220260269,2,true]},"live":true,"heard_live":true},"version":1,"status":"paid","currency":"USD","captured":25000000000000000000,"order_id":"short","watching":["id short","ref short"],"offer":{"order_id":"short","currency":"USD","due":30000000000000000000,"amount":25000000000000000000,"at":1798789220260269},"place":["short","short",1798789220260269]}', false, 'short', 1798789220260269, NULL, '25', 'USD', '2027-01-01 07:40:20.260269+00');
INSERT INTO paidonce.positions VALUES (0, 'harness', 11, '\xab264dd67f249bc43745dbe4284b3324', '2027-01-01 07:40:20.7757+00');
INSERT INTO paidonce.reconciliation_cursors VALUES ('gateway', '2027-01-01 07:40:20+00', '2027-01-01 07:40:20+00', '2027-01-01 07:40:20+00', NULL);
INSERT INTO paidonce.reconciliation_cursors VALUES ('shop', '2027-01-01 07:40:20+00', '2027-01-01 07:40:20+00', '2027-01-01 07:40:20+00', NULL);
INSERT INTO paidonce.relay VALUES (true, 0, false, NULL, '2027-01-01 07:40:20.285444+00', '1798789220.031712 16385 16548');
INSERT INTO paidonce.subscriptions VALUES ('sub_1', 'stripe', 'shop', 'cus_1', '{"scope":"stripe","id":"sub_1","sources":["shop"],"shown":{"id":"sub_1","at":1790000000000000,"status":"active","customer":"cus_1","plans":["price_1"],"period_end":1800000000000000,"items":[{"price":"price_1","quantity":null}]},"newest":[{"id":"sub_1","at":1790000000000000,"status":"active","customer":"cus_1","plans":["price_1"],"period_end":1800000000000000,"items":[{"price":"price_1","quantity":null}]}],"version":1,"heard_at":1798789220260269}', NULL, '2027-01-15 08:00:00+00');
INSERT INTO paidonce.tallied VALUES (true, '', '{}');
INSERT INTO paidonce.work OVERRIDING SYSTEM VALUE VALUES (1, 'Settle', 'early', '{"task":"Settle","scope":"generic:gateway","payment_id":"early","cause":"timer"}', '2027-01-01 07:40:20.756197+00', '2027-01-01 07:50:20.260269+00', NULL, 0, NULL, NULL, NULL, 1, 0);
INSERT INTO paidonce.work OVERRIDING SYSTEM VALUE VALUES (2, 'CheckInvoice', NULL, '{"task":"CheckInvoice","scope":"stripe","invoice_id":"in_1"}', '2027-01-01 07:40:20.756197+00', '2027-01-01 07:50:20.260269+00', NULL, 0, NULL, NULL, NULL, 1, 0);
INSERT INTO paidonce.work OVERRIDING SYSTEM VALUE VALUES (3, 'Decision', 'short', '{"task":"Decision","scope":"generic:gateway","payment_id":"short","action":"release","by":"finance","reason":"the shortfall is accepted","order_id":"short","received":{"USD":25000000000000000000},"meant_for":"short"}', '2027-01-01 07:40:20.798088+00', '2027-01-01 07:40:20.798088+00', NULL, 0, NULL, NULL, NULL, 0, 0);
SELECT pg_catalog.setval('paidonce.actions_id_seq', 1, true);
SELECT pg_catalog.setval('paidonce.alerts_number_seq', 4, true);
SELECT pg_catalog.setval('paidonce.callback_attempts_id_seq', 1, false);
SELECT pg_catalog.setval('paidonce.callback_calls_id_seq', 1, false);
SELECT pg_catalog.setval('paidonce.callback_resends_id_seq', 1, false);
SELECT pg_catalog.setval('paidonce.entries_id_seq', 6, true);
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
CREATE TRIGGER figures_stay BEFORE UPDATE ON paidonce.closed_months FOR EACH ROW WHEN ((old.figures IS NOT NULL)) EXECUTE FUNCTION paidonce.refuse_reopening();
CREATE TRIGGER in_order BEFORE INSERT ON paidonce.closed_months FOR EACH ROW EXECUTE FUNCTION paidonce.close_in_order();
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
