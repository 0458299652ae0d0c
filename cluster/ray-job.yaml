# One batch, on a cluster that lasts only as long. See docs/cluster.md.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: procedural-batch
spec:
  entrypoint: >-
    python /opt/procedural/jobs/batch.py s3://REPLACE_BUCKET/transcripts
    --out s3://REPLACE_BUCKET/graphs --set cluster.gpu=true
  backoffLimit: 1  # The second try redoes only what failed.
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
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
              envFrom: &s3
                - secretRef: {name: procedural-s3}
              env: &env
                - {name: HF_HOME, value: /models}
                - {name: RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO, value: "1"}
                - name: HF_TOKEN
                  valueFrom:
                    secretKeyRef: {name: procedural-hugging-face, key: token, optional: true}
              volumeMounts: &mounts
                - {name: models, mountPath: /models}
              resources:
                requests: {cpu: 4, memory: 16Gi}
                limits: {cpu: 4, memory: 16Gi}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 16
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
                  requests: {cpu: 8, memory: 32Gi}
                  limits: {cpu: 8, memory: 32Gi}
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            securityContext: *user
            volumes: *volumes
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: ray-worker
                image: REPLACE_REGISTRY/procedural:0.1.0-gpu
                envFrom: *s3
                env: *env
                volumeMounts: *mounts
                resources:
                  requests: {cpu: 6, memory: 24Gi, nvidia.com/gpu: 1}
                  limits: {cpu: 6, memory: 24Gi, nvidia.com/gpu: 1}
