<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the warc-indexer that the tests, the benchmark and docker/ run. Nothing is built. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>some-replay</groupId>
  <artifactId>warc-indexer-jars</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <!-- Its own POM gives it a PDFBox that is too old for its Tika, so that no PDF would have text. -->
  <dependencyManagement>
    <dependencies>
      <dependency><groupId>org.apache.pdfbox</groupId><artifactId>pdfbox</artifactId><version>2.0.27</version></dependency>
      <dependency><groupId>org.apache.pdfbox</groupId><artifactId>fontbox</artifactId><version>2.0.27</version></dependency>
      <dependency><groupId>org.apache.pdfbox</groupId><artifactId>preflight</artifactId><version>2.0.27</version></dependency>
      <dependency><groupId>org.apache.pdfbox</groupId><artifactId>xmpbox</artifactId><version>2.0.27</version></dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>uk.bl.wa.discovery</groupId>
      <artifactId>warc-indexer</artifactId>
      <version>3.3.0</version>
      <!-- What sending to Solr over HTTP does not use. Some of it is not on Maven Central. -->
      <exclusions>
        <exclusion><groupId>com.sleepycat</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>io.netty</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.apache.ant</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.apache.hadoop</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.apache.logging.log4j</groupId><artifactId>log4j-core</artifactId></exclusion>
        <exclusion><groupId>org.apache.lucene</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.apache.solr</groupId><artifactId>solr-core</artifactId></exclusion>
        <exclusion><groupId>org.eclipse.jetty</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.eclipse.jetty.http2</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.netpreserve.commons</groupId><artifactId>commons-web</artifactId></exclusion>
        <exclusion><groupId>org.netpreserve.openwayback</groupId><artifactId>openwayback-cdx-server</artifactId></exclusion>
        <exclusion><groupId>org.opensearch</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.opensearch.client</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.springframework</groupId><artifactId>*</artifactId></exclusion>
        <!-- Older copies of classes that it has in bcprov-jdk18on. -->
        <exclusion><groupId>bouncycastle</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.bouncycastle</groupId><artifactId>bctsp-jdk16</artifactId></exclusion>
        <exclusion><groupId>org.bouncycastle</groupId><artifactId>bcprov-jdk15on</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <defaultGoal>dependency:copy-dependencies</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>2.8</version>
      </plugin>
    </plugins>
  </build>
</project>
