# docker compose up                                  the built-in sample, on 127.0.0.1:8000
# REELKIN_RATINGS=./data docker compose up           your own file; or a folder or zip, which can hold titles too
# docker compose up replica                          PostgreSQL and two replicas, on 127.0.0.1:8001 and 8002
name: reelkin

x-reelkin: &reelkin
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  REELKIN_API_KEY: ${REELKIN_API_KEY:-}
  REELKIN_READ_KEY: ${REELKIN_READ_KEY:-}
  REELKIN_PUBLIC_READS: ${REELKIN_PUBLIC_READS:-true}
  REELKIN_RATINGS: ${REELKIN_RATINGS:-}

x-replica-settings: &replica-settings
  <<: *settings
  REELKIN_DATABASE_URL: postgresql://reelkin:${POSTGRES_PASSWORD:-reelkin}@postgres/reelkin

# The input keeps its own path under /input, since its name tells its format.
x-input: &input
  type: bind
  source: ${REELKIN_RATINGS:-/dev/null}
  target: /input/${REELKIN_RATINGS:-none}
  read_only: true
  bind: { create_host_path: false }

x-build: &build
  <<: *reelkin
  entrypoint: ["sh", "-c", 'exec reelkin build $${REELKIN_RATINGS:+"--ratings=/input/$$REELKIN_RATINGS"} "$$@"', "sh"]
  command: ["--if-changed"]
  healthcheck: { disable: true }

x-server: &server
  <<: *reelkin
  command: ["reelkin", "serve", "--host=0.0.0.0", "--key-file=/data/api-key"]
  restart: unless-stopped

services:
  build:
    <<: *build
    environment: *settings
    volumes: ["data:/data", *input]

  server:
    <<: *server
    environment: *settings
    volumes: ["data:/data"]
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      build: { condition: service_completed_successfully }

  postgres:
    profiles: [postgres]
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: reelkin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-reelkin}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=reelkin"]
      interval: 2s
      retries: 30

  replica-build:
    <<: *build
    profiles: [postgres]
    environment: *replica-settings
    volumes: ["replica-data:/data", *input]
    depends_on:
      postgres: { condition: service_healthy }

  replica:
    <<: *server
    profiles: [postgres]
    environment: *replica-settings
    volumes: ["replica-data:/data"]
    ports: ["127.0.0.1:8001-8002:8000"]
    deploy: { replicas: 2 }
    depends_on:
      replica-build: { condition: service_completed_successfully }

volumes:
  data:
  postgres:
  replica-data:
