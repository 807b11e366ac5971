# Both flows on a Prefect work pool. Its workers need bidforge installed, and nothing from this folder.
# Set the workspace, which must be a full path, and the time zone. Then:
#   prefect work-pool create bidforge --type process
#   prefect deploy --prefect-file flows/prefect.yaml --all
#   prefect worker start --pool bidforge
#   prefect deployment run bidforge-generate/on-demand

# With no pull step, Prefect would have each worker copy the folder that this was deployed from.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

deployments:
  - name: on-demand
    entrypoint: bidforge.flows.generation.generation
    work_pool:
      name: bidforge
    parameters:
      workspace: &workspace /srv/bidforge/workspace
      profile: # the keys of configs/default.toml
        minutes: 3

  - name: overnight
    entrypoint: bidforge.flows.nightly.nightly
    work_pool:
      name: bidforge
    schedules:
      - cron: "0 1 * * *"
        timezone: UTC
    parameters:
      workspace: *workspace
      profile:
        minutes: 420
        solve_share: 0.15
