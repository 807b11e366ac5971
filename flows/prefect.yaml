# The nightly flow on a Prefect work pool, in place of `bidforge schedule`. The pool's workers need bidforge installed.
# Set the workspace and the time zone, then:
#   prefect work-pool create bidforge --type process
#   prefect deploy --prefect-file flows/prefect.yaml --all
#   prefect worker start --pool bidforge

deployments:
  - name: overnight
    entrypoint: bidforge.flows.nightly.nightly
    work_pool:
      name: bidforge
    schedules:
      - cron: "0 1 * * *"
        timezone: UTC
    parameters:
      workspace: /srv/bidforge/workspace
      profile: # the keys of configs/default.toml
        minutes: 420
        solve_share: 0.3
