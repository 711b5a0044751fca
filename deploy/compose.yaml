# Put POSTGRES_PASSWORD, and any of the settings in docs/settings.md, in a file named .env beside this one.
name: tradememory
services:
  server:
    build: {context: .., dockerfile: deploy/Dockerfile}
    env_file: .env
    environment:
      DATABASE_URL: postgres://tradememory@db/tradememory
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["home:/data"]
    depends_on:
      db: {condition: service_healthy}
    init: true
    stop_grace_period: 30s
    restart: unless-stopped
  db:
    image: postgres:17
    environment:
      POSTGRES_USER: tradememory
      POSTGRES_DB: tradememory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # It asks over TCP, because the image's first run starts a server that has only a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tradememory]
      interval: 5s
      retries: 12
    restart: unless-stopped
volumes:
  home:
  database:
