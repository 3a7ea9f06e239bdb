-- What each trace was first sent with to the route for rewards, so that a repeat is told from other content.
CREATE TABLE scorestream.reward_requests (
    trace_urn text COLLATE "C" NOT NULL,
    tenant_id text COLLATE "C" NOT NULL,
    content_hash text COLLATE "C" NOT NULL,
    "timestamp" timestamptz NOT NULL,  -- the outcome's
    PRIMARY KEY (trace_urn, tenant_id)
);
