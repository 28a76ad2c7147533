--
-- PostgreSQL database dump
--

\restrict xWPahefb5zAfwzmPnci2CctP2ZSUz2mT53HYJNx1EJBXIaJaKWMSRYbCnifawE8

-- Dumped from database version 15.20 (Debian 15.20-0+deb12u1)
-- Dumped by pg_dump version 15.20 (Debian 15.20-0+deb12u1)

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

--
-- Name: carom; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA carom;


--
-- Name: add_part(bigint, bigint, integer, boolean, bytea); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.add_part(owner bigint, at bigint, number integer, is_last boolean, new_bytes bytea) RETURNS bytea[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  replaced bigint := (SELECT coalesce(checkpoint, -1) FROM carom.sessions WHERE id = owner);
  released bytea[];
BEGIN
  IF at <= replaced THEN
    RETURN NULL;
  END IF;
  IF number = 0 THEN
    DELETE FROM carom.parts WHERE session = owner AND position > replaced;
  END IF;
  INSERT INTO carom.parts VALUES (owner, at, number, new_bytes)
  ON CONFLICT (session, position, part) DO UPDATE SET bytes = excluded.bytes;
  IF NOT is_last THEN
    RETURN NULL;
  END IF;
  -- A checkpoint with a hole must not take the place of one that is whole.
  IF (SELECT count(*) FROM carom.parts WHERE session = owner AND position = at) <> number + 1 THEN
    RETURN NULL;
  END IF;
  UPDATE carom.sessions
  SET checkpoint = at, part_count = number + 1, last_position = greatest(last_position, at) WHERE id = owner;
  -- The lower bounds skip what earlier checkpoints deleted, which stays in the indexes until a vacuum.
  DELETE FROM carom.parts WHERE session = owner AND position >= replaced AND position <> at;
  DELETE FROM carom.journal WHERE session = owner AND position > replaced AND position <= at;
  WITH ended AS (DELETE FROM carom.mesh_uses WHERE session = owner AND position < at RETURNING hash)
  SELECT array_agg(hash) INTO released FROM ended;
  RETURN released;
END $$;


--
-- Name: begin_session(bigint, bigint, bytea, bigint, bigint, bigint); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.begin_session(me bigint, new_id bigint, new_name bytea, new_term bigint, new_kin bigint, start bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF EXISTS (SELECT FROM carom.sessions WHERE id = new_id) THEN
    RETURN false;
  END IF;
  UPDATE carom.sessions SET id = new_id, kin = new_kin, last_position = start
  WHERE name = new_name AND holder IS NOT DISTINCT FROM me AND term = new_term AND coalesce(id, 0) = 0;
  IF carom.is_given(new_term) OR EXISTS (SELECT FROM carom.sessions WHERE name = new_name) THEN
    RETURN false;
  END IF;
  INSERT INTO carom.sessions (id, holder, term, kin, last_position, name)
  VALUES (new_id, me, new_term, new_kin, start, new_name) ON CONFLICT DO NOTHING;
  RETURN FOUND;
END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: sessions; Type: TABLE; Schema: carom; Owner: -
--

CREATE TABLE carom.sessions (
    id bigint,
    holder bigint,
    term bigint NOT NULL,
    kin bigint DEFAULT 0 NOT NULL,
    last_position bigint DEFAULT 0 NOT NULL,
    prior_position bigint DEFAULT 0 NOT NULL,
    checkpoint bigint,
    part_count integer DEFAULT 0 NOT NULL,
    name bytea NOT NULL
)
WITH (fillfactor='40');


--
-- Name: claim_orphans(bigint, bigint); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.claim_orphans(me bigint, most bigint) RETURNS SETOF carom.sessions
    LANGUAGE plpgsql
    AS $$
DECLARE
  eldest record;
  ids bigint[] := '{}';
BEGIN
  IF NOT carom.enter(me) THEN
    RETURN;
  END IF;
  FOR eldest IN
    SELECT id, kin FROM carom.sessions s
    WHERE holder IS NULL
      AND (kin = 0 OR id = (SELECT min(id) FROM carom.sessions WHERE kin = s.kin AND holder IS NULL))
    LIMIT most FOR UPDATE SKIP LOCKED
  LOOP
    ids := ids || eldest.id || ARRAY(
      SELECT id FROM carom.sessions
      WHERE eldest.kin <> 0 AND kin = eldest.kin AND holder IS NULL AND id > eldest.id ORDER BY id FOR UPDATE);
    EXIT WHEN cardinality(ids) >= most;
  END LOOP;
  RETURN QUERY
    UPDATE carom.sessions SET holder = me, term = nextval('carom.terms')
    WHERE id = ANY (ids) RETURNING *;
  PERFORM carom.count_names(me, cardinality(ids));
END $$;


--
-- Name: collect(bytea[]); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.collect(hashes bytea[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  hashes := ARRAY(
    SELECT hash FROM carom.meshes m
    WHERE hash = ANY (hashes) AND NOT EXISTS (SELECT FROM carom.mesh_uses u WHERE u.hash = m.hash)
    FOR UPDATE SKIP LOCKED);
  -- A second statement sees the uses that were committed before the locks were taken.
  DELETE FROM carom.meshes m
  WHERE hash = ANY (hashes) AND NOT EXISTS (SELECT FROM carom.mesh_uses u WHERE u.hash = m.hash);
END $$;


--
-- Name: count_names(bigint, bigint); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.count_names(me bigint, gained bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  UPDATE carom.members SET names = names + gained WHERE id = me AND gained <> 0;
END $$;


--
-- Name: drop_contents(bigint[]); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.drop_contents(ids bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  released bytea[];
BEGIN
  DELETE FROM carom.journal WHERE session = ANY (ids);
  DELETE FROM carom.parts WHERE session = ANY (ids);
  WITH ended AS (DELETE FROM carom.mesh_uses WHERE session = ANY (ids) RETURNING hash)
  SELECT array_agg(hash) INTO released FROM ended;
  PERFORM carom.collect(released);
END $$;


--
-- Name: enter(bigint); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.enter(me bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared(me);
  RETURN EXISTS (SELECT FROM carom.members WHERE id = me);
END $$;


--
-- Name: evict(bigint); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.evict(grace_ms bigint) RETURNS SETOF text
    LANGUAGE plpgsql
    SET lock_timeout TO '2s'
    AS $$
DECLARE
  up_since timestamptz := (SELECT since FROM carom.uptime);
  due bigint[];
  member record;
BEGIN
  IF up_since IS NULL THEN
    up_since := now();
    INSERT INTO carom.uptime (since) VALUES (up_since) ON CONFLICT DO NOTHING;
  END IF;
  IF now() < greatest(up_since, pg_postmaster_start_time()) + grace_ms * interval '1 ms' THEN
    RETURN;
  END IF;
  due := ARRAY(SELECT id FROM carom.members WHERE expires <= now());
  IF cardinality(due) = 0 THEN
    RETURN;
  END IF;
  -- The lock on the negative id leaves each member to one evictor.
  due := ARRAY(SELECT id FROM unnest(due) id WHERE pg_try_advisory_xact_lock(-id));
  FOR attempt IN 1 .. 300 LOOP
    due := ARRAY(SELECT id FROM carom.members WHERE id = ANY (due) AND expires <= now());
    EXIT WHEN (SELECT bool_and(carom.try_to_silence(id)) FROM unnest(due) id) IS NOT FALSE;
    PERFORM pg_sleep(0.01);
  END LOOP;
  due := ARRAY(SELECT id FROM unnest(due) id WHERE pg_try_advisory_xact_lock(id));
  FOR member IN SELECT id, name FROM carom.members WHERE id = ANY (due) AND expires <= now() ORDER BY id LOOP
    PERFORM carom.expel(member.id);
    RETURN NEXT member.name;
  END LOOP;
END $$;


--
-- Name: expel(bigint); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.expel(member bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  DELETE FROM carom.sessions WHERE holder = member AND id IS NULL;
  PERFORM carom.let_go(ARRAY(SELECT id FROM carom.sessions WHERE holder = member));
  DELETE FROM carom.members WHERE id = member;
END $$;


--
-- Name: hand_over(bigint, bigint[], bigint[]); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.hand_over(me bigint, ids bigint[], terms bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  ids := carom.lock_claims(me, ids, terms);
  PERFORM carom.let_go(ids);
  PERFORM carom.count_names(me, -cardinality(ids));
END $$;


--
-- Name: is_given(bigint); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.is_given(term bigint) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$SELECT term >= 4294967296$$;


--
-- Name: join(text, text, bigint); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom."join"(new_name text, new_address text, lease_ms bigint) RETURNS bigint
    LANGUAGE sql
    AS $$
  INSERT INTO carom.members (id, expires, name, address)
  VALUES ((extract(epoch FROM clock_timestamp()) * 1000)::bigint * 1000 + nextval('carom.joins') % 1000,
          clock_timestamp() + lease_ms * interval '1 ms', new_name, new_address)
  RETURNING id
$$;


--
-- Name: leave(bigint); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.leave(me bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  FOR attempt IN 1 .. 1000 LOOP
    IF carom.try_to_silence(me) THEN
      PERFORM carom.expel(me);
      RETURN;
    END IF;
    PERFORM pg_sleep(0.01);
  END LOOP;
  RAISE lock_not_available USING MESSAGE = 'this server''s earlier statements do not end';
END $$;


--
-- Name: let_go(bigint[]); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.let_go(ids bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  dropped bigint[];
BEGIN
  WITH gone AS (DELETE FROM carom.sessions WHERE id = ANY (ids) AND checkpoint IS NULL RETURNING id)
  SELECT array_agg(id) INTO dropped FROM gone;
  PERFORM carom.drop_contents(dropped);
  UPDATE carom.sessions SET holder = NULL, term = nextval('carom.terms') WHERE id = ANY (ids);
END $$;


--
-- Name: lock_claims(bigint, bigint[], bigint[]); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.lock_claims(me bigint, ids bigint[], terms bigint[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF NOT carom.enter(me) THEN
    RETURN '{}';
  END IF;
  RETURN ARRAY(
    SELECT s.id FROM unnest(ids, terms) c (id, term) JOIN carom.sessions s ON s.id = c.id AND s.term = c.term
    WHERE s.holder IS NOT DISTINCT FROM me ORDER BY s.id FOR UPDATE OF s);
END $$;


--
-- Name: put_mesh(bigint, bytea, bytea, boolean); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.put_mesh(me bigint, new_hash bytea, new_bytes bytea, replaces boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF carom.enter(me) THEN
    INSERT INTO carom.meshes (hash, bytes) VALUES (new_hash, new_bytes)
    ON CONFLICT (hash) DO UPDATE SET bytes = excluded.bytes WHERE replaces;
  END IF;
END $$;


--
-- Name: release(bigint, bytea[]); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.release(me bigint, given_up bytea[]) RETURNS SETOF bytea
    LANGUAGE plpgsql
    AS $$
DECLARE
  freed bigint;
BEGIN
  IF NOT carom.enter(me) THEN
    RETURN;
  END IF;
  DELETE FROM carom.sessions WHERE name = ANY (ARRAY(
    SELECT name FROM carom.sessions
    WHERE name = ANY (given_up) AND holder IS NOT DISTINCT FROM me AND coalesce(id, 0) = 0
    ORDER BY name FOR UPDATE));
  GET DIAGNOSTICS freed = ROW_COUNT;
  RETURN QUERY SELECT name FROM carom.sessions WHERE name = ANY (given_up) AND holder IS NOT DISTINCT FROM me;
  PERFORM carom.count_names(me, -freed);
END $$;


--
-- Name: remove(bigint, bigint[], bigint[]); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.remove(me bigint, ids bigint[], terms bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  freed bigint;
BEGIN
  ids := carom.lock_claims(me, ids, terms);
  PERFORM carom.drop_contents(ids);
  DELETE FROM carom.sessions WHERE id = ANY (ids) AND NOT carom.is_given(term);
  GET DIAGNOSTICS freed = ROW_COUNT;
  UPDATE carom.sessions SET id = NULL, kin = 0, last_position = 0, checkpoint = NULL, part_count = 0
  WHERE id = ANY (ids);
  PERFORM carom.count_names(me, -freed);
END $$;


--
-- Name: renew(bigint, bigint, double precision, boolean); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.renew(me bigint, lease_ms bigint, new_load double precision, leaves boolean) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared(me);
  UPDATE carom.members
  SET expires = clock_timestamp() + lease_ms * interval '1 ms', load = new_load, is_leaving = leaves
  WHERE id = me;
  RETURN FOUND;
END $$;


--
-- Name: reserve(bigint, bytea); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.reserve(me bigint, wanted bytea) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF NOT carom.enter(me) THEN
    RETURN NULL;
  END IF;
  -- The insertion alone would wait for any write to a session of that name.
  IF NOT EXISTS (SELECT FROM carom.sessions WHERE name = wanted) THEN
    INSERT INTO carom.sessions (holder, term, name) VALUES (me, nextval('carom.terms'), wanted)
    ON CONFLICT DO NOTHING;
    PERFORM carom.count_names(me, FOUND::integer);
  END IF;
  RETURN (SELECT term FROM carom.sessions WHERE name = wanted AND holder IS NOT DISTINCT FROM me);
END $$;


--
-- Name: tidy(); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.tidy() RETURNS bigint
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM carom.collect(ARRAY(SELECT hash FROM carom.meshes WHERE stored < now() - interval '10 minutes'));
  RETURN (
    SELECT sum(pg_total_relation_size('carom.' || name))
    FROM unnest('{members, sessions, journal, parts, meshes, mesh_uses}'::text[]) name);
END $$;


--
-- Name: try_to_silence(bigint); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.try_to_silence(member bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF pg_try_advisory_xact_lock(member) THEN
    RETURN true;
  END IF;
  PERFORM pg_terminate_backend(pid) FROM pg_locks
  WHERE locktype = 'advisory' AND mode = 'ShareLock' AND granted AND objsubid = 1
    AND classid::bigint = member >> 32 AND objid::bigint = member & 4294967295
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database());
  RETURN false;
END $$;


--
-- Name: write(bigint, bigint[], bigint[], bigint[], bigint[], bigint[], bytea[], bigint[], bytea[], bigint[], bigint[], bigint[], bytea[], bigint[], bigint[], bigint[], boolean[], bytea[]); Type: FUNCTION; Schema: carom; Owner: -
--

CREATE FUNCTION carom.write(me bigint, ids bigint[], terms bigint[], starts bigint[], stops bigint[], skips bigint[], row_bytes bytea[], new_numbers bigint[], new_names bytea[], new_kins bigint[], use_ids bigint[], use_positions bigint[], use_hashes bytea[], part_ids bigint[], part_positions bigint[], part_numbers bigint[], part_is_last boolean[], part_bytes bytea[]) RETURNS TABLE(stale bigint, lacking bytea)
    LANGUAGE plpgsql
    AS $$
DECLARE
  gained integer := 0;
  written bigint[];
  gap text;
  released bytea[] := use_hashes;  -- One may have been stored just now for a change that is left out.
  i integer;
  new_name bytea;
  new_kin bigint;
BEGIN
  IF NOT carom.enter(me) THEN
    RETURN QUERY SELECT unnest(ids), NULL::bytea;
    RETURN;
  END IF;

  IF cardinality(use_ids) > 0 THEN
    RETURN QUERY SELECT NULL::bigint, missing FROM (
      SELECT unnest(use_hashes)
      EXCEPT SELECT * FROM (SELECT hash FROM carom.meshes WHERE hash = ANY (use_hashes) FOR KEY SHARE) kept
    ) hashes (missing);
    IF FOUND THEN
      RETURN;
    END IF;
  END IF;

  IF cardinality(new_numbers) > 0 THEN
    FOR new_name, i, new_kin IN SELECT * FROM unnest(new_names, new_numbers, new_kins) ORDER BY 1, 2 LOOP
      gained := gained + carom.begin_session(me, ids[i], new_name, terms[i], new_kin, starts[i])::integer;
    END LOOP;
  END IF;

  -- This is the fence. It updates the row even for a change that is repeated, so that its commit too waits
  -- for the disk and for any standby.
  WITH fenced AS (
    UPDATE carom.sessions s
    SET prior_position = last_position, last_position = greatest(last_position, c.stop)
    FROM (SELECT * FROM unnest(ids, terms, starts, stops, skips) c (id, term, start, stop, skip)
          ORDER BY id) c
    WHERE s.id = c.id AND s.term = c.term AND s.holder IS NOT DISTINCT FROM me
    RETURNING s.id, s.prior_position, c.start, c.stop, c.skip
  ), added AS (
    INSERT INTO carom.journal
    SELECT id, at, row_bytes[skip + (at - start)]
    FROM (SELECT *, generate_series(prior_position + 1, stop) AS at FROM fenced
          WHERE start <= prior_position) r
  )
  SELECT coalesce(array_agg(id), '{}'),
         min(format('the stored journal ends at row %s, but rows up to %s were written: '
                    'the database has lost commits', prior_position, start))
           FILTER (WHERE start > prior_position)
  INTO written, gap FROM fenced;
  IF gap IS NOT NULL THEN
    RAISE data_corrupted USING MESSAGE = gap;
  END IF;

  IF cardinality(use_ids) > 0 THEN
    INSERT INTO carom.mesh_uses AS old
    SELECT u.id, max(u.at), u.hash
    FROM unnest(use_ids, use_positions, use_hashes) u (id, at, hash) JOIN carom.sessions s ON s.id = u.id
    WHERE u.id = ANY (written) AND u.at >= coalesce(s.checkpoint, 0) GROUP BY u.id, u.hash
    ON CONFLICT (session, hash) DO UPDATE SET position = greatest(old.position, excluded.position);
  END IF;

  FOR i IN 1 .. cardinality(part_ids) LOOP
    CONTINUE WHEN part_ids[i] <> ALL (written);
    released := released || carom.add_part(
      part_ids[i], part_positions[i], part_numbers[i]::integer, part_is_last[i], part_bytes[i]);
  END LOOP;

  IF cardinality(released) > 0 THEN
    PERFORM carom.collect(released);
  END IF;
  IF gained > 0 THEN
    PERFORM carom.count_names(me, gained);
  END IF;
  IF cardinality(written) < cardinality(ids) THEN
    RETURN QUERY SELECT id, NULL::bytea FROM unnest(ids) id WHERE id <> ALL (written);
  END IF;
END $$;


--
-- Name: format; Type: TABLE; Schema: carom; Owner: -
--

CREATE TABLE carom.format (
    version integer NOT NULL
);


--
-- Name: joins; Type: SEQUENCE; Schema: carom; Owner: -
--

CREATE SEQUENCE carom.joins
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: journal; Type: TABLE; Schema: carom; Owner: -
--

CREATE TABLE carom.journal (
    session bigint NOT NULL,
    "position" bigint NOT NULL,
    bytes bytea NOT NULL
)
WITH (autovacuum_vacuum_cost_delay='0', toast.autovacuum_vacuum_cost_delay='0');
ALTER TABLE ONLY carom.journal ALTER COLUMN bytes SET STORAGE EXTERNAL;


--
-- Name: members; Type: TABLE; Schema: carom; Owner: -
--

CREATE TABLE carom.members (
    id bigint NOT NULL,
    expires timestamp with time zone NOT NULL,
    load double precision DEFAULT 0 NOT NULL,
    names bigint DEFAULT 0 NOT NULL,
    is_leaving boolean DEFAULT false NOT NULL,
    name text NOT NULL,
    address text NOT NULL
)
WITH (fillfactor='50');


--
-- Name: mesh_uses; Type: TABLE; Schema: carom; Owner: -
--

CREATE TABLE carom.mesh_uses (
    session bigint NOT NULL,
    "position" bigint NOT NULL,
    hash bytea NOT NULL
);


--
-- Name: meshes; Type: TABLE; Schema: carom; Owner: -
--

CREATE TABLE carom.meshes (
    stored timestamp with time zone DEFAULT now() NOT NULL,
    hash bytea NOT NULL,
    bytes bytea NOT NULL
);
ALTER TABLE ONLY carom.meshes ALTER COLUMN bytes SET STORAGE EXTERNAL;


--
-- Name: parts; Type: TABLE; Schema: carom; Owner: -
--

CREATE TABLE carom.parts (
    session bigint NOT NULL,
    "position" bigint NOT NULL,
    part integer NOT NULL,
    bytes bytea NOT NULL
)
WITH (autovacuum_vacuum_cost_delay='0', toast.autovacuum_vacuum_cost_delay='0');
ALTER TABLE ONLY carom.parts ALTER COLUMN bytes SET STORAGE EXTERNAL;


--
-- Name: secret; Type: TABLE; Schema: carom; Owner: -
--

CREATE TABLE carom.secret (
    is_the_one boolean DEFAULT true NOT NULL,
    bytes bytea NOT NULL,
    CONSTRAINT secret_is_the_one_check CHECK (is_the_one)
);


--
-- Name: terms; Type: SEQUENCE; Schema: carom; Owner: -
--

CREATE SEQUENCE carom.terms
    START WITH 4294967296
    INCREMENT BY 1
    MINVALUE 4294967296
    NO MAXVALUE
    CACHE 1;


--
-- Name: uptime; Type: TABLE; Schema: carom; Owner: -
--

CREATE UNLOGGED TABLE carom.uptime (
    is_the_one boolean DEFAULT true NOT NULL,
    since timestamp with time zone NOT NULL,
    CONSTRAINT uptime_is_the_one_check CHECK (is_the_one)
);


--
-- Data for Name: format; Type: TABLE DATA; Schema: carom; Owner: -
--

COPY carom.format (version) FROM stdin;
1
\.


--
-- Data for Name: journal; Type: TABLE DATA; Schema: carom; Owner: -
--

COPY carom.journal (session, "position", bytes) FROM stdin;
1107374680984067443	2	\\x0a2c0a2a0a28eb76c7d0c9428e6cc5e27b5db2258a21110ede0f8f2fb0f6186247140e32032e4f71b91c5ad47f2ed9b40917fed921e3
1107374680984067443	3	\\x0a6912670a300a2e0a180000000000000040000000000000f03f000000000000000019000000000000e03f32090900000000000000000a0c8201090a05636f756e74100212100a05737061776e113cef9ce8983a5b321a130893bff183a1f99803100a1a04080210011a004d16db87b48445c7
1107374680984067443	4	\\x0a3212300a0c8201090a05636f756e74101412100a056c6174657211f877572f57e046e41a0e0893bff183a1f9980310c8012001ce687e7430055e20
1107374680984067443	5	\\x0a540a520a50877bae733565c9e65e2bb2d1d1026668fd6af351b2d87a99505304f1d97b645b29754ff7754a7479313db63146a25acf0eb5d566564b8f84962baa056a2c6e4921c0a7ffcbfc7e530529db256f76df244c38f6dd608b1300
7452480160619487321	2	\\x0a180a160a14630abbd8ee05dc7aa883abf01af87bcf2a61533dc372c6b2764acc7f
895872356309454951	2	\\x0a5632540a10080112034164611a077468726f7765721a1161646472657373203132372e302e302e31220f0a046a6f696e11be319e70a39909fc2a1a66776e617537353734646376356e7269387563347a6863653971300136ae30cdcbc7431e
895872356309454951	3	\\x0a4532430a0e08021202426f1a066b65657065721a1161646472657373203132372e302e302e3122002a1a65787a667a767a723473636b796970666a6971776e617a6e6a743002a7f5cf385958d2f2
895872356309454951	4	\\x0a5832560a10080112034164611a077468726f7765721a1161646472657373203132372e302e302e31220f0a046a6f696e11be319e70a39909fc2a1a66776e617537353734646376356e7269387563347a6863653971300138010a2512230a157a130a077468726f776572120812060a0462616c6c20012a0808012a04080110010a080a060a049ba356015e43df51fe64bbfd
895872356309454951	5	\\x0a600a5e0a5cc9428e6cc5e27b5db2258a21110ede0f8f2fb0f6186247140e32032e4f71b91c5ad47f2e04df4495612590d69d032d1b0267d414bbb9c9f5ccc82aa7f2f6f730e36e8ff30e0ec8d407d85ad348df50db75ef8eb775e2b6bea8a278810a0f120d0a0b8201080a046869747318020a0822061204083610010a7c0a7a0a78941e3968ba1133c07197660cd1b97d2d33102eea6ed75948782dd8d97f385f3d354e5827262e096b1a73a7bc433c4be11084a229e7c371fd8a3239ca6ca139bcea6e698fe6a404662fde14bf8e9b751ff6c68271f68b3c01dfa828610030f57d6861635bea71e8b35c6b1e16560ca5518dbec2a65f9efa130a0912070a051a030a01010ade070adb070ad80709754edec1640ed095ca8f5efba142c6ba937c5d2d10bdee104e0835eb375725214dc0c2b9529b45e16021ab7adc03ec3cd4c49a451df38d8343454e269d10c8898e8878a4eee5a200f6fcb91832793ea0f902683bb7a12817271ffca8e4fc86a68f65e3fb5bc3fd9bf26ba416cfb15aef58ac9f24cfe7112f620a0212852be2032bec8289cef501dddd6269abc841caf9772d4f8cc0a62ff327387a7893884b9451d28edb91f425d521620daebe676e149dd0e78d83683c585c39151976d0949264dd8666a3d2b1530af90de06d3a71b9925ad0a285073f2a86ac939c85b09edf47c96166d2ed03d69ea27a93bfa9872d4e00136baf9b65fa5496c2a7a2ab37dbe7c787dcaecd9e8feb920dd59c37705be1b800d348fd0cc1aa1fa949a86da19c76aad2756dbcb9596b2a54d1461e27af29f595047188ed5b42d188b47fdb8cc588a014a68a222206d6f511b814796d8672be8545de5d67d44451895e91bb9f624d70eb66917e569ce3ad200d49b44a6b7cdeeba529a3c05176c9076ea3e6da1b5fbf2025064d643460cb8a5e699f51b406ce684ca2a7cda36c9b810d0ebcc2ee882644d5ae052ce8d9181b95fe8e0425a949920146841b7977f92784c95fcfc912b6ea7e3af5994e183189900f0ce95dc50ea7d8b126576935d79698bbc85df1097318ba6b8d7a9ba0978e98345b6b477e872dd2937cc810587e9b6d16b3b9517d74247addf9306421971e5d6cde15ef91c92b6e9de3ec089ec903ed9b7e7f9086af1bdd1d4606078d0237489f6d48ba4e4766c04f3b0141ae45389fd1a838091d5599b9d109a7f40ffe267a66aa393a1bfadbf534f6afbf84d81ae0db393cab43f052f02a7ac50e27a3efdc049296a2c44c2fe8074777073e905c2c3b1d373df29bb7472853be2d93c5add79d828abfc471263fe1388bb3765687f257706e74b1dda29d8281c086af97819cf508ef2840797478996c565ac5c4dfd040cdd6c1896a874e9c07bc857faabaa69209cb5eb8a9d67ae79f9651c481593017e4ada6384a551ca140c32cbc2c332424e56b182cfc108cffd1f5c9feeb2a3fbf28ed67bac3578d81f12bd5b9d9cacc09b0e74f1e76274c6f81b628a084d2509098dde386ec360efabf878978a30f53ab0f7fad4c738881258c62b0765b35494abeedff7a46e093af9d95bb96b15d77ef580149125c82a492e9249be5ca312e0e238ec3dd978aee5762999d74555d261835979d64660a503b3e8cde17ad20b86bad88caf277f3b6804537746f8ce2626c1996b91a754cac17b274a60d951939112741d8b4910c701cff592cb29eca2c7f57174c4508b6970bd226e028b750faa9899d4182ae7653bd9dc221d6e2d93566122866216feb03350d63c533fa16c4bdf37e
895872356309454951	6	\\x0a2a12280a268a01230a210a036b6579121a66776e617537353734646376356e7269387563347a6863653971678df90fe8d04f10
3297247411240523593	2	\\x0a2c0a2a0a28a1f77ade502610267eebda49279ee40118a954a9d55427d26f0b0e95d924a204a4806ed83f9967a70a0f120d0a0b5a091100000000000000405aa6e869ec9ea4b2
\.


--
-- Data for Name: members; Type: TABLE DATA; Schema: carom; Owner: -
--

COPY carom.members (id, expires, load, names, is_leaving, name, address) FROM stdin;
1798569371262001	1970-01-01 00:00:00+00	0	4	f	sample	127.0.0.1:42649
\.


--
-- Data for Name: mesh_uses; Type: TABLE DATA; Schema: carom; Owner: -
--

COPY carom.mesh_uses (session, "position", hash) FROM stdin;
1107374680984067443	1	\\x38396231613563326265373638363934346535653635326532313035306564353766306336663733666532323031626331663638376666653766636339663139
7452480160619487321	1	\\x38396231613563326265373638363934346535653635326532313035306564353766306336663733666532323031626331663638376666653766636339663139
\.


--
-- Data for Name: meshes; Type: TABLE DATA; Schema: carom; Owner: -
--

COPY carom.meshes (stored, hash, bytes) FROM stdin;
2026-12-29 18:36:11.402239+00	\\x38396231613563326265373638363934346535653635326532313035306564353766306336663733666532323031626331663638376666653766636339663139	\\x124800000000000049c0000000000000000000000000000049c00000000000004940000000000000000000000000000049c00000000000000000000000000000000000000000000049401a03000201
\.


--
-- Data for Name: parts; Type: TABLE DATA; Schema: carom; Owner: -
--

COPY carom.parts (session, "position", part, bytes) FROM stdin;
1107374680984067443	1	0	\\x0a110a066372656174651132d5e3f61ca7a4b321a53b05d3a77d19832abd01090000000000004e401a18000000000000000000000000000024c0000000000000000032560a05666c6f6f723a421a403839623161356332626537363836393434653565363532653231303530656435376630633666373366653232303162633166363837666665376663633966313962090900000000000000003a230a180000000000000000000000000000f03f000000000000000019000000000000d03f5a008a010e0a046b696e64120673616d706c65a201070a05636f756e743093bff183a1f998033a0b080111000000000000f03f52040a00120060013f2d1507e0b69286
7452480160619487321	1	0	\\x0a0021a53b05d3a77d198330dceef583a1f998033a0b080111000000000000f03f4a0052040a00120060013eed4db8484e396d
7452480160619487321	1	1	\\x894341524f4d20534e415053484f540d0a01000000c0000000da19d61b4b701fdd0abd01090000000000004e401a18000000000000000000000000000024c0000000000000000032560a05666c6f6f723a421a403839623161356332626537363836393434653565363532653231303530656435376630633666373366653232303162633166363837666665376663633966313962090900000000000000003a230a180000000000000000000000000000f03f000000000000000019000000000000d03f5a008a010e0a046b696e64120673616d706c65a201070a05636f756e740df0503606f191c4
7452480160619487321	1	2	\\xb601000039ed9a3a552dbe2d12b303081e1003180220012802320764656661756c743a7f0a18000000000000000000000000000024c00000000000000000121800000000000000000000000000000000000000000000000019000000000000000021fca9f1d24d62503f32121114ae47e17a14de3f19000000000000f03f39000000000000000042180000000000000000000000000000000000000000000000004a00429402080112ad010a05666c6f6f723a421a40383962316135633262653736383639343465356536353265323130353065643537663063366637336665323230316263316636383766666537666363396631394a1800000000000000000000000000000000000000000000000052180000000000000000000000000000000000000000000000005a18000000000000f03f000000000000f03f000000000000f03f62090900000000000000006a0764656661756c742260000000000000000000000000000000000000000000000000000000000000f03f000000000000000000000000000000000000000000000000000000000000f03f000000000000000000000000000000000000000000000000000000000000f03f50028a01030a0102a2b70ffd9a17bf8a
7452480160619487321	1	3	\\x13000000cc741216c2ee6ff71a1108c801120c8201090a05636f756e741014bde1201c6a64f34e
7452480160619487321	1	4	\\xfa000000787ce9a7e950cfd32af7010a7e080111000000000000d03f19000000000000f03f21000000000000f03f5a480000000000000000000000000000d03f0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000601769c46fbaed9a3d703f70028101000000000000f07f0a75080211000000000000e03f19000000000000f03f5a480000000000000040000000000000e03f0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000601c69c15d51f1029e903f70028101000000000000f07f197f53acda5cde0f
7452480160619487321	1	5	\\x02000000313bd18431fa5c253a00a3be63bb92fa387e
895872356309454951	1	0	\\x0a0021a51e07918566ad842aab01090000000000004e40322e0a04686f6f70220909000000000000f03f4a180000000000000840000000000000000000000000000000008801015a009a012d0a077468726f7765721a220a2012180000000000001440000000000000000000000000000000003a0462616c6c9a01080a066b6565706572a201060a0468697473aa011d0a0808021a04686f6f7012060a04686974731a0909000000000000e03fb2010919000000000020ac40308082f783a1f998033a0b080111000000000000f03f52040a0012006001d1767f188565f34e
3297247411240523593	1	0	\\x0a0021d7b296bac41a0a5f2a5c090000000000004e40321e1a1a0a1800000000000014400000000000001440000000000000144040013a25500a5a180000000000000040000000000000004000000000000000406100000000000014405a00a201070a05636f756e74309e86fb83a1f998033a0b080011000000000000f03f52040a00120060016e65a5bd31814c76
\.


--
-- Data for Name: secret; Type: TABLE DATA; Schema: carom; Owner: -
--

COPY carom.secret (is_the_one, bytes) FROM stdin;
\.


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: carom; Owner: -
--

COPY carom.sessions (id, holder, term, kin, last_position, prior_position, checkpoint, part_count, name) FROM stdin;
1107374680984067443	1798569371262001	4294967296	-9000024220569879643	5	4	1	1	\\x79617264
7452480160619487321	1798569371262001	4294967297	-9000024220569879643	2	1	1	6	\\x636f7079
895872356309454951	1798569371262001	4294967298	-8886333765882274139	6	5	1	1	\\x6d61746368
3297247411240523593	1798569371262001	4294967299	6848315615616611031	2	1	1	1	\\x72756e6e696e67
\.


--
-- Data for Name: uptime; Type: TABLE DATA; Schema: carom; Owner: -
--

COPY carom.uptime (is_the_one, since) FROM stdin;
t	-infinity
\.


--
-- Name: joins; Type: SEQUENCE SET; Schema: carom; Owner: -
--

SELECT pg_catalog.setval('carom.joins', 1, true);


--
-- Name: terms; Type: SEQUENCE SET; Schema: carom; Owner: -
--

SELECT pg_catalog.setval('carom.terms', 4294967299, true);


--
-- Name: journal journal_pkey; Type: CONSTRAINT; Schema: carom; Owner: -
--

ALTER TABLE ONLY carom.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (session, "position");


--
-- Name: members members_pkey; Type: CONSTRAINT; Schema: carom; Owner: -
--

ALTER TABLE ONLY carom.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (id);


--
-- Name: mesh_uses mesh_uses_pkey; Type: CONSTRAINT; Schema: carom; Owner: -
--

ALTER TABLE ONLY carom.mesh_uses
    ADD CONSTRAINT mesh_uses_pkey PRIMARY KEY (session, hash);


--
-- Name: meshes meshes_pkey; Type: CONSTRAINT; Schema: carom; Owner: -
--

ALTER TABLE ONLY carom.meshes
    ADD CONSTRAINT meshes_pkey PRIMARY KEY (hash);


--
-- Name: parts parts_pkey; Type: CONSTRAINT; Schema: carom; Owner: -
--

ALTER TABLE ONLY carom.parts
    ADD CONSTRAINT parts_pkey PRIMARY KEY (session, "position", part);


--
-- Name: secret secret_pkey; Type: CONSTRAINT; Schema: carom; Owner: -
--

ALTER TABLE ONLY carom.secret
    ADD CONSTRAINT secret_pkey PRIMARY KEY (is_the_one);


--
-- Name: sessions sessions_id_key; Type: CONSTRAINT; Schema: carom; Owner: -
--

ALTER TABLE ONLY carom.sessions
    ADD CONSTRAINT sessions_id_key UNIQUE (id);


--
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: carom; Owner: -
--

ALTER TABLE ONLY carom.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (name);


--
-- Name: uptime uptime_pkey; Type: CONSTRAINT; Schema: carom; Owner: -
--

ALTER TABLE ONLY carom.uptime
    ADD CONSTRAINT uptime_pkey PRIMARY KEY (is_the_one);


--
-- Name: mesh_uses_hash_idx; Type: INDEX; Schema: carom; Owner: -
--

CREATE INDEX mesh_uses_hash_idx ON carom.mesh_uses USING btree (hash);


--
-- Name: sessions_holder_idx; Type: INDEX; Schema: carom; Owner: -
--

CREATE INDEX sessions_holder_idx ON carom.sessions USING btree (holder);


--
-- Name: sessions_kin_id_idx; Type: INDEX; Schema: carom; Owner: -
--

CREATE INDEX sessions_kin_id_idx ON carom.sessions USING btree (kin, id) WHERE (holder IS NULL);


--
-- Name: mesh_uses mesh_uses_hash_fkey; Type: FK CONSTRAINT; Schema: carom; Owner: -
--

ALTER TABLE ONLY carom.mesh_uses
    ADD CONSTRAINT mesh_uses_hash_fkey FOREIGN KEY (hash) REFERENCES carom.meshes(hash);


--
-- PostgreSQL database dump complete
--

\unrestrict xWPahefb5zAfwzmPnci2CctP2ZSUz2mT53HYJNx1EJBXIaJaKWMSRYbCnifawE8

