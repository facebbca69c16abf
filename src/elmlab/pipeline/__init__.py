"""These modules run a study: they turn its config into jobs, and the jobs' output into result rows."""
