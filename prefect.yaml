# The deployments. `dream serve` registers them by itself. For a server and a worker of your own:
#
#   prefect work-pool create dream --type process
#   prefect deploy --all
#   prefect worker start --pool dream
#
# The worker needs agent-dreaming installed. See docs/prefect.md.
name: agent-dreaming

# The schedule and its time zone come from dream.toml. Deploy again after changing them.
build:
  - consolidation.orchestration.deployments.read_settings:
      id: dream

# The flows are imported from the installed package, so there is no code to fetch.
pull: []

definitions:
  work_pool: &pool
    name: dream
    job_variables:
      env:
        DREAM_CONFIG: "{{ dream.config }}"
        DREAM_HOME: "{{ dream.home }}"
        DO_NOT_TRACK: "1"
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
        PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS: "false"

deployments:
  - name: nightly
    entrypoint: consolidation.flows.nightly.nightly
    tags: [dream]
    work_pool: *pool
    schedules:
      - cron: "{{ dream.cron }}"
        timezone: "{{ dream.timezone }}"

  - name: rerun
    entrypoint: consolidation.flows.rerun.rerun
    tags: [dream]
    work_pool: *pool

  - name: review
    entrypoint: consolidation.flows.review.review
    tags: [dream]
    work_pool: *pool
