# For Ray's cluster launcher, on AWS. docs/cluster.md says what each REPLACE stands for.
cluster_name: procedural
auth_mode: token
max_workers: 24
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false  # A stopped node's disk is still paid for.

auth:
  ssh_user: ubuntu

docker:
  container_name: procedural
  image: REPLACE_REGISTRY/procedural:0.1.0-cpu
  run_options: ["--ulimit nofile=65536:65536", "--env RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO=1"]

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # It runs the jobs' drivers, and no tasks.
    node_config:
      InstanceType: m7i.2xlarge
      ImageId: REPLACE_AMI
      # For a node type without a group of yours, Ray makes one that opens SSH to everyone.
      SecurityGroupIds: [REPLACE_SECURITY_GROUP]
      IamInstanceProfile: {Name: REPLACE_HEAD_PROFILE}
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 150, VolumeType: gp3, Encrypted: true}}
  cpu:
    min_workers: 0
    max_workers: 16
    resources: {CPU: 16}
    node_config:
      InstanceType: m7i.4xlarge
      ImageId: REPLACE_AMI
      SecurityGroupIds: [REPLACE_SECURITY_GROUP]
      # Ray gives workers no role of its own accord, and they read and write S3.
      IamInstanceProfile: {Name: REPLACE_WORKER_PROFILE}
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 150, VolumeType: gp3, Encrypted: true}}
  gpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 8, GPU: 1}
    docker:
      worker_image: REPLACE_REGISTRY/procedural:0.1.0-gpu
      worker_run_options: ["--gpus all"]
    node_config:
      InstanceType: g6.2xlarge
      ImageId: REPLACE_AMI
      SecurityGroupIds: [REPLACE_SECURITY_GROUP]
      IamInstanceProfile: {Name: REPLACE_WORKER_PROFILE}
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200, VolumeType: gp3, Encrypted: true}}

# These run on each host before it pulls the image. Log in to a private registry here.
initialization_commands: []

# The image has everything. Left out, these would be Ray's defaults, which install packages.
setup_commands: []
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --num-cpus=0 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
