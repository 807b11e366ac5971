"""The workspace: versions, shards, candidates and snapshots."""
