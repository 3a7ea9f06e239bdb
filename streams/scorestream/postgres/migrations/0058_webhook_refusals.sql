-- A failed POST is noted for the agent that its message was about, so that no other tenant is shown it.
ALTER TABLE scorestream.alert_problems
    DROP CONSTRAINT alert_problems_pkey, ADD tenant_id text COLLATE "C", ADD agent text COLLATE "C";
ALTER TABLE scorestream.alert_problems REPLICA IDENTITY FULL;
INSERT INTO scorestream.alert_problems (alert, problem, tenant_id, agent)
SELECT DISTINCT p.alert, p.problem, d.tenant_id, d.agent
FROM scorestream.alert_problems p
JOIN scorestream.alert_deliveries d ON d.alert = p.alert AND d.attempts > 0
JOIN scorestream.alert_states s ON (s.alert, s.tenant_id, s.agent) = (d.alert, d.tenant_id, d.agent);
DELETE FROM scorestream.alert_problems WHERE tenant_id IS NULL;
ALTER TABLE scorestream.alert_problems
    ADD PRIMARY KEY (alert, tenant_id, agent), REPLICA IDENTITY DEFAULT,
    ADD FOREIGN KEY (alert, tenant_id, agent) REFERENCES scorestream.alert_states ON DELETE CASCADE;

-- The alerts whose webhook has answered 410. An address is a secret, so only its hash is kept.
CREATE TABLE scorestream.stopped_webhooks (
    alert text COLLATE "C" PRIMARY KEY REFERENCES scorestream.alerts ON DELETE CASCADE,
    address_hash text NOT NULL
);
