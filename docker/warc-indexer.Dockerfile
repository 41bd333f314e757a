# warc-indexer, fetched by the same rule as for the tests. Build from the project's root.
FROM maven:3.9-eclipse-temurin-17 AS jars
RUN apt-get update && apt-get install --yes --no-install-recommends make
WORKDIR /opt
COPY Makefile .
COPY indexers indexers
RUN make warc-indexer

FROM eclipse-temurin:17-jre
COPY --from=jars /opt/.warc-indexer /opt/.warc-indexer
COPY indexers/warc-indexer.conf /opt/indexers/
# The uid of `replay` in the other image, who owns the WARCs.
USER 1000
