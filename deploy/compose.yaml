# Put POSTGRES_PASSWORD (letters and digits) and PLOTHOLE_URL, and any API keys, in deploy/.env.
name: plothole
services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: plothole
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "plothole"]
      interval: 3s

  web:
    build: { context: .., dockerfile: deploy/Dockerfile }
    restart: unless-stopped
    init: true
    stop_grace_period: 90s
    depends_on:
      database: { condition: service_healthy }
    env_file: .env
    environment:
      DATABASE_URL: postgresql://plothole:${POSTGRES_PASSWORD}@database/plothole
      PLOTHOLE_TRUSTED_PROXY: "*" # the port is open to this machine's proxy alone
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]

volumes:
  database:
  data:
