# One machine: run ./make-secrets, then `docker compose up --build --detach`. Ports are published on loopback only.
name: scorestream

x-scorestream: &scorestream
  image: scorestream:0.3.0
  pull_policy: never
  environment:
    SCORESTREAM_KAFKA: kafka:19092
    SCORESTREAM_DATABASE_URL_FILE: /run/secrets/database_url
    SCORESTREAM_CONFIG: /etc/scorestream/scorestream.toml
    SCORESTREAM_JSON_LOGS: "true"
  secrets: [database_url]
  volumes:
    - ./scorestream.toml:/etc/scorestream/scorestream.toml:ro
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 35s

x-after-init: &after-init
  init: {condition: service_completed_successfully}

services:
  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://0.0.0.0:19092,OUTSIDE://0.0.0.0:9092,CONTROLLER://kafka:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 15s
      timeout: 15s
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: scorestream
      POSTGRES_DB: scorestream
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres_password
    secrets: [postgres_password]
    shm_size: 256mb
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server does not open while it makes a new database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, scorestream]
      interval: 5s
      start_period: 60s

  init:
    <<: *scorestream
    build: {context: .., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: [init]
    depends_on:
      kafka: {condition: service_healthy}
      postgres: {condition: service_healthy}

  admin-key:
    <<: *scorestream
    command: [keys, create, --role, admin, --name, operator, --token-file, /run/secrets/admin_token]
    secrets: [database_url, admin_token]
    depends_on: *after-init

  prometheus-key:
    <<: *scorestream
    command: [keys, create, --role, admin, --name, prometheus, --token-file, /run/secrets/prometheus_token]
    secrets: [database_url, prometheus_token]
    depends_on: *after-init

  worker:
    <<: *scorestream
    restart: unless-stopped
    command: [worker, --host, 0.0.0.0, --port, "9100"]
    depends_on: *after-init
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9100/healthz', timeout=4)"]
      interval: 10s
      start_period: 30s

  api:
    <<: *scorestream
    restart: unless-stopped
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      admin-key: {condition: service_completed_successfully}
      prometheus-key: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=4)"]
      interval: 10s
      start_period: 30s

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=0.0.0.0:9090
    secrets: [prometheus_token]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    depends_on: [api, worker]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana_password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/scorestream.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    secrets: [grafana_password]
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on: [prometheus]

secrets:
  postgres_password: {file: ./secrets/postgres_password}
  database_url: {file: ./secrets/database_url}
  admin_token: {file: ./secrets/admin_token}
  prometheus_token: {file: ./secrets/prometheus_token}
  grafana_password: {file: ./secrets/grafana_password}

volumes:
  kafka:
  postgres:
  prometheus:
  grafana:
