-- When the joiner finds that a trace is still running, it clears `has_root` and notes which span the trace awaits.
-- So `has_root` says that the trace may be complete, and is to be looked at after `settle`.
ALTER TABLE scorestream.span_traces
    ADD awaited text COLLATE "C",  -- as spans/completeness.py gives it
    ADD provisional boolean NOT NULL DEFAULT false,  -- whether its outcome was written before its run was over
    ADD renewed_at timestamptz;  -- when an outcome that follows a provisional one was last written

UPDATE scorestream.span_traces SET provisional = true
WHERE state <> 'sealed' AND NOT has_root AND outcome_digest IS NOT NULL;
