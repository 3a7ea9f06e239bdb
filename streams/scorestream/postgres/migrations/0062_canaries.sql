-- An alert's filters and the variant that it is judged against, as its settings have them.
ALTER TABLE scorestream.alerts ADD filters jsonb NOT NULL DEFAULT '{}', ADD against text;

-- For an alert with `against`: the time from which the other variant's traces counted.
ALTER TABLE scorestream.alert_states ADD counted_from timestamptz;
