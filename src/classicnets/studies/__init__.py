"""Many runs: a sweep's jobs, and their ranking."""
