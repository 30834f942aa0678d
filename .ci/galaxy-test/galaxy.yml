# A throwaway server for tests. .ci/galaxy fills in @RUN@.
galaxy:
  data_dir: "@RUN@/data"
  managed_config_dir: "@RUN@/data/config"
  database_connection: sqlite:///@RUN@/galaxy.sqlite?isolation_level=IMMEDIATE&timeout=120
  tool_config_file: "@RUN@/tool_conf.xml"
  tool_data_path: "@RUN@/data/tool-data"
  tool_data_table_config_path: "@RUN@/tools/tool_data_table_conf.xml.test"
  data_manager_config_file: "@RUN@/tools/data_manager_conf.xml"
  tool_sheds_config_file: "@RUN@/tool_sheds_conf.xml"
  sanitize_allowlist_file: "@RUN@/allowlist.txt"
  id_secret: local-test-only
  bootstrap_admin_api_key: local-test-key
  admin_users: planemo@galaxyproject.org,dev@example.org
  log_level: INFO

  # The tools run from NANOTEXT_ENV, and nothing is fetched.
  dependency_resolvers: [{type: galaxy_packages, base_path: "@RUN@/deps", versionless: true}]
  conda_auto_init: false
  conda_auto_install: false
  involucro_auto_init: false
  enable_mulled_containers: false
  enable_tool_recommendations: false
  tool_training_recommendations: false
  gtn_database_refresh_interval: 0
  enable_old_display_applications: false

  # One worker that stays up does uploads and metadata, which otherwise start a new Python for every dataset.
  enable_celery_tasks: true
  metadata_strategy: directory_celery
  amqp_internal_connection: sqlalchemy+sqlite:///@RUN@/queue.sqlite?isolation_level=IMMEDIATE&timeout=120
  celery_conf:
    result_backend: db+sqlite:///@RUN@/results.sqlite?isolation_level=IMMEDIATE&timeout=120
  job_config:
    runners:
      local: {load: "galaxy.jobs.runners.local:LocalJobRunner", workers: 3}
    execution:
      default: local
      environments:
        local: {runner: local}
