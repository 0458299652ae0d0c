# For `serve deploy serve/config.yaml`. See docs/service.md.
#
# Start every node of the cluster with these, since its proxy reads them:
#   RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH=procedural.service.guards.for_proxy
#   PROCEDURAL_TOKEN=...   (needed for any host but loopback)
# And with RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO=1, so that a replica sees only the GPUs it asks for.
http_options:
  host: 127.0.0.1
  port: 8000
  request_timeout_s: 60
applications:
  - name: procedural
    import_path: procedural.service.application:from_arguments
    route_prefix: /
    args:  # Leave out either folder, and its deployments below.
      graphs: s3://REPLACE_BUCKET/graphs
      model: s3://REPLACE_BUCKET/model
      service: {max_replicas: 4}
    deployments:  # A replica that asks for a CPU makes the cluster grow.
      - {name: Gateway, ray_actor_options: {num_cpus: 0.5}}
      - {name: Encoder, ray_actor_options: {num_cpus: 0.5}}
      - {name: Model, ray_actor_options: {num_cpus: 0.5}}
      - {name: Solver, ray_actor_options: {num_cpus: 0.5}}
