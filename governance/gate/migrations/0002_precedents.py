from django.db import migrations

NO_RUN = "00000000-0000-0000-0000-000000000000"

# A function, because each of its queries sees what was committed while it waited for the lock; one statement would not.
# Each query is worded to match one index of actions_action.
PRECEDENTS = f"""
CREATE FUNCTION gate_precedents(
    turn text, proposer bigint, request_key text, same text, in_run uuid, moment timestamptz,
    repeats_since timestamptz, most_waiting bigint, credits_since timestamptz,
    OUT earlier uuid, OUT said text, OUT too_many_waiting boolean, OUT spent bigint
) LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    -- Plans are kept, so one made while the tables were small must not scan them once a burst has filled them.
    -- This lasts for the transaction, and so covers the checks of the new rows' foreign keys too.
    PERFORM pg_advisory_xact_lock(hashtextextended(turn, 0)), set_config('enable_seqscan', 'off', true);

    SELECT feedback INTO said FROM actions_action
    WHERE agent_id = proposer AND fingerprint = same AND overruled_at IS NOT NULL
      AND CASE WHEN in_run IS NULL THEN overruled_at > repeats_since ELSE run_id = in_run END
    ORDER BY overruled_at DESC LIMIT 1;

    IF request_key IS NOT NULL THEN
        SELECT id INTO earlier FROM actions_action WHERE agent_id = proposer AND idempotency_key = request_key;
    ELSIF said IS NULL THEN
        SELECT id INTO earlier FROM actions_action
        WHERE agent_id = proposer AND fingerprint = same AND status LIKE 'held%'
          AND coalesce(run_id, '{NO_RUN}') = coalesce(in_run, '{NO_RUN}')
          AND overruled_at IS NULL AND expires_at > moment LIMIT 1;
    END IF;

    too_many_waiting := false;
    IF most_waiting > 0 THEN
        SELECT count(*) >= most_waiting INTO too_many_waiting FROM actions_action
        WHERE agent_id = proposer AND status LIKE 'held%';
    END IF;

    IF credits_since IS NOT NULL THEN
        SELECT coalesce(sum(cost), 0) INTO spent FROM actions_action
        WHERE agent_id = proposer AND created_at >= credits_since;
    END IF;
END $$
"""


class Migration(migrations.Migration):
    dependencies = [("gate", "0001_initial"), ("actions", "0003_expired_index")]

    operations = [migrations.RunSQL([PRECEDENTS], "DROP FUNCTION gate_precedents")]
