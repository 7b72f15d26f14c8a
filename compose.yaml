# Two replicas that share their state through Valkey. Either can take any request.
x-replica: &replica
  build: .
  environment:
    CALLWARD_STORE: redis://valkey:6379
    # Passed on only if they are set where you run Compose.
    CALLWARD_UPSTREAM:
    CALLWARD_PROFILE:
    CALLWARD_TOKEN:
  depends_on: [valkey]
  read_only: true
  restart: unless-stopped
  # Longer than limits.drain.
  stop_grace_period: 30s

services:
  callward-1:
    <<: *replica
    ports: ["127.0.0.1:8787:8787"]

  callward-2:
    <<: *replica
    ports: ["127.0.0.1:8788:8787"]

  valkey:
    image: valkey/valkey:8
    # Every value can be lost without harm, so nothing is saved and the oldest make room.
    command:
      ["valkey-server", "--save", "", "--maxmemory", "512mb", "--maxmemory-policy", "allkeys-lru"]
    restart: unless-stopped
