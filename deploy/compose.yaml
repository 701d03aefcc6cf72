# A farm on one machine: docker compose up -d --scale worker=8
# docs/deployment.md lists the variables.
name: kiln

x-kiln: &kiln
  image: ${KILN_IMAGE:-kiln}
  pull_policy: never
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

# KILN_S3_SECRET is for the profile s3, and KILN_S3_KEY_ID and KILN_S3_KEY_SECRET for a bucket of your own.
x-s3-key: &s3-key
  AWS_REGION: ${KILN_S3_REGION:-us-east-1}
  AWS_ACCESS_KEY_ID: ${KILN_S3_SECRET:+GK000000000000000000000001}${KILN_S3_KEY_ID:-}
  AWS_SECRET_ACCESS_KEY: ${KILN_S3_SECRET:-}${KILN_S3_KEY_SECRET:-}

services:
  coordinator:
    <<: *kiln
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command:
      - server
      - --listen=0.0.0.0:7420
      - --advertise=${KILN_HOST:-127.0.0.1}:${KILN_PORT:-7420}
      - --http=0.0.0.0:7421
    environment:
      <<: *s3-key
      KILN_STORE_GB:
      KILN_WEBHOOK:
      KILN_STORE: ${KILN_S3_SECRET:+s3://kiln/farm}${KILN_STORE:-}
      AWS_ENDPOINT_URL: ${KILN_S3_SECRET:+http://s3:7422}${KILN_S3_URL:-}
      KILN_S3_PUBLIC_URL: ${KILN_S3_SECRET:+http://${KILN_HOST:-127.0.0.1}:${KILN_S3_PORT:-7422}}
    ports:
      - ${KILN_BIND:-127.0.0.1}:${KILN_PORT:-7420}:7420
      - ${KILN_METRICS:-127.0.0.1:7421}:7421
    read_only: true
    tmpfs: [/tmp]
    volumes: ["coordinator:/var/lib/kiln"]
    healthcheck:
      test: [CMD, curl, --silent, --fail, --noproxy, "*", "http://127.0.0.1:7421/healthz"]
      interval: 5s
      timeout: 5s
      start_period: 5m

  # Copies the worker's join file to a volume of its own, so that workers see nothing else of the coordinator's.
  join:
    <<: *kiln
    entrypoint: [kiln-share-join-file, "coordinator:7420", file, /etc/kiln/worker.json]
    network_mode: none
    read_only: true
    volumes: ["coordinator:/var/lib/kiln:ro", "worker-join:/etc/kiln"]
    depends_on:
      coordinator: {condition: service_healthy}
    healthcheck:
      test: [CMD, test, -s, /etc/kiln/worker.json]
      interval: 5s

  # A worker's cache is in the container's own layer, and so goes with it.
  worker:
    <<: *kiln
    command: [worker, --farm=/etc/kiln/worker.json]
    environment: [KILN_CACHE_GB, "KILN_S3_VIA=${KILN_S3_SECRET:+s3:7422}"]
    cpus: ${KILN_WORKER_CPUS:-0}
    mem_limit: ${KILN_WORKER_MEMORY:-0}
    volumes: ["worker-join:/etc/kiln:ro"]
    depends_on:
      join: {condition: service_healthy}
    # On SIGTERM a worker finishes the tasks that have begun.
    stop_grace_period: 5m
    healthcheck:
      test: [CMD, kiln-is-connected, "7420"]
      interval: 10s

  # It takes only the farm's address and certificate from the join file. Each person signs in with their own.
  gateway:
    <<: *kiln
    command: [dashboard, --no-link, --listen=0.0.0.0:7443, --farm=/etc/kiln/worker.json]
    environment:
      - KILN_CACHE_GB
      - KILN_UPLOAD_GB
      - KILN_IMPORT_GB
      - KILN_IMPORT_SECONDS
      - KILN_S3_VIA=${KILN_S3_SECRET:+s3:7422}
    ports: ["${KILN_BIND:-127.0.0.1}:${KILN_GATEWAY_PORT:-7443}:7443"]
    # It reaps what a killed import leaves.
    init: true
    read_only: true
    volumes: ["gateway:/var/lib/kiln", "worker-join:/etc/kiln:ro"]
    depends_on:
      join: {condition: service_healthy}
    healthcheck:
      test: [CMD, curl, --silent, --fail, --insecure, --noproxy, "*", "https://127.0.0.1:7443/healthz"]
      interval: 10s

  s3:
    <<: *kiln
    profiles: [s3]
    image: ${KILN_IMAGE:-kiln}-s3
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: s3
    environment: *s3-key
    ports: ["${KILN_BIND:-127.0.0.1}:${KILN_S3_PORT:-7422}:7422"]
    read_only: true
    tmpfs: [/tmp]
    volumes: ["s3:/var/lib/s3"]
    healthcheck:
      test: [CMD, test, -e, /tmp/ready]
      interval: 5s

volumes:
  s3:
  coordinator:
  worker-join:
  gateway:
