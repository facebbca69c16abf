"""From a config to jobs, and from jobs to result rows."""
