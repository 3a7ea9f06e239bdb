-- The training run or experiment that an outcome belongs to. It is null for production.
ALTER TABLE scorestream.standing_outcomes ADD offline_run text;
