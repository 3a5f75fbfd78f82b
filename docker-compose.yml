# Production on one host, behind your TLS proxy. docs/operations.md shows how to write .env.

x-portal: &portal
  build: .
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Each container has a /tmp of its own. All that must last is in PostgreSQL.
  tmpfs: ["/tmp"]
  stop_grace_period: 30s
  logging: &logging
    driver: local
  env_file: .env
  environment:
    PORTAL_URL: ${PORTAL_URL:?Set PORTAL_URL in .env}
    PORTAL_SECRET_KEY: ${PORTAL_SECRET_KEY:?Set PORTAL_SECRET_KEY in .env}
    DATABASE_URL: postgres://portal:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres:5432/portal
    REDIS_URL: redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}@redis:6379/0
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }

x-worker: &worker
  <<: *portal
  healthcheck:
    test: ["CMD-SHELL", 'find "$$PORTAL_DATA_DIR/heartbeat" -mmin -1 | grep -q .']
    interval: 15s
    start_period: 30s

services:
  postgres:
    image: postgres:17
    # By default its log would quote a failed statement, with the study data in it.
    command:
      - postgres
      - --log-error-verbosity=terse
      - --log-min-error-statement=panic
      - --idle-in-transaction-session-timeout=10min
      - --tcp-keepalives-idle=10
      - --tcp-keepalives-interval=5
      - --tcp-keepalives-count=2
      - --max-connections=200
      - --jit=off
    restart: unless-stopped
    shm_size: 256m
    logging: *logging
    environment:
      POSTGRES_USER: portal
      # Keys then compare as bytes, which is quicker than by language and is the order that SQLite gives.
      POSTGRES_INITDB_ARGS: --lc-collate=C
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the image's first start runs a temporary server on the socket alone.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "portal"]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    # It holds only wake-up calls, so it saves nothing.
    command: ["redis-server", "--save", "", "--requirepass", "${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}"]
    restart: unless-stopped
    logging: *logging
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 15s

  migrate:
    <<: *portal
    command: ["metrics-portal", "migrate"]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *portal
    command: ["metrics-portal", "web"]
    ports: ["127.0.0.1:${PORTAL_PORT:-8000}:8000"]
    healthcheck:
      test: ["CMD", "python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1:8000'); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
      interval: 15s
      start_period: 30s

  # Two, so that one study's large file doesn't keep another's waiting.
  imports:
    <<: *worker
    command: ["metrics-portal", "worker", "imports"]
    deploy: { replicas: 2 }

  metrics:
    <<: *worker
    command: ["metrics-portal", "worker", "metrics"]
    deploy: { replicas: 2 }

  scheduler:
    <<: *worker
    command: ["metrics-portal", "scheduler"]

volumes:
  database:
