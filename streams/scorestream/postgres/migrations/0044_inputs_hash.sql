-- A hash of what a result's selectors found. A changed outcome in which they find the same keeps the result.
ALTER TABLE scorestream.results ADD inputs_hash text COLLATE "C";
