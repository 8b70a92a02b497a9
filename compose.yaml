# A cluster on one machine. See docs/cluster.md.
name: rorqual

x-rorqual: &rorqual
  build: .
  init: true
  stop_grace_period: 45s
  environment:
    PGPASSWORD: ${PGPASSWORD:?choose a password for PostgreSQL}
    AWS_ACCESS_KEY_ID: rorqual
    AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?choose a secret key for S3}
    AWS_ENDPOINT_URL: http://s3:8333
  depends_on:
    db: {condition: service_healthy}
    bucket: {condition: service_completed_successfully}

services:
  worker:
    <<: *rorqual
    command: [worker, --catalog, "postgresql://rorqual@db/crawls", --wait, --log-format, json, --metrics, "0.0.0.0:9100"]
    restart: unless-stopped
    deploy: {replicas: 2}

  # For `docker compose run rorqual COMMAND`.
  rorqual:
    <<: *rorqual
    profiles: [commands]
    volumes: ["collections:/data"]

  db:
    image: postgres:15
    command: [postgres, -c, shared_buffers=1GB, -c, max_wal_size=8GB]
    restart: unless-stopped
    environment:
      POSTGRES_USER: rorqual
      POSTGRES_PASSWORD: ${PGPASSWORD:?choose a password for PostgreSQL}
      POSTGRES_DB: crawls
    volumes: ["catalog:/var/lib/postgresql/data"]
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1, -U, rorqual], interval: 2s, retries: 30}

  # Of SeaweedFS's ports only S3's asks for a key, and it cannot be opened without a gRPC port that does not.
  # So SeaweedFS stays on this container's loopback, and nginx passes that one port on.
  s3:
    image: nginx:1.28-alpine
    restart: unless-stopped
    configs: [{source: s3-gateway, target: /etc/nginx/nginx.conf}]

  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    network_mode: service:s3
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3 -s3.port=8334 -s3.port.iceberg=0
      -volume.max=0 -master.volumeSizeLimitMB=1024 -master.telemetry=false
    restart: unless-stopped
    environment:
      AWS_ACCESS_KEY_ID: rorqual
      AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?choose a secret key for S3}
    volumes: ["archive:/data"]
    depends_on: {s3: {condition: service_started, restart: true}}

  bucket:
    image: chrislusf/seaweedfs:4.18
    network_mode: service:s3
    entrypoint: [sh, -c]
    command:
      - >-
        until echo s3.bucket.list | weed shell -master=127.0.0.1:9333 | grep -w warcs;
        do echo s3.bucket.create -name warcs | weed shell -master=127.0.0.1:9333; sleep 1; done
    depends_on: [seaweedfs]

configs:
  s3-gateway:
    content: |
      events {}
      http {
        access_log off;
        server {
          listen 8333;
          client_max_body_size 0;
          merge_slashes off;
          location / {
            proxy_pass http://127.0.0.1:8334;
            proxy_http_version 1.1;
            proxy_set_header Host $$http_host;  # It is signed.
            proxy_request_buffering off;
            proxy_buffering off;
            proxy_read_timeout 10m;
          }
        }
      }

volumes: {catalog: {}, archive: {}, collections: {}}
