# For `ray up launch/cluster.yaml`, from the repository's root: machines that you reach by SSH.
# Put in your own addresses and user. Then `ray dashboard launch/cluster.yaml`, and launch/submit.sh.
cluster_name: mec-rllib
provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12]
auth:
  ssh_user: ubuntu
max_workers: 2
file_mounts:
  ~/mec-rllib: .
rsync_filter: [.gitignore]
setup_commands:
  - python3.14 -m venv ~/mec-rllib-env
  - ~/mec-rllib-env/bin/pip install --constraint ~/mec-rllib/constraints.txt ~/mec-rllib
  - grep -q mec-rllib-env ~/.bashrc || echo 'source ~/mec-rllib-env/bin/activate' >> ~/.bashrc
# A second `ray up` runs these again, so each first stops any Ray on its machine.
head_start_ray_commands:
  - ray stop
  - ray start --head --port=6379 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
