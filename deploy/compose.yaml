# Set POSTGRES_PASSWORD (letters and digits) and HANDRAIL_URL in deploy/.env. See docs/operating.md.
name: handrail

x-handrail: &handrail
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  env_file: .env
  environment:
    DATABASE_URL: postgres://handrail:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/handrail
    REDIS_URL: redis://redis:6379/0
  volumes: ["state:/data"] # The keys, which every role must share.

x-role: &role
  <<: *handrail
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  migrate:
    <<: *handrail
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *role
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"] # For a TLS proxy on this machine.
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=8)"]
      interval: 15s
      timeout: 10s
      start_period: 30s

  worker:
    <<: *role
    command: [worker]
    stop_grace_period: 90s # An action cut off mid-call ends as unknown.

  scheduler:
    <<: *role
    command: [scheduler]

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200, -c, jit=off, -c, random_page_cost=1.1]
    environment:
      POSTGRES_USER: handrail
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, handrail]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # It carries only wake-ups.

volumes:
  state:
  postgres:
