# docker compose up                                  the built-in sample, on 127.0.0.1:8000
# REELKIN_RATINGS=./data docker compose up           your own file; or a folder or zip, which can hold titles too
# docker compose up replica                          PostgreSQL and two replicas, on 127.0.0.1:8001 and 8002
# docs/operations.md lists the settings.
name: reelkin

x-reelkin: &reelkin
  build: { context: ., args: { TEXT: "${REELKIN_TEXT_MODEL:+yes}" } }
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-build: &build
  <<: *reelkin
  extends:
    file: docker-compose.inputs.yml
    service: ratings${REELKIN_RATINGS_QUERY:+-query}
  # `docker compose run` replaces the command, so the options are in the entry point.
  entrypoint: reelkin build ${REELKIN_TEXT_MODEL:+--text-model} ${REELKIN_TEXT_MODEL:-} ${REELKIN_BUILD_OPTIONS:-}
  command: --every ${REELKIN_EVERY:-1h}
  extra_hosts: ["host.docker.internal:host-gateway"]
  healthcheck: { disable: true }

x-server: &server
  <<: *reelkin
  command: ["reelkin", "serve", "--host=0.0.0.0", "--key-file=/data/api-key"]

x-server-settings: &server-settings
  REELKIN_API_KEY: ${REELKIN_API_KEY:-}
  REELKIN_READ_KEY: ${REELKIN_READ_KEY:-}
  REELKIN_PUBLIC_READS: ${REELKIN_PUBLIC_READS:-true}
  REELKIN_PUBLIC_ATTRIBUTES: ${REELKIN_PUBLIC_ATTRIBUTES:-}
  REELKIN_CORS_ORIGINS: ${REELKIN_CORS_ORIGINS:-}
  REELKIN_POSTER_URL: ${REELKIN_POSTER_URL:-}
  REELKIN_TOKEN_SECRET: ${REELKIN_TOKEN_SECRET:-}
  REELKIN_WHERE: ${REELKIN_WHERE:-}

x-bind: &bind ${REELKIN_BIND:-127.0.0.1}

# The password stays out of the URL, where some characters have a meaning.
x-postgres-settings: &postgres-settings
  REELKIN_DATABASE_URL: postgresql://reelkin@postgres/reelkin
  PGPASSWORD: &password ${POSTGRES_PASSWORD:-reelkin}

x-replica: &replica
  <<: *server
  profiles: [postgres]
  environment:
    <<: [*server-settings, *postgres-settings]
  volumes: ["replica-data:/data"]

services:
  build:
    <<: *build
    volumes: ["data:/data"]

  server:
    <<: *server
    environment: *server-settings
    volumes: ["data:/data"]
    ports: [{ host_ip: *bind, published: "8000", target: 8000 }]
    depends_on: [build]

  postgres:
    profiles: [postgres]
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: reelkin
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=reelkin"]
      interval: 2s
      retries: 30

  replica-build:
    <<: *build
    profiles: [postgres]
    environment: *postgres-settings
    volumes: ["replica-data:/data"]
    depends_on:
      postgres: { condition: service_healthy }

  replica:
    <<: *replica
    ports: [{ host_ip: *bind, published: "8001", target: 8000 }]
    depends_on: [replica-2]

  replica-2:
    <<: *replica
    ports: [{ host_ip: *bind, published: "8002", target: 8000 }]
    depends_on: [replica-build]

volumes:
  data:
  postgres:
  replica-data:
