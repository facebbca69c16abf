# This overrides any --profile key by key, so it must not set `cores`.
rerun-incomplete: true
keep-going: true
scheduler: greedy
