-- The time of the reviewer's newest votes on the trace. While the stored votes are older, those are still in Kafka.
ALTER TABLE scorestream.review_draws ADD COLUMN voted_at timestamptz;
