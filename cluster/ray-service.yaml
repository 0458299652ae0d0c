# The HTTP service over a batch's graphs and a step model: serve/config.yaml on KubeRay.
# See docs/cluster.md.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: procedural-service
spec:
  serveConfigV2: |
    http_options:
      host: 0.0.0.0  # The pod's own address, behind a ClusterIP Service.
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
  rayClusterConfig:
    rayVersion: "2.61.0"
    authOptions:
      mode: token  # The operator makes the token, in a Secret named after the RayCluster.
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      idleTimeoutSeconds: 300
    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams:
        num-cpus: "0"
        disable-usage-stats: "true"
      template:
        spec:
          securityContext: &user {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
          volumes: &volumes
            - name: models
              persistentVolumeClaim: {claimName: procedural-models}
          containers:
            - name: ray-head
              image: REPLACE_REGISTRY/procedural:0.1.0-cpu
              ports:
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
                - {name: serve, containerPort: 8000}
              envFrom: &s3
                - secretRef: {name: procedural-s3}
              env: &env
                - {name: HF_HOME, value: /models}
                - {name: RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO, value: "1"}
                - name: RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH
                  value: procedural.service.guards.for_proxy
                - name: HF_TOKEN
                  valueFrom:
                    secretKeyRef: {name: procedural-hugging-face, key: token, optional: true}
                - name: PROCEDURAL_TOKEN
                  valueFrom:
                    secretKeyRef: {name: procedural-service, key: token}
              volumeMounts: &mounts
                - {name: models, mountPath: /models}
              resources:
                requests: {cpu: 2, memory: 8Gi}
                limits: {cpu: 2, memory: 8Gi}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            securityContext: *user
            volumes: *volumes
            containers:
              - name: ray-worker
                image: REPLACE_REGISTRY/procedural:0.1.0-cpu
                envFrom: *s3
                env: *env
                volumeMounts: *mounts
                resources:
                  requests: {cpu: 4, memory: 16Gi}
                  limits: {cpu: 4, memory: 16Gi}
