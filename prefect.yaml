# `council nightly` deploys these on one machine. For a server of your own:
#   prefect work-pool create council --type process
#   prefect deploy --all
# Workers import the flows from their own installation of council, and take endpoints and keys from
# their own COUNCIL_* variables. The `default` queue belongs on the machine that holds the history.
name: council
pull:
  # Without a step, Prefect would copy the folder that it was deployed from into every run.
  - prefect.deployments.steps.set_working_directory:
      directory: .

definitions:
  home: &home
    name: council
    work_queue_name: default
  one_at_a_time: &one_at_a_time
    limit: 1
    collision_strategy: CANCEL_NEW

deployments:
  - name: nightly
    entrypoint: council.flows.nightly.nightly_flow
    work_pool: *home
    concurrency_limit: *one_at_a_time
    schedules:
      - {cron: "0 2 * * *", timezone: UTC}

  - name: on-demand
    entrypoint: council.flows.scan.scan_flow
    work_pool: *home

  - name: missed-night
    entrypoint: council.flows.nightly.missed_night_flow
    work_pool: *home
    concurrency_limit: *one_at_a_time
    schedules:
      - {cron: "0 9 * * *", timezone: UTC}

  - name: outcomes
    entrypoint: council.flows.learning.outcomes_flow
    work_pool: *home
    concurrency_limit: *one_at_a_time
    schedules:
      - {cron: "0 12 * * *", timezone: UTC}

  - name: calibration
    entrypoint: council.flows.learning.calibration_flow
    work_pool: *home
    concurrency_limit: *one_at_a_time
    schedules:
      - {cron: "0 14 * * 0", timezone: UTC}

  - name: deliberation
    entrypoint: council.flows.deliberation.deliberation_flow
    work_pool: *home

  - name: shard
    entrypoint: council.flows.shards.shard_flow
    work_pool:
      name: council
      work_queue_name: shards
