# some-replay on Solr, with webarchive-discovery's indexer as a job. See docs/solr.md.
name: some-replay

services:
  replay:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      SOME_REPLAY_SOLR_URL: &solr-url http://solr:8983/solr/some-replay
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - data:/data
    depends_on:
      solr:
        condition: service_healthy
    restart: unless-stopped

  # It has no password, so it publishes no port.
  solr:
    image: solr:9.10
    command: [solr-precreate, some-replay, /opt/some-replay-configset]
    environment:
      SOLR_HEAP: ${SOLR_HEAP:-1g}
      SOLR_OPTS: -Dsolr.max.booleanClauses=100000
    volumes:
      - solr:/var/solr
      - ../indexers/solr:/opt/some-replay-configset:ro
    healthcheck:
      test:
        - CMD
        - wget
        - --quiet
        - --output-document=/dev/null
        - http://localhost:8983/solr/some-replay/select?q=*:*&rows=0
      interval: 10s
      timeout: 5s
      start_period: 1m
    restart: unless-stopped

  # COLLECTION=NAME docker compose run --rm warc-indexer
  warc-indexer:
    profiles: [discovery]
    build:
      context: ..
      dockerfile: docker/warc-indexer.Dockerfile
    environment:
      COLLECTION: ${COLLECTION:-tweets}
      SOLR_URL: *solr-url
    command:
      - sh
      - -c
      - >-
        find "/data/collections/$$COLLECTION/archive" -type f
        '(' -name '*.warc' -o -name '*.warc.gz' -o -name '*.arc' -o -name '*.arc.gz' ')'
        -exec /opt/.warc-indexer/run -s "$$SOLR_URL" --collection "$$COLLECTION" {} +
    volumes:
      # At the same path as in `replay`, so that both write the same source_file_path.
      - data:/data:ro
    depends_on:
      solr:
        condition: service_healthy

volumes:
  data:
  solr:
