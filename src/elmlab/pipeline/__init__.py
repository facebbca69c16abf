"""How a study is run: from its config to jobs, and from jobs to result rows."""
