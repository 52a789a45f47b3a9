# Copy .env.example to .env and fill it in, then: docker compose up -d  (or podman compose)
# More replicas: --scale retriever=3 --scale composer=3
name: brain

x-bus: &bus
  BOR_NATS_URL: nats://brain:${NATS_PASSWORD:?set NATS_PASSWORD in .env}@nats:4222

x-database: &database
  BOR_DATABASE_URL: postgresql://brain:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@postgres:5432/brain

x-ready-file: &ready-file
  BRAIN_REPORT_FILE: /tmp/state

x-brain: &brain
  image: localhost/brain:latest
  pull_policy: never
  env_file: .env
  init: true
  read_only: true
  tmpfs: /tmp
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  restart: unless-stopped
  # Longer than BOR_DRAIN_SECONDS.
  stop_grace_period: 30s

x-service: &service
  <<: *brain
  environment:
    <<: [*bus, *database, *ready-file]
  # For a model or an embedder that runs on the host.
  extra_hosts:
    - host.docker.internal:host-gateway
  depends_on:
    migrate: { condition: service_completed_successfully }
    nats: { condition: service_healthy }
  healthcheck:
    test: [CMD, grep, -qx, ready, /tmp/state]
    interval: 5s
    # The retriever's first start downloads the embedder.
    start_period: 10m

services:
  postgres:
    image: docker.io/pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: brain
      POSTGRES_DB: brain
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    command: [postgres, --max_connections=200, --maintenance_work_mem=256MB]
    shm_size: 512m
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      # Over TCP: while it initializes, the image runs a server that listens on its socket only.
      test: [CMD, pg_isready, -q, -h, 127.0.0.1, -p, "5432", -U, brain]
      interval: 2s
      retries: 60

  nats:
    image: docker.io/library/nats:2.10-alpine
    command: [nats-server, --config, /etc/nats/brain.conf]
    environment:
      # The inner quotes keep NATS from reading a password that starts with a digit as a number.
      NATS_PASSWORD: '"${NATS_PASSWORD}"'
    volumes:
      - ./deploy/nats.conf:/etc/nats/brain.conf:ro,z
      - nats:/var/lib/nats
    restart: unless-stopped
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8222/healthz"]
      interval: 2s
      retries: 60

  migrate:
    <<: *brain
    pull_policy: build
    build:
      context: .
      dockerfile: deploy/Containerfile
    command: [brain, migrate]
    environment: *database
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  gateway:
    <<: *service
    command: [brain, serve, gateway]
    environment:
      <<: [*bus, *database]
      BOR_HOST: 0.0.0.0
      BOR_PORT: "8000"
      BOR_TOKEN: ${BOR_TOKEN:?set BOR_TOKEN in .env}
      BOR_ALLOWED_HOSTS: gateway,${BOR_ALLOWED_HOSTS:-}
    ports:
      - ${PUBLISH_AT:-127.0.0.1:8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:8000/api/health", timeout=5)
      interval: 10s
      start_period: 10m

  retriever:
    <<: *service
    command: [brain, serve, retriever]
    volumes:
      - cache:/var/cache/brain

  composer:
    <<: *service
    command: [brain, serve, composer]
    environment:
      <<: [*bus, *ready-file]

  steering:
    <<: *service
    command: [brain, serve, steering]

  sync:
    <<: *brain
    command: [brain, sync, /notes, --name, notes, --watch]
    user: ${NOTES_USER:-10001:10001}
    environment:
      BOR_URL: http://gateway:8000
    volumes:
      - ${NOTES_DIR:?set NOTES_DIR in .env}:/notes:ro
    depends_on:
      gateway: { condition: service_healthy }

volumes:
  postgres:
  nats:
  cache:
